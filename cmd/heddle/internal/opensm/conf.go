package opensm

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 1 << 20 // NVIDIA's, with all its comments, has 50 KB
	unset        = "(null)"
)

// An option is one line of opensm.conf.
type option struct {
	key, value string
	line       int
	handled    bool
}

// readLines returns a file's lines without their comments.
func readLines(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: the file has more than 1 MiB, which is the limit", path)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		lines[i] = strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " "))
	}
	return lines, nil
}

var (
	optionLine  = regexp.MustCompile(`^([A-Za-z]\w{0,63})(?:\s*[=:]\s*|\s+|$)(.*)$`)
	templateTag = regexp.MustCompile(`<%.*%>|\{\{.*\}\}|\$\{.*\}`)
)

// readOptions keeps, as OpenSM does, the last line of each key.
func (im *importer) readOptions() error {
	lines, err := readLines(im.path)
	if err != nil {
		return err
	}
	known := 0
	for i, line := range lines {
		m := optionLine.FindStringSubmatch(line)
		if m == nil {
			if line != "" {
				im.Note("line %d is not a setting, and was passed over", i+1)
			}
			continue
		}
		o := &option{key: strings.ToLower(m[1]), value: strings.Trim(m[2], `"'`), line: i + 1}
		if earlier := im.byKey[o.key]; earlier != nil {
			earlier.handled = true
		}
		if _, ok := im.defaults[o.key]; ok || isProtection(o.key) {
			known++
		}
		im.options, im.byKey[o.key] = append(im.options, o), o
	}
	if known == 0 {
		return fmt.Errorf("%s: no line is a setting of OpenSM: want opensm.conf, as `opensm --create-config FILE` writes it", im.path)
	}
	return nil
}

// peek returns a key's line, or its default as if on line 0.
func (im *importer) peek(key string) *option {
	if o := im.byKey[key]; o != nil {
		return o
	}
	return &option{key: key, value: im.defaults[key]}
}

// take is peek for a key that the caller will account for.
func (im *importer) take(key string) *option {
	o := im.peek(key)
	o.handled = true
	return o
}

// canonical makes equal values look alike: 0x12 and 18, or (null) and nothing.
func canonical(value string) string {
	words := strings.Fields(strings.ToLower(value))
	for i, word := range words {
		if number, err := strconv.ParseUint(word, 0, 64); err == nil {
			words[i] = strconv.FormatUint(number, 10)
		}
	}
	if len(words) == 1 && words[0] == "null" { // as NVIDIA's builds write it
		return ""
	}
	return strings.TrimPrefix(strings.Join(words, " "), unset)
}

func (o *option) isOff() bool {
	switch canonical(o.value) {
	case "", "0", "false", "none", "off":
		return true
	}
	return false
}

func (im *importer) isDefault(o *option) bool {
	value, known := im.defaults[o.key]
	if isPerLevel(o.key) { // a service level, then its value
		_, setting, _ := strings.Cut(canonical(o.value), " ")
		return setting == "0"
	}
	if strings.HasPrefix(value, defaultFolder) {
		return isDefaultPath(o.value, value) || o.isOff()
	}
	return known && canonical(o.value) == canonical(value)
}

// number takes a value as OpenSM reads it. An error never repeats the value, which may be a key.
func (im *importer) number(key string, limit uint64) uint64 {
	o := im.take(key)
	number, err := strconv.ParseUint(o.value, 0, 64)
	if err == nil && number <= limit {
		return number
	}
	switch {
	case !templateTag.MatchString(o.value):
		im.fail(o, "want a number from 0 to %#x", limit)
	case isSecret(key):
		im.fail(o, "its value is a template's tag: import the file that was made from the template")
	default:
		im.drop(o, "its value is a template's tag: set it by hand")
	}
	number, _ = strconv.ParseUint(im.defaults[key], 0, 64)
	return number
}

func (im *importer) truth(key string) bool {
	o := im.take(key)
	value := canonical(o.value)
	if value != "true" && value != "false" {
		im.fail(o, "want TRUE or FALSE")
	}
	return value == "true"
}
