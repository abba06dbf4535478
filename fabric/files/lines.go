// Package files reads and writes the text formats of the InfiniBand tools:
// topologies, forwarding-table dumps and OpenSM's lists of GUIDs.
//
// A reader's error has the form name:line: cause.
package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heddle-sm/heddle/fabric"
)

const maxLineLength = 4096

// A source is a file that is being read line by line.
type source struct {
	name     string
	maxLines int
	line     int  // the number of the current line
	ended    bool // the current line has its line ending
}

// each calls handle with every line that is not blank, trimmed, and adds the
// line's number to any error.
func (s *source) each(r io.Reader, handle func(line string) error) error {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, maxLineLength+len("\r\n"))
	scanner.Split(s.split)
	for scanner.Scan() {
		s.line++
		if s.line > s.maxLines {
			return s.errorAt(s.line, "the file has more than %d lines, which is the limit", s.maxLines)
		}
		if line := plain(scanner.Text()); line != "" {
			if err := handle(line); err != nil {
				return s.errorAt(s.line, "%w", err)
			}
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return s.errorAt(s.line+1, "the line is longer than %d bytes: this is not a text file of the InfiniBand tools", maxLineLength)
	case err != nil:
		return s.errorAt(0, "%w", err)
	}
	return nil
}

// split ends a line at LF, CRLF or CR.
func (s *source) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	end := bytes.IndexAny(data, "\r\n")
	s.ended = end >= 0
	switch {
	case !atEOF && (end < 0 || end == len(data)-1 && data[end] == '\r'), len(data) == 0:
		return 0, nil, nil
	case end < 0:
		return len(data), data, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// errorAt blames a line, or with zero the whole file.
func (s *source) errorAt(line int, format string, args ...any) error {
	return errorIn(s.name, line, format, args...)
}

func errorIn(file string, line int, format string, args ...any) error {
	place := fabric.Printable(file)
	if line > 0 {
		place += fmt.Sprint(":", line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// plain undoes what copying adds: a terminal's colours, and a web page's no-break spaces.
func plain(line string) string {
	if strings.Contains(line, "\x1b") {
		line = colourCode.ReplaceAllString(line, "")
	}
	return strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " "))
}
