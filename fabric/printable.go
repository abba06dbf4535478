package fabric

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
)

// PrintableJSON is Printable for JSON that is already encoded, and leaves its value unchanged.
// Encoders escape only what is below a space, and so pass U+009B, which starts a terminal's
// command, and U+202E, which reverses a line. It may return its argument.
func PrintableJSON(encoded []byte) []byte {
	unprintable := func(r rune) bool { return r > '~' && !strconv.IsPrint(r) }
	if !bytes.ContainsFunc(encoded, unprintable) {
		return encoded
	}
	var out bytes.Buffer
	for _, r := range string(encoded) {
		if !unprintable(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.Bytes()
}
