package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/routing"
)

// routingFiles are the files that routing flags name. They are read once the flags are settled.
type routingFiles struct{ roots, compute, io, groups, tables, names string }

// routingFlags adds the flags that serve and route share.
func routingFlags(cmd *cobra.Command, s *engine.Settings) *routingFiles {
	var engines []string
	for _, e := range routing.Engines() {
		engines = append(engines, string(e))
	}
	f := cmd.Flags()
	f.Var(parsedFlag(&s.Routing, routing.ParseEngine, "string", string(s.Routing)), "routing", "the routing `ENGINE`: "+strings.Join(engines, ", "))
	must(cmd.RegisterFlagCompletionFunc("routing", cobra.FixedCompletions(engines, cobra.ShellCompDirectiveNoFileComp)))
	f.Uint8Var(&s.LMC, "lmc", s.LMC, "give each end port 2^`N` LIDs, and so that many paths: 0 to 7")
	named := classFlags(f)
	f.StringVar(&named.roots, "root-guids", "", "`FILE` of the top switches' GUIDs, one a line (default: found from the hosts)")
	f.StringVar(&named.tables, "routing-file", "", "`FILE` or folder of tables for --routing file")
	f.BoolVar(&s.AllowCreditLoops, "allow-credit-loops", s.AllowCreditLoops, "write tables that have a credit loop, which can deadlock the fabric")
	return named
}

func classFlags(f *pflag.FlagSet) *routingFiles {
	named := new(routingFiles)
	f.StringVar(&named.compute, "compute-guids", "", "`FILE` of the compute ports' GUIDs (default: every HCA that is not I/O)")
	f.StringVar(&named.names, "node-name-map", "", "call nodes by the names in this `FILE`")
	f.StringVar(&named.io, "io-guids", "", "`FILE` of the I/O ports' GUIDs")
	f.StringVar(&named.groups, "port-groups", "", "`FILE` of port groups, which the files of GUIDs may name")
	return named
}

// files returns those that are named.
func (r *routingFiles) files() []engine.File {
	return slices.Concat(
		input.Setting("port-groups", r.groups, input.PortGroups, func(*engine.Settings, files.PortGroups) {}), // each list reads it for itself
		input.Setting("root-guids", r.roots, r.readList, func(s *engine.Settings, l files.NodeList) { s.Roots, s.Classes.RootGroup = l.GUIDs, l.Group }),
		input.Setting("compute-guids", r.compute, r.readList, func(s *engine.Settings, l files.NodeList) {
			s.Classes.Compute, s.Classes.ComputeGroup = guidSet(l.GUIDs), l.Group
		}),
		input.Setting("io-guids", r.io, r.readList, func(s *engine.Settings, l files.NodeList) {
			s.Classes.IO, s.Classes.IOGroup = guidSet(l.GUIDs), l.Group
		}),
		input.Setting("node-name-map", r.names, input.NodeNames, func(s *engine.Settings, names map[fabric.GUID]string) { s.NodeNames = names }),
		input.Setting("routing-file", r.tables, readTables, func(s *engine.Settings, tables routing.Tables) { s.RoutingFile = tables }),
	)
}

func (r *routingFiles) read(s *engine.Settings) error {
	if (r.tables != "") != (s.Routing == routing.File) {
		return usageError{errors.New("routing-file and `routing: file` go together: give both or neither")}
	}
	for _, f := range r.files() {
		if err := f.Read(s); err != nil {
			return fmt.Errorf("%s: %w", f.Setting, err)
		}
	}
	return nil
}

func readTables(path string) (routing.Tables, error) {
	dump, err := input.Tables(path)
	return dump.Tables, err
}

func (r *routingFiles) readList(path string) (files.NodeList, error) {
	return input.NodeList(path, r.groups)
}

func guidSet(guids []fabric.GUID) map[fabric.GUID]bool {
	set := map[fabric.GUID]bool{}
	for _, guid := range guids {
		set[guid] = true
	}
	return set
}
