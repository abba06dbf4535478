package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/opafm"
)

func importOPAFMCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "opafm XML",
		Short: "Print the heddle.yaml that is equivalent to an opafm.xml",
		Long: "Print the heddle.yaml that is equivalent to an opafm.xml, ending with what has no equivalent.\n" +
			"Virtual fabrics become partitions. It fails rather than drop a setting that protects the fabric.",
		Args: arguments(1, 1),
	}
	instance := cmd.Flags().String("instance", "", "the `NAME` of the Fm instance, if several start")
	partitions := cmd.Flags().String("partitions", "", "write the virtual fabrics to this new `FILE`")
	snapshot := cmd.Flags().String("snapshot", "", "a `FILE` from opareport -o snapshot, in which to find the nodes that device groups describe")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) (err error) {
		options := opafm.Options{Instance: *instance}
		if *partitions != "" {
			options.PartitionsPath, err = filepath.Abs(*partitions)
		}
		if err == nil && *snapshot != "" {
			options.Topology, err = input.OmniPathTopology(*snapshot)
		}
		if err != nil {
			return err
		}
		result, err := importOPAFM(args[0], options)
		if err != nil {
			return err
		}
		return printImport(cmd, result.Result)
	})
	return cmd
}

func importOPAFM(path string, options opafm.Options) (opafm.Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return opafm.Result{}, err
	}
	defer file.Close()
	result, err := opafm.Import(path, file, options)
	if err != nil || options.PartitionsPath == "" {
		return result, err
	}
	return result, writeNewFile(options.PartitionsPath, result.Partitions)
}

// writeNewFile leaves no part of a file behind, since half a policy can pass for a whole one.
func writeNewFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: remove it, or name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
