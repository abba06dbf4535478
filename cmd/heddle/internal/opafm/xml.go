package opafm

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 16 << 20
	maxElements = 500_000
	maxDepth    = 16
)

// An element is one of the file's. A nil one is absent, and has no children.
type element struct {
	name     string
	line     int
	text     string // trimmed
	children []*element
}

// all returns the elements that a path of names leads to, in the order of the file.
func (e *element) all(path ...string) (found []*element) {
	if e == nil {
		return nil
	}
	if len(path) == 0 {
		return []*element{e}
	}
	for _, child := range e.children {
		if child.name == path[0] {
			found = append(found, child.all(path[1:]...)...)
		}
	}
	return found
}

// last returns the one that counts of those at a path, or nil.
func (e *element) last(path ...string) *element {
	found := e.all(path...)
	if len(found) == 0 {
		return nil
	}
	return found[len(found)-1]
}

func (e *element) value() string {
	if e == nil {
		return ""
	}
	return e.text
}

// parse returns a document's Config element, or else the line at which it went wrong.
func parse(r io.Reader) (config *element, line int, _ error) {
	limited := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), N: maxFileSize + 1}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	document, err := readTree(decoder)
	line, _ = decoder.InputPos()
	syntax, malformed := errors.AsType[*xml.SyntaxError](err)
	switch {
	case limited.N == 0:
		return nil, line, fmt.Errorf("the file has more than %d MiB, which is the limit", maxFileSize>>20)
	case malformed:
		return nil, line, errors.New(syntax.Msg)
	case err != nil:
		return nil, line, err
	case len(document.children) != 1 || document.children[0].name != "Config":
		return nil, line, errors.New("this is not an opafm.xml: want one <Config> element")
	}
	return document.children[0], 0, nil
}

func readTree(decoder *xml.Decoder) (*element, error) {
	open, texts, count := []*element{{}}, [][]byte{nil}, 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if err != nil {
			return nil, err
		}
		switch top := len(open) - 1; t := token.(type) {
		case xml.StartElement:
			count++
			if top == maxDepth || count > maxElements {
				return nil, fmt.Errorf("the limits are %d elements, nested %d deep", maxElements, maxDepth)
			}
			e := &element{name: t.Name.Local}
			e.line, _ = decoder.InputPos()
			open[top].children = append(open[top].children, e)
			open, texts = append(open, e), append(texts, nil)
		case xml.CharData:
			texts[top] = append(texts[top], t...)
		case xml.EndElement:
			open[top].text = strings.TrimSpace(string(texts[top]))
			open, texts = open[:top], texts[:top]
		}
	}
}
