package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/routing"
)

// A File is one that a setting names.
type File struct {
	Setting, Path string
	// Read replaces the file's own field of the settings, if it has one. Those that can change
	// are Partitions, QoSPolicy, NodeNames, LIDs, Roots, Classes, AvoidPorts and RoutingFile.
	Read func(*Settings) error
}

// PartitionsSetting names the file whose faults status shows as the partitions' own.
const PartitionsSetting = "partitions"

// loadedFiles holds the settings as of the last reload.
type loadedFiles struct {
	reloading chan struct{} // held while the files are read
	latest    atomic.Pointer[loadedSettings]
}

// loadedSettings is immutable.
type loadedSettings struct {
	Settings
	planning *plan.Settings // the same pointer for as long as it is the same
	policy   *fabric.PathPolicy
}

func newLoadedFiles(config Config) *loadedFiles {
	f, planning := &loadedFiles{reloading: make(chan struct{}, 1)}, config.forPlanning()
	planning.Route = config.router
	f.latest.Store(&loadedSettings{config.Settings, planning, config.pathPolicy()})
	return f
}

func (f *loadedFiles) current() *loadedSettings { return f.latest.Load() }

// with returns the settings that follow a reload.
func (s *loadedSettings) with(next Settings) *loadedSettings {
	if slices.Equal(s.Roots, next.Roots) && reflect.DeepEqual(s.Classes, next.Classes) &&
		maps.EqualFunc(s.RoutingFile, next.RoutingFile, (*routing.Table).Equal) {
		return &loadedSettings{next, s.planning, next.pathPolicy()}
	}
	planning := *s.planning
	planning.Routing, planning.Classes = next.RoutingOptions(), next.Classes
	return &loadedSettings{next, &planning, next.pathPolicy()}
}

// Routing returns what the engine routes with, which a reload can change.
func (e *Engine) Routing() (fabric.Classes, routing.Options) {
	s := e.files.current()
	return s.Classes, s.RoutingOptions()
}

// Reload reads the files again, and makes an event of that. Each that fails keeps its last
// good content, which status says until a later reload succeeds, and holds no other back.
func (e *Engine) Reload(ctx context.Context, files ...File) error {
	select {
	case e.files.reloading <- struct{}{}:
		defer func() { <-e.files.reloading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	loaded := e.files.current()
	settings := loaded.Settings
	var failures []error
	var problems []string
	for _, f := range files {
		next, err := f.readOver(settings)
		if err == nil {
			settings = next
		}
		if f.Setting == PartitionsSetting {
			err = e.ReloadPartitions(func() ([]fabric.Partition, error) { return next.Partitions, err })
		} else if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", f.Setting, err))
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", f.Setting, err))
		}
	}
	e.files.latest.Store(loaded.with(settings))
	e.intents.avoid(settings.AvoidPorts)
	e.status.announce(reloadEvent(callerOf(ctx), files, failures))
	e.status.report(fileProblems, reloadProblem(problems))
	e.pending.signal()
	return errors.Join(failures...)
}

func (f File) readOver(s Settings) (Settings, error) {
	if err := f.Read(&s); err != nil {
		return s, err
	}
	return s, s.Validate()
}

func reloadEvent(caller string, files []File, failures []error) fabric.Event {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	target := fabric.Printable(strings.Join(paths, ", "))
	if target == "" {
		target = "no file"
	}
	clauses := []string{fmt.Sprintf("%s was read again by %s", target, caller)}
	for _, err := range failures {
		clauses = append(clauses, "the last good content stays for "+fabric.Printable(err.Error()))
	}
	return fabric.Event{Kind: fabric.FilesReloaded, Caller: caller, Action: fabric.ActionReload, Target: target, Message: strings.Join(clauses, "; ")}
}

func reloadProblem(causes []string) []fabric.Problem {
	if len(causes) == 0 {
		return nil
	}
	return []fabric.Problem{{Kind: fabric.ReloadFailed, Message: fabric.Printable("the last good content stays in force for " + strings.Join(causes, "; and for "))}}
}

// adoptFiles brings the sweeper into line with the last reload, and reports whether it was behind.
func (w *sweeper) adoptFiles() bool {
	loaded := w.files.current()
	if loaded == w.loaded {
		return false
	}
	w.loaded, w.planner.settings = loaded, loaded.planning
	w.planner.stored.lids.Inherit(loaded.LIDs)
	w.observer.subnet.Rename(loaded.NodeNames)
	return true
}
