package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

func supportBundleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "support-bundle FILE", Short: "Save what a bug report needs as a ZIP archive, without keys or tokens", Args: arguments(1, 1)}
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	cmd.RunE = clientFlags(cmd).run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		stream, err := pb.NewSupportServiceClient(conn).CreateSupportBundle(ctx, &pb.CreateSupportBundleRequest{})
		if err != nil {
			return err
		}
		return saveFile(cmd, stream, args[0])
	})
	return cmd
}

// describeSettings lists every setting for a support bundle, with those at their defaults as comments.
func describeSettings(flags *pflag.FlagSet) string {
	var text strings.Builder
	flags.VisitAll(func(f *pflag.Flag) {
		switch {
		case f.Name == "help":
		case !f.Changed:
			fmt.Fprintf(&text, "#%s: %q\n", f.Name, f.DefValue)
		case strings.HasSuffix(f.Name, "-key") || f.Name == "etcd" || strings.HasPrefix(f.Name, "webhook"): // a URL can hold a password
			fmt.Fprintf(&text, "%s: (withheld)\n", f.Name)
		default:
			fmt.Fprintf(&text, "%s: %q\n", f.Name, f.Value)
		}
	})
	return text.String()
}
