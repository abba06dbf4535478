// Package opensm turns OpenSM's settings into Heddle's.
package opensm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

// ErrUnsafe means that Heddle would run without something that protects the fabric now.
var ErrUnsafe = errors.New("it protects the fabric, and cannot be carried over")

// A Result is an imported opensm.conf. Only YAML can hold a key.
type Result struct {
	// YAML is heddle.yaml. It ends with Notes and Unmapped as comments.
	YAML     string
	HasKeys  bool      // so YAML must be kept private
	Unmapped []Setting // in the order of the file
	Notes    []string  // printable
}

// A Setting is off OpenSM's default, or has one that is not known, and was not carried over.
type Setting struct {
	Line       int
	Key, Value string // printable
	Reason     string
}

func (s Setting) String() string {
	return fmt.Sprintf("line %d: %s %s: %s", s.Line, s.Key, s.Value, s.Reason)
}

type importer struct {
	path     string
	defaults map[string]string
	options  []*option
	byKey    map[string]*option

	settings engine.Settings // what the YAML will mean, to be validated
	yaml     []*yaml.Node
	result   Result
	errs     []error
}

func newImporter(confPath string) *importer {
	return &importer{path: confPath, defaults: defaults(), byKey: map[string]*option{}, settings: engine.DefaultSettings()}
}

// Import reads opensm.conf, the files that it names, and guid2lid in cacheDir,
// which may be empty for DefaultCacheDir. The error names every line that stands in the way.
func Import(confPath, cacheDir string) (Result, error) {
	im := newImporter(confPath)
	if err := im.readOptions(); err != nil {
		return Result{}, err
	}
	im.carryOver(cacheDir)
	im.remainder()
	if len(im.errs) > 0 {
		return Result{}, errors.Join(im.errs...)
	}
	if err := im.settings.Validate(); err != nil {
		return Result{}, fmt.Errorf("%s: Heddle would refuse these settings: %w", confPath, err)
	}
	return im.finish()
}

func (im *importer) carryOver(cacheDir string) {
	im.identity()
	im.keys()
	im.addresses(cacheDir)
	im.partitions()
	im.routing()
	im.qos()
	im.linkLimits()
	im.timers()
	im.timeouts()
	im.avoidedPorts()
	im.congestionControl()
	im.intervals()
}

func (im *importer) set(key string, value any) {
	im.yaml = append(im.yaml, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)})
}

func (im *importer) setKey(name string, key uint64) {
	im.set(name, hex(key))
	im.result.HasKeys = true
}

func (im *importer) note(format string, args ...any) {
	im.result.Notes = append(im.result.Notes, fabric.Printable(fmt.Sprintf(format, args...)))
}

// A misspelt key's value may be a key as well.
var keyLike = regexp.MustCompile(`(?i)0x[0-9a-f]{9,}|\d{10,}`)

func (im *importer) drop(o *option, reason string) {
	o.handled = true
	value := fabric.Printable(fmt.Sprintf("%.200s", o.value))
	if isSecret(o.key) || keyLike.MatchString(value) {
		value = "(hidden)"
	}
	im.result.Unmapped = append(im.result.Unmapped, Setting{o.line, o.key, value, fabric.Printable(reason)})
}

func (im *importer) fail(o *option, format string, args ...any) {
	place := im.path
	o.handled = true
	if o.line > 0 {
		place += fmt.Sprint(":", o.line)
	}
	im.errs = append(im.errs, fmt.Errorf("%s: %s: %w", fabric.Printable(place), o.key, fmt.Errorf(format, args...)))
}

func (im *importer) refuse(o *option, why string) {
	im.fail(o, "%w: %s. To go without it, turn it off in a copy of the file and import that", ErrUnsafe, why)
}

// remainder accounts for every line that nothing else has.
func (im *importer) remainder() {
	idle := 0
	for _, o := range im.options {
		_, known := im.defaults[o.key]
		// For NVIDIA's keys of other classes, 1 means that they are removed.
		removed := strings.HasSuffix(o.key, "_key_enable") && canonical(o.value) == "1"
		switch {
		case o.handled, im.isDefault(o):
		case isProtection(o.key) && !o.isOff() && !removed:
			im.refuse(o, protection(o.key))
		case known:
			im.drop(o, noEquivalent(o.key))
		case o.isOff():
			idle++
		default:
			im.drop(o, "not a key of upstream OpenSM, so its default is not known")
		}
	}
	if idle > 0 {
		im.note("keys that upstream OpenSM does not have, and that are zero, FALSE or empty, are not listed: there are %d", idle)
	}
}

func noEquivalent(key string) string {
	switch {
	case strings.Contains(key, "log") && !strings.HasPrefix(key, "perfmgr"):
		return "Heddle logs to standard error: see log-level"
	case key == "part_enforce", key == "no_partition_enforcement":
		return "Heddle always has the switches enforce partitions, in both directions"
	case key == "use_ucast_cache":
		return "Heddle always keeps the routes that are still good"
	case key == "reassign_lids":
		return "Heddle always keeps the LIDs that ports hold"
	case key == "ignore_other_sm":
		return "Heddle never writes beside another master"
	}
	return "no equivalent"
}

func (im *importer) finish() (Result, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "# Imported from %s\n", fabric.Printable(im.path))
	body, err := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Content: im.yaml})
	if err != nil {
		return Result{}, err
	}
	text.Write(body)
	r := im.result
	if len(r.Notes) > 0 {
		text.WriteString("\n# Notes:\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "#   %s\n", note)
	}
	if len(r.Unmapped) > 0 {
		text.WriteString("\n# Not carried over:\n")
	}
	slices.SortStableFunc(r.Unmapped, func(a, b Setting) int { return cmp.Compare(a.Line, b.Line) })
	for _, s := range r.Unmapped {
		fmt.Fprintf(&text, "#   %v\n", s)
	}
	r.YAML = text.String()
	return r, nil
}
