package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/opensm"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "opensm CONF",
		Short: "Print the heddle.yaml that is equivalent to an opensm.conf",
		Long: "Print the heddle.yaml that is equivalent to an opensm.conf, ending with what has no equivalent.\n" +
			"It fails rather than drop a setting that protects the fabric.",
		Args: arguments(1, 1),
	}
	cacheDir := cmd.Flags().String("cache-dir", "", "the `DIR` of OpenSM's guid2lid (default "+opensm.DefaultCacheDir+")")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		result, err := opensm.Import(args[0], *cacheDir)
		if err != nil {
			return err
		}
		return printImport(cmd, result)
	})
	return parent("import", "Turn another SM's settings into Heddle's", cmd, importOPAFMCommand())
}

func printImport(cmd *cobra.Command, result migration.Result) error {
	for _, setting := range result.Unmapped {
		cmd.PrintErrln("heddle: not carried over:", setting)
	}
	if result.HasKeys {
		cmd.PrintErrln("heddle: these settings hold keys: let only the SM's user read them")
	}
	_, err := io.WriteString(cmd.OutOrStdout(), result.YAML)
	return err
}
