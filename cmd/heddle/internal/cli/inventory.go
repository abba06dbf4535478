package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
)

func inventoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inventory [NODE]", Short: "List each device's firmware, and its links' FEC and bit error rates", Args: arguments(0, 1),
		Long: "List each device's firmware, and its links' FEC and bit error rates.\nWith a NODE or a host, or with --ports, each port is listed too. Nothing is reset.",
	}
	c, out := clientFlags(cmd), outputFlag(cmd)
	refresh := cmd.Flags().Bool("refresh", false, "ask the devices again, even if they were read in the last minute")
	ports := cmd.Flags().Bool("ports", false, "list every port")
	cmd.ValidArgsFunction = c.completeNodes(anyNode, 1)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) (err error) {
		var list *pb.ListDevicesResponse
		progress(cmd).During("asking the devices", func() {
			list, err = allPages(func(token string) (*pb.ListDevicesResponse, error) {
				return pb.NewInventoryServiceClient(conn).ListDevices(ctx, &pb.ListDevicesRequest{Node: optionalArgument(args), Refresh: *refresh, PageToken: token})
			})
		})
		if err != nil {
			return err
		}
		return show(out, list, func(p *view.Page, list *pb.ListDevicesResponse) { p.Inventory(list, *ports || len(args) > 0) })
	})
	return cmd
}
