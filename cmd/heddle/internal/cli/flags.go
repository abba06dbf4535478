package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// A parsed is a flag that a function reads.
type parsed[T any] struct {
	into       *T
	parse      func(string) (T, error)
	kind, text string
}

func (p *parsed[T]) String() string { return p.text }
func (p *parsed[T]) Type() string   { return p.kind }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.into, err = p.parse(text)
	return err
}

// parsedFlag adds a flag whose default, if it has one, is read like any other value.
func parsedFlag[T any](into *T, parse func(string) (T, error), kind, initial string) pflag.Value {
	p := &parsed[T]{into: into, parse: parse, kind: kind}
	if initial != "" {
		must(p.Set(initial))
	}
	return p
}

// must is for mistakes in the definition of a command, which every test would hit.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// choiceFlag adds a flag with a few values, of which the first is the default.
func choiceFlag(cmd *cobra.Command, into *string, name, short, usage string, choices ...string) {
	list := strings.Join(choices, ", ")
	parse := func(text string) (string, error) {
		if choice := strings.ToLower(text); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, list)
	}
	cmd.Flags().VarP(parsedFlag(into, parse, "string", choices[0]), name, short, usage+": "+list)
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// A moment is the generation that a read asks for.
type moment struct {
	generation uint64
	at         *timestamppb.Timestamp
}

func momentFlags(cmd *cobra.Command) *moment {
	m := new(moment)
	cmd.Flags().Uint64Var(&m.generation, "generation", 0, "read this generation instead of the latest")
	cmd.Flags().Var(parsedFlag(&m.at, parseTimestamp, "time", ""), "at", "read the fabric as it was then: 03:12, '2026-03-01 03:12', RFC 3339, or 90m for that long ago")
	cmd.MarkFlagsMutuallyExclusive("generation", "at")
	return m
}

// A timeSpan is the time that a read asks about.
type timeSpan struct{ since, until *timestamppb.Timestamp }

func spanFlags(cmd *cobra.Command, usage string) *timeSpan {
	s := new(timeSpan)
	cmd.Flags().Var(parsedFlag(&s.since, parseTimestamp, "time", ""), "since", usage+": 03:12, '2026-03-01 03:12', RFC 3339, or 90m or 2d for that long ago")
	cmd.Flags().Var(parsedFlag(&s.until, parseTimestamp, "time", ""), "until", "and only until then (default: now)")
	return s
}

func parseTimestamp(text string) (*timestamppb.Timestamp, error) {
	t, err := parseTime(text, time.Now())
	return timestamppb.New(t), err
}

// parseTime reads times in now's zone unless they name one. A time of day is the latest that has passed.
func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if ago, err := time.ParseDuration(strings.TrimSuffix(text, " ago")); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	if number, inDays := strings.CutSuffix(strings.TrimSuffix(text, " ago"), "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	// Times are printed to the second, and one typed back must find what was printed with it.
	throughSecond := func(t time.Time) time.Time {
		if strings.Count(text, ":") < 2 || strings.Contains(text, ".") {
			return t
		}
		return t.Add(time.Second - 1)
	}
	if t, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return t, nil
	}
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return throughSecond(t), nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			t := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
			if t.After(now) {
				t = t.AddDate(0, 0, -1)
			}
			return throughSecond(t), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: want 03:12, '2026-03-01 03:12', 2026-03-01T03:12:00Z, or 90m for that long ago", text)
}

// ifGiven returns nil unless the flag was.
func ifGiven[T any](cmd *cobra.Command, name string, value *T) *T {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	return value
}
