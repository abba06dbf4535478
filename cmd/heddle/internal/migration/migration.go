// Package migration holds what the imports of other managers' settings share: the heddle.yaml
// that one makes, and its account of what that leaves out.
package migration

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/heddle-sm/heddle/fabric"
)

// ErrUnsafe means that Heddle would run without something that protects the fabric now.
var ErrUnsafe = errors.New("it protects the fabric, and cannot be carried over")

// A Result is an imported file. Only YAML can hold a key.
type Result struct {
	// YAML is heddle.yaml. It ends with Notes and Unmapped as comments.
	YAML     string
	HasKeys  bool      // so YAML must be kept private
	Unmapped []Setting // in the order of the file
	Notes    []string  // printable
}

// A Setting is off the other manager's default, or has one that is not known, and was not carried over.
type Setting struct {
	Line       int
	Key, Value string // printable
	Reason     string
}

func (s Setting) String() string {
	return fmt.Sprintf("line %d: %s: %s", s.Line, strings.TrimSpace(s.Key+" "+s.Value), s.Reason)
}

// A Draft gathers a Result. The zero value is empty.
type Draft struct {
	yaml   []*yaml.Node
	result Result
}

// Set adds one of Heddle's settings.
func (d *Draft) Set(key string, value any) {
	d.yaml = append(d.yaml, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)})
}

// SetKey adds a secret one.
func (d *Draft) SetKey(name string, key uint64) {
	d.Set(name, fmt.Sprintf("0x%016x", key))
	d.result.HasKeys = true
}

// Note adds something that the administrator should know.
func (d *Draft) Note(format string, args ...any) {
	d.result.Notes = append(d.result.Notes, fabric.Printable(fmt.Sprintf(format, args...)))
}

// A misspelt key's value may be a key as well.
var keyLike = regexp.MustCompile(`(?i)0x[0-9a-f]{9,}|\d{10,}`)

// Drop lists a setting that is not carried over.
func (d *Draft) Drop(s Setting, secret bool) {
	s.Key, s.Value, s.Reason = fabric.Printable(s.Key), fabric.Printable(fmt.Sprintf("%.200s", s.Value)), fabric.Printable(s.Reason)
	if secret || keyLike.MatchString(s.Value) {
		s.Value = "(hidden)"
	}
	d.result.Unmapped = append(d.result.Unmapped, s)
}

// Finish returns what the file at path comes to.
func (d *Draft) Finish(path string) (Result, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "# Imported from %s\n", fabric.Printable(path))
	body, err := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Content: d.yaml})
	if err != nil {
		return Result{}, err
	}
	text.Write(body)
	r := d.result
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
