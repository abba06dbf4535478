// Package opensm turns OpenSM's settings into Heddle's.
package opensm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

type importer struct {
	migration.Draft
	path     string
	defaults map[string]string
	options  []*option
	byKey    map[string]*option

	settings engine.Settings // what the YAML will mean, to be validated
	errs     []error
}

func newImporter(confPath string) *importer {
	return &importer{path: confPath, defaults: defaults(), byKey: map[string]*option{}, settings: engine.DefaultSettings()}
}

// Import reads opensm.conf, the files that it names, and guid2lid in cacheDir,
// which may be empty for DefaultCacheDir. The error names every line that stands in the way.
func Import(confPath, cacheDir string) (migration.Result, error) {
	im := newImporter(confPath)
	if err := im.readOptions(); err != nil {
		return migration.Result{}, err
	}
	im.carryOver(cacheDir)
	im.remainder()
	if len(im.errs) > 0 {
		return migration.Result{}, errors.Join(im.errs...)
	}
	if err := im.settings.Validate(); err != nil {
		return migration.Result{}, fmt.Errorf("%s: Heddle would refuse these settings: %w", confPath, err)
	}
	return im.Finish(confPath)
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

func (im *importer) drop(o *option, reason string) {
	o.handled = true
	im.Drop(migration.Setting{Line: o.line, Key: o.key, Value: o.value, Reason: reason}, isSecret(o.key))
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
	im.fail(o, "%w: %s. To go without it, turn it off in a copy of the file and import that", migration.ErrUnsafe, why)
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
		im.Note("keys that upstream OpenSM does not have, and that are zero, FALSE or empty, are not listed: there are %d", idle)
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
