package view

import (
	"io"

	"github.com/heddle-sm/heddle/fabric"
)

// A JSONWriter makes JSON printable. Each write must be whole values, as an encoder's and a log's are.
type JSONWriter struct{ To io.Writer }

func (w JSONWriter) Write(encoded []byte) (int, error) {
	if _, err := w.To.Write(fabric.PrintableJSON(encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}
