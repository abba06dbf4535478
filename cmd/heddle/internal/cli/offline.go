package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/routing"
	"github.com/heddle-sm/heddle/server"
)

func routeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route TOPOLOGY",
		Short: "Route a topology file, and report on the result",
		Long: "Route a topology file, or a shape such as fattree:12, and report on the result.\n" +
			"The exit status is 1 if the tables are not sound.",
		Args: arguments(1, 1),
	}
	s := engine.DefaultSettings()
	named, out, sw := routingFlags(cmd, &s), outputFlag(cmd), switchFlag(cmd)
	tablesPath := cmd.Flags().String("write-tables", "", "write the tables to this `FILE`, as ibroute prints them")
	orderPath := cmd.Flags().String("write-host-order", "", "write the hosts to this `FILE`, in the order in which to place MPI ranks")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) (err error) {
		if err := named.read(&s); err != nil {
			return err
		}
		if err := s.Validate(); err != nil {
			return usageError{err}
		}
		if err := refuseOverwrite([]string{*tablesPath, *orderPath}, args[0], named.roots, named.compute, named.io, named.groups, named.tables, named.names); err != nil {
			return err
		}
		var r routed
		progress(cmd).During("routing", func() { r, err = route(args[0], s) })
		if err != nil {
			return err
		}
		if r.rejection == nil {
			err = errors.Join(writeFile(*tablesPath, r.writeTables), writeFile(*orderPath, r.writeHostOrder))
		} else if *tablesPath != "" || *orderPath != "" {
			cmd.PrintErrln("heddle: no file was written, because the tables are not sound")
		}
		return cmp.Or(err, report(out, r.snapshot, s.Classes, *sw))
	})
	return cmd
}

type routed struct {
	snapshot  *fabric.Snapshot
	hostOrder []routing.HostSlot
	rejection error
}

func route(name string, s engine.Settings) (routed, error) {
	t, err := input.Topology(name)
	if err != nil {
		return routed{}, err
	}
	r, err := engine.Route(t, s)
	if err != nil {
		return routed{}, fmt.Errorf("%s: %w", name, err)
	}
	return routed{r.Snapshot, r.HostOrder, r.Rejection}, nil
}

func (r routed) writeTables(w io.Writer) error {
	for sw := range r.snapshot.Topology.Switches() {
		if err := files.WriteTable(w, r.snapshot.Topology, sw, r.snapshot.Tables[sw.GUID]); err != nil {
			return err
		}
	}
	return nil
}

func (r routed) writeHostOrder(w io.Writer) error {
	page := view.NewPage(w)
	page.Hostfile(server.HostOrder(0, r.hostOrder))
	return page.Flush()
}

func refuseOverwrite(outputs []string, inputs ...string) error {
	for _, output := range outputs {
		for _, name := range inputs {
			written, _ := os.Stat(output) // a file that is absent is the same as no other
			if read, _ := os.Stat(name); os.SameFile(written, read) {
				return usageError{fmt.Errorf("%s is an input, and will not be written over", output)}
			}
		}
	}
	return nil
}

// writeFile does nothing for the empty path.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TOPOLOGY TABLES...",
		Short: "Judge forwarding tables that any manager wrote",
		Long: "Judge forwarding tables that any manager wrote. TABLES are files, or folders of them,\n" +
			"from ibroute, dump_fts or OpenSM. The exit status is 1 if they are not sound.",
		Args: arguments(2, math.MaxInt),
	}
	named, out, sw := classFlags(cmd.Flags()), outputFlag(cmd), switchFlag(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) (err error) {
		var s engine.Settings
		if err := named.read(&s); err != nil {
			return err
		}
		var snapshot *fabric.Snapshot
		progress(cmd).During("reading", func() { snapshot, err = readSnapshot(args[0], args[1:]) })
		if err != nil {
			return err
		}
		snapshot.Topology = snapshot.Topology.Renamed(s.NodeNames)
		for n := range snapshot.Topology.Switches() {
			if snapshot.Tables[n.GUID] == nil {
				cmd.PrintErrf("heddle: there is no table for %s (%v)\n", n.Name(), n.GUID)
			}
		}
		return report(out, snapshot, s.Classes, *sw)
	})
	return cmd
}

func readSnapshot(topology string, tables []string) (*fabric.Snapshot, error) {
	t, err := input.Topology(topology)
	if err != nil {
		return nil, err
	}
	dump, err := input.Tables(tables...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(t.Nodes(), func(n *fabric.Node) bool { return dump.Tables[n.GUID] != nil }) {
		return nil, fmt.Errorf("none of the tables belongs to a switch of %s: are they from another fabric?", topology)
	}
	t, err = input.Addressed(t, dump)
	return &fabric.Snapshot{Topology: t, Tables: dump.Tables}, err
}

// report prints the routing report, or the counts of the named switch. Either
// way, tables that are not sound are a finding.
func report(out *output, s *fabric.Snapshot, classes fabric.Classes, sw string) error {
	var r *pb.RoutingReport
	progress(out.cmd).During("verifying", func() { r = server.RoutingReport(s, classes) })
	if sw == "" {
		return finding(r.GetSound(), show(out, r, (*view.Page).RoutingReport))
	}
	counts, err := server.SwitchRouting(s, sw)
	if err != nil {
		return errors.New(status.Convert(err).Message())
	}
	if err := show(out, counts, (*view.Page).SwitchRouting); err != nil || r.GetSound() {
		return err
	}
	return fmt.Errorf("the tables are not sound: %s", r.GetReason())
}
