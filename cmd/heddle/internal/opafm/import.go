// Package opafm turns the settings of Omni-Path's own fabric manager into Heddle's.
package opafm

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/fabric"
)

const maxErrors = 20

// Options are what an import needs besides the file.
type Options struct {
	// Instance names the Fm element to import. Empty means the only one that starts.
	Instance string
	// PartitionsPath is where the caller will keep Result.Partitions. Without one, only the default virtual fabrics can be imported.
	PartitionsPath string
	// Topology, if not nil, settles which nodes a description or a system's GUID stands for.
	Topology *fabric.Topology
}

// A Result is an imported opafm.xml.
type Result struct {
	migration.Result
	Partitions string // a partitions.conf, if Options has a path for it
}

type importer struct {
	migration.Draft
	Options
	path             string
	common, instance *element
	settings         map[string]*element // the SM's that are not yet accounted for, by path
	errs             []error
}

// Import reads an opafm.xml. The error names the lines that stand in the way.
func Import(path string, r io.Reader, options Options) (Result, error) {
	im := &importer{Options: options, path: path, settings: map[string]*element{}}
	config, line, err := parse(r)
	if err != nil {
		im.fail(&element{line: line}, "%w", err)
		return Result{}, im.errs[0]
	}
	im.chooseInstance(config)
	if len(im.errs) > 0 {
		return Result{}, errors.Join(im.errs...)
	}
	im.gatherSettings()
	im.identity()
	im.keys()
	im.routing()
	partitions := im.partitions()
	im.protections()
	im.remainder()
	if len(im.errs) > 0 {
		return Result{}, errors.Join(im.errs...)
	}
	result, err := im.Finish(path)
	return Result{result, partitions}, err
}

func (im *importer) chooseInstance(config *element) {
	im.expect(config, "Common", "Fm")
	if commons := config.all("Common"); len(commons) > 1 {
		im.fail(commons[1], "there is one on line %d too", commons[0].line)
	}
	im.common = config.last("Common")
	var names []string
	var chosen []*element
	for _, fm := range config.all("Fm") {
		name := fm.last("Shared", "Name").value()
		names = append(names, fmt.Sprintf("%.64q", name))
		if im.Instance == "" && im.isOn(fm.last("Shared", "Start")) || im.Instance != "" && im.Instance == name {
			chosen = append(chosen, fm)
		}
	}
	if len(chosen) != 1 {
		im.fail(config, "%d instances start or have the name given, and Heddle manages one fabric: choose with --instance among [%.500s]", len(chosen), strings.Join(names, ", "))
		return
	}
	im.instance = chosen[0]
	for _, section := range []*element{im.common, im.instance} {
		im.expect(section, "Applications", "DeviceGroups", "QOSGroups", "VirtualFabrics", "PmPortGroups", "Shared", "Sm", "Fe", "Pm")
	}
}

// everywhere returns the elements at a path that are common to all instances, and then this one's.
func (im *importer) everywhere(path ...string) []*element {
	return append(im.common.all(path...), im.instance.all(path...)...)
}

// expect refuses any other child. A misspelt one could leave a port in the wrong partition.
func (im *importer) expect(parent *element, names ...string) {
	if parent == nil {
		return
	}
	for _, child := range parent.children {
		if !slices.Contains(names, child.name) {
			im.fail(child, "not an element of <%s>: want one of %s", parent.name, strings.Join(names, ", "))
		}
	}
}

// number is zero for an absent element. Its error does not show the text, which may be a key.
func (im *importer) number(e *element, most uint64) uint64 {
	if e == nil {
		return 0
	}
	digits, isHex := strings.CutPrefix(strings.ToLower(e.text), "0x")
	base := 10
	if isHex {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil || n > most || !isHex && digits[0] == '0' && n > 7 { // which could be octal
		im.fail(e, "want a number from 0 to %d: decimal with no leading zero, or hexadecimal after 0x", most)
		return 0
	}
	return n
}

func (im *importer) isOn(e *element) bool { return im.number(e, 1) == 1 }

func (im *importer) drop(e *element, name, reason string) {
	im.Drop(migration.Setting{Line: e.line, Key: name, Value: e.text, Reason: reason}, strings.Contains(strings.ToLower(e.name), "key"))
}

func (im *importer) fail(e *element, format string, args ...any) {
	place := fmt.Sprint(im.path, ":", e.line)
	if e.name != "" {
		place += fmt.Sprintf(": <%.64s>", e.name)
	}
	if len(im.errs) < maxErrors {
		im.errs = append(im.errs, fmt.Errorf("%s: %w", fabric.Printable(place), fmt.Errorf(format, args...)))
	}
}

func (im *importer) refuse(e *element, why string) {
	im.fail(e, "%w: %s. To go without it, turn it off in a copy of the file and import that", migration.ErrUnsafe, why)
}
