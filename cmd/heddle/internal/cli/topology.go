package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric/files"
)

const anyNode = pb.NodeType_NODE_TYPE_UNSPECIFIED

func nodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "nodes [NODE]",
		Aliases: []string{"node"},
		Short:   "List the nodes, or show one with its ports",
		Long:    "List the nodes, or show one with its ports.\nNODE is a description, a host's name, HOST:ADAPTER, a GUID, a GID or lid:N.",
		Args:    arguments(0, 1),
	}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	var kind string
	choiceFlag(cmd, &kind, "type", "", "the nodes to list", "all", "switch", "adapter", "router")
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		if len(args) == 1 {
			return showNode(ctx, conn, out, &pb.ListNodesRequest{Node: args[0], Generation: when.generation, At: when.at, ShowLost: true})
		}
		request := &pb.ListNodesRequest{
			Generation: when.generation, At: when.at, Type: pb.NodeType(pb.NodeType_value["NODE_TYPE_"+strings.ToUpper(kind)]), ShowLost: true,
		}
		return showAll(out, (*view.Page).Nodes, func(token string) (*pb.ListNodesResponse, error) {
			request.PageToken = token
			return pb.NewTopologyServiceClient(conn).ListNodes(ctx, request)
		})
	})
	return cmd
}

// showNode shows one node, or each adapter of a host. It is a finding if any is lost.
func showNode(ctx context.Context, conn *grpc.ClientConn, out *output, r *pb.ListNodesRequest) error {
	list, err := pb.NewTopologyServiceClient(conn).ListNodes(ctx, r)
	if err != nil {
		return err
	}
	present := !slices.ContainsFunc(list.GetNodes(), func(n *pb.Node) bool { return n.GetLost() != nil })
	if nodes := list.GetNodes(); len(nodes) == 1 {
		return finding(present, show(out, nodes[0], (*view.Page).Node))
	}
	return finding(present, show(out, list, (*view.Page).Host))
}

func listNodes(ctx context.Context, conn *grpc.ClientConn, when *moment, kind pb.NodeType) (*pb.ListNodesResponse, error) {
	return allPages(func(token string) (*pb.ListNodesResponse, error) {
		return pb.NewTopologyServiceClient(conn).ListNodes(ctx, &pb.ListNodesRequest{Generation: when.generation, At: when.at, Type: kind, PageToken: token})
	})
}

func linksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "links [NODE]", Short: "List the links, up or lost, or those of one node or host", Args: arguments(0, 1)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		request := &pb.ListLinksRequest{Generation: when.generation, At: when.at, ShowLost: true}
		if len(args) == 1 {
			request.Node = args[0]
		}
		return showAll(out, (*view.Page).Links, func(token string) (*pb.ListLinksResponse, error) {
			request.PageToken = token
			return pb.NewTopologyServiceClient(conn).ListLinks(ctx, request)
		})
	})
	return cmd
}

func topologyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "topology", Short: "Print the topology as ibnetdiscover does", Args: arguments(0, 0)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd, "ibnetdiscover", jsonFormat)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, _ []string) error {
		list, err := listNodes(ctx, conn, when, anyNode)
		if err != nil {
			return err
		}
		if out.format == jsonFormat {
			return out.json(list, "  ")
		}
		t, err := decodeTopology(list)
		if err != nil {
			return err
		}
		return files.WriteTopology(cmd.OutOrStdout(), t)
	})
	return cmd
}
