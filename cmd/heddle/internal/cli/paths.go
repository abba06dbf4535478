package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

// pathFlags adds what trace and path share, and returns the request that the arguments complete.
func pathFlags(cmd *cobra.Command, c *client) func(args []string) *pb.TraceRequest {
	r, when := new(pb.TraceRequest), momentFlags(cmd)
	cmd.Args, cmd.ValidArgsFunction = arguments(2, 2), c.completeNodes(anyNode, 2)
	cmd.Flags().StringVar(&r.Pkey, "pkey", "", "use the partition with this `KEY`")
	cmd.Flags().StringVar(&r.Requester, "requester", "", "answer as if this `NODE` had asked")
	cmd.Flags().Uint32Var(&r.Mtu, "mtu", 0, "refuse a path whose MTU is below so many `BYTES`")
	cmd.Flags().Float64Var(&r.Rate, "rate", 0, "refuse a path whose rate is below so many `Gb/s`")
	return func(args []string) *pb.TraceRequest {
		r.Source, r.Destination, r.Generation, r.At = args[0], args[1], when.generation, when.at
		return r
	}
}

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace SOURCE DESTINATION",
		Short: "Follow the path between two nodes, hop by hop",
		Long: "Follow the path between two nodes through the LFTs that the switches acknowledged.\n" +
			"Each is a description, the host name in it, a GUID, a GID, lid:N or NODE/PORT.\nThe exit status is 1 if they cannot talk.",
	}
	c, out := clientFlags(cmd), outputFlag(cmd)
	request := pathFlags(cmd, c)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		t, err := pb.NewTraceServiceClient(conn).Trace(ctx, request(args))
		if err != nil {
			return err
		}
		return finding(t.GetReachable(), show(out, t, (*view.Page).Trace))
	})
	return cmd
}

func pathCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "path SOURCE DESTINATION", Short: "Show the path record that a host would be given"}
	c, out := clientFlags(cmd), outputFlag(cmd)
	request := pathFlags(cmd, c)
	service := cmd.Flags().Uint64("service-id", 0, "ask for the service with this `ID`, which a QoS policy may match")
	class := cmd.Flags().Uint32("qos-class", 0, "ask for this QoS `CLASS`")
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		r := request(args)
		p, err := pb.NewTraceServiceClient(conn).GetPathRecord(ctx, &pb.GetPathRecordRequest{
			ServiceId: ifGiven(cmd, "service-id", service), QosClass: ifGiven(cmd, "qos-class", class),
			Source: r.GetSource(), Destination: r.GetDestination(), Generation: r.GetGeneration(), At: r.GetAt(),
			Pkey: r.GetPkey(), Requester: r.GetRequester(), Mtu: r.GetMtu(), Rate: r.GetRate(),
		})
		if err != nil {
			return err
		}
		return show(out, p, (*view.Page).PathRecord)
	})
	return cmd
}

func groupsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "groups [MGID]", Short: "List the multicast groups, or one with its members", Args: arguments(0, 1)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		return showAll(out, (*view.Page).Groups, func(token string) (*pb.ListMulticastGroupsResponse, error) {
			return pb.NewMulticastServiceClient(conn).ListMulticastGroups(ctx, &pb.ListMulticastGroupsRequest{Mgid: optionalArgument(args), PageToken: token})
		})
	})
	return cmd
}

func mftCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mft SWITCH", Short: "Print a switch's multicast forwarding table (MFT)", Args: arguments(1, 1)}
	c, out := clientFlags(cmd), outputFlag(cmd)
	live := cmd.Flags().Bool("live", false, "read the switch itself, and not what it acknowledged")
	cmd.ValidArgsFunction = c.completeNodes(pb.NodeType_NODE_TYPE_SWITCH, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		table, err := pb.NewMulticastServiceClient(conn).GetMft(ctx, &pb.GetMftRequest{Switch: args[0], Live: *live})
		if err != nil {
			return err
		}
		return show(out, table, (*view.Page).Mft)
	})
	return cmd
}
