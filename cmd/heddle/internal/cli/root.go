// Package cli holds heddle's commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/settings"
	"github.com/heddle-sm/heddle/fabric"
)

const (
	exitFailure = 1 // or a finding
	exitUsage   = 2
)

// errFinding ends a command whose output has already said what is wrong.
var errFinding = errors.New("see the output")

// A usageError is the caller's mistake, found by a command and not by cobra.
type usageError struct{ error }

// A failure is the error of a command that was called correctly.
type failure struct{ error }

// Run runs one command, and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	var failed failure
	switch {
	case err == nil:
		return 0
	case !errors.As(err, &failed):
		complain(stderr, err)
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	case !errors.Is(failed.error, errFinding):
		complain(stderr, err)
	}
	return exitFailure
}

func complain(stderr io.Writer, err error) {
	prefix := "heddle: "
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		fmt.Fprintln(stderr, prefix+fabric.Printable(strings.TrimSpace(line)))
		prefix = "  "
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "heddle",
		Short:         "An InfiniBand subnet manager that answers over gRPC and REST",
		Example:       "  heddle serve --fabric sim    # then, in another terminal:\n  heddle status",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlag)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
		}
	}
	group("Manage a fabric:", serveCommand())
	group("Ask a running server:",
		statusCommand(), nodesCommand(), linksCommand(), topologyCommand(), lftCommand(), traceCommand(), pathCommand(),
		groupsCommand(), mftCommand(), routingCommand(), countersCommand(), inventoryCommand(), exportCommand())
	group("Change the fabric:", sweepCommand(), rerouteCommand(), partitionsCommand(), drainCommand(), undrainCommand(), drainsCommand(), disableCommand(), enableCommand(), forgetCommand())
	group("Look back:", jobCommand(), crossingsCommand(), eventsCommand(), snapshotsCommand(), diffCommand(), backupCommand(), supportBundleCommand())
	group("Test the fabric:", checkCommand(), cablingCommand(), looptestCommand(), simCommand())
	group("Work on files:", routeCommand(), verifyCommand(), importCommand(), restoreCommand(), tokensCommand())
	root.AddCommand(versionCommand(), manCommand())
	return root
}

func explainFlag(_ *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", bad.GetFlag().Name, settings.Explain(bad.GetFlag(), bad.GetValue(), bad.Unwrap()))
	}
	return err
}

type runFunc = func(cmd *cobra.Command, args []string) error

// action marks a command's own errors, to tell them from cobra's.
func action(run runFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err == nil || errors.As(err, new(usageError)) {
			return err
		}
		return failure{err}
	}
}

// arguments accepts from least to most arguments, and otherwise shows the command's form.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments (%d): want %s", len(args), cmd.UseLine())
		}
		return nil
	}
}

// optionalArgument returns a command's only argument, or nothing.
func optionalArgument(args []string) string { return strings.Join(args, "") }

// parent returns a command that only holds others.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	cmd.AddCommand(children...)
	cmd.RunE = func(*cobra.Command, []string) error {
		var names []string
		for _, c := range children {
			names = append(names, c.Name())
		}
		return fmt.Errorf("%s needs a command: %s", name, strings.Join(names, ", "))
	}
	return cmd
}

// finding is the result of a command that has printed its answer.
func finding(good bool, printErr error) error {
	if printErr == nil && !good {
		return errFinding
	}
	return printErr
}
