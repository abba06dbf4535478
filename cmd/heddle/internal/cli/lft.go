package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const ibrouteFormat = "ibroute"

func lftCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lft [SWITCH]", Short: "Print the forwarding table (LFT) of one switch, or of all", Args: arguments(0, 1)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd, tableFormat, jsonFormat, ibrouteFormat)
	live := cmd.Flags().Bool("live", false, "read the switches now, instead of what they acknowledged")
	cmd.MarkFlagsMutuallyExclusive("live", "generation", "at")
	cmd.ValidArgsFunction = c.completeNodes(pb.NodeType_NODE_TYPE_SWITCH, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		service, printer := pb.NewForwardingServiceClient(conn), &lftPrinter{output: out, conn: conn}
		if len(args) == 1 {
			lft, err := service.GetLft(ctx, &pb.GetLftRequest{Switch: args[0], Live: *live, Generation: when.generation, At: when.at})
			if err != nil {
				return err
			}
			return printer.print(ctx, lft, "  ")
		}
		stream, err := service.StreamLfts(ctx, &pb.StreamLftsRequest{Live: *live, Generation: when.generation, At: when.at})
		if err != nil {
			return err
		}
		bar, done := progress(cmd), 0
		defer bar.Clear()
		return receive(stream, func(lft *pb.Lft) error {
			err := printer.print(ctx, lft, "")
			done++
			if !view.IsTerminal(cmd.OutOrStdout()) { // or the tables themselves show the progress
				bar.Show("reading LFTs", done, printer.switches)
			}
			return err
		})
	})
	return cmd
}

// An lftPrinter names each LFT's destinations from the topology of the same generation.
type lftPrinter struct {
	*output
	conn     *grpc.ClientConn
	topology *fabric.Topology
	switches int
}

func (p *lftPrinter) print(ctx context.Context, lft *pb.Lft, indent string) error {
	if p.format == jsonFormat {
		return p.json(lft, indent)
	}
	if p.topology == nil {
		list, err := listNodes(ctx, p.conn, &moment{generation: lft.GetGeneration()}, anyNode)
		if err != nil {
			return err
		}
		p.topology, err = decodeTopology(list)
		if err != nil {
			return err
		}
		p.switches = p.topology.Summary().Switches
	}
	sw, table := p.topology.Node(decodeGUID(lft.GetSwitchGuid())), decodeTable(lft)
	switch {
	case sw == nil:
		return fmt.Errorf("the server sent an LFT for %s, which is not in its topology", lft.GetSwitchGuid())
	case p.format == ibrouteFormat:
		return files.WriteTable(p.cmd.OutOrStdout(), p.topology, sw, table)
	}
	return p.draw(func(page *view.Page) { page.Table(p.topology, sw, table) })
}
