package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func exportCommand() *cobra.Command {
	return parent("export", "Print the fabric in the form that another program reads",
		formatCommand("slurm", "Print Slurm's topology.conf"),
		formatCommand("graphviz", "Print the fabric for Graphviz", "dot"),
		formatCommand("cabling", "Print the cables as a CSV plan, which `heddle cabling` reads", "csv"),
		hostOrderCommand())
}

func formatCommand(format, short string, aliases ...string) *cobra.Command {
	cmd := &cobra.Command{Use: format, Aliases: aliases, Short: short, Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd, "file", jsonFormat)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		stream, err := pb.NewCablingServiceClient(conn).Export(ctx, &pb.ExportRequest{Format: format, Generation: when.generation, At: when.at})
		if err != nil {
			return err
		}
		if out.format == jsonFormat {
			return receive(stream, func(chunk *pb.Chunk) error { return out.json(chunk, "") })
		}
		return receiveFile(stream, cmd.OutOrStdout())
	})
	return cmd
}

func receiveFile(stream grpc.ServerStreamingClient[pb.Chunk], to io.Writer) error {
	return receive(stream, func(chunk *pb.Chunk) error {
		_, err := to.Write(chunk.GetData())
		return err
	})
}

func hostOrderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "host-order", Short: "Print the hosts in the order in which to place MPI ranks", Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd, "hostfile", "opensm", jsonFormat)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		order, err := pb.NewRoutingServiceClient(conn).GetHostOrder(ctx, &pb.GetHostOrderRequest{Generation: when.generation, At: when.at})
		if err != nil {
			return err
		}
		if out.format == "opensm" {
			return show(out, order, (*view.Page).HostSlots)
		}
		return show(out, order, (*view.Page).Hostfile)
	})
	return cmd
}
