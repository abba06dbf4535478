// Package settings fills in a command's flags from HEDDLE_ variables and a YAML
// file. The command line outranks a variable, which outranks the file.
package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// FileFlag is the flag that names the file.
const FileFlag = "config"

const maxFileSize = 1 << 20

// Load sets each flag that the command line did not. An error repeats a value
// only if the flag's own parser refused it, so keys are string flags, parsed later.
func Load(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(f *pflag.Flag) {
		variable := "HEDDLE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && !f.Changed && isSetting(f) && err == nil {
			err = set(f, value)
			if err != nil {
				err = fmt.Errorf("%s: %w", variable, err)
			}
		}
	})
	path := flags.Lookup(FileFlag).Value.String()
	if err != nil || path == "" {
		return err
	}
	root, err := parse(path)
	if err != nil || root == nil {
		return err
	}
	return apply(flags, path, root)
}

func isSetting(f *pflag.Flag) bool { return f != nil && f.Name != "help" }

// parse returns nil for a file with no settings.
func parse(path string) (root *yaml.Node, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s: a settings file can have at most %s", path, humanize.IBytes(maxFileSize))
	}
	for in := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := in.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s: want only lines of the form `key: value`, and # comments: %w", path, err)
		}
		switch content := document.Content[0]; {
		case content.Tag == "!!null":
		case content.Kind != yaml.MappingNode:
			return nil, fmt.Errorf("%s:%d: want lines of the form `key: value`", path, content.Line)
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document: put all settings in one", path, content.Line)
		default:
			root = content
		}
	}
}

func apply(flags *pflag.FlagSet, path string, root *yaml.Node) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := pair[0], cmp.Or(pair[1].Alias, pair[1])
		name := strings.ToLower(strings.ReplaceAll(key.Value, "_", "-"))
		var err error
		switch f := flags.Lookup(name); {
		case !isSetting(f):
			err = unknown(flags, name)
		case name == FileFlag:
			err = errors.New("a settings file cannot name another")
		case lines[name] != 0:
			err = fmt.Errorf("%s is already set on line %d", name, lines[name])
		case value.Kind != yaml.ScalarNode || value.Tag == "!!null":
			err = fmt.Errorf("%s wants one value", name)
		case !f.Changed:
			err = set(f, scalar(f, value))
			if err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, key.Line, err)
		}
		lines[name] = key.Line
	}
	return nil
}

// scalar lets YAML read its own spellings of a boolean, such as yes and off.
func scalar(f *pflag.Flag, value *yaml.Node) string {
	var truth bool
	err := value.Decode(&truth)
	if err == nil && f.Value.Type() == "bool" {
		return strconv.FormatBool(truth)
	}
	return strings.TrimSpace(value.Value)
}

func set(f *pflag.Flag, value string) error {
	f.Changed = true
	return Explain(f, value, f.Value.Set(value))
}

// accepted says, by pflag's name of a type, what a flag of that type takes.
var accepted = map[string]string{
	"bool":     "true or false",
	"uint8":    "a small whole number",
	"uint16":   "a whole number up to 65535",
	"uint":     "a whole number, 0 or more",
	"uint32":   "a whole number, 0 or more",
	"uint64":   "a whole number, 0 or more",
	"int":      "a whole number",
	"int32":    "a whole number",
	"int64":    "a whole number",
	"float32":  "a number, such as 2.5 or 1e-6",
	"float64":  "a number, such as 2.5 or 1e-6",
	"duration": "a time in ms, s, m or h, such as 90s, 10m or 48h",
}

// Explain rewords the error with which a flag refused a value, if it is the number parser's own.
func Explain(f *pflag.Flag, value string, err error) error {
	kind := f.Value.Type()
	number, fromParser := errors.AsType[*strconv.NumError](err)
	switch {
	case fromParser && errors.Is(number, strconv.ErrRange) && kind != "uint8" && kind != "uint16":
		return fmt.Errorf("%.64q is too large", value)
	case (fromParser || err != nil && kind == "duration") && accepted[kind] != "":
		return fmt.Errorf("%.64q is not %s", value, accepted[kind])
	}
	return err
}

func unknown(flags *pflag.FlagSet, name string) error {
	if end := strings.IndexAny(name, ":= "); end >= 0 { // what follows may be a key
		return fmt.Errorf("%.64q is not followed by a colon and a space", name[:end])
	}
	advice, least := "the keys are the flags of `heddle serve --help`", 4
	flags.VisitAll(func(f *pflag.Flag) {
		if d := levenshtein.ComputeDistance(name[:min(len(name), 64)], f.Name); d < least && isSetting(f) {
			advice, least = fmt.Sprintf("did you mean %q?", f.Name), d
		}
	})
	return fmt.Errorf("unknown key %.64q: %s", name, advice)
}
