package files

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// In a label, Graphviz acts on backslashes and on HTML's entities.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// WriteGraphviz prints t in the DOT language, with an edge for each link.
func WriteGraphviz(to io.Writer, t *fabric.Topology) error {
	w := bufio.NewWriter(to)
	fmt.Fprint(w, "graph fabric {\n\toverlap=false;\n\tedge [fontsize=8];\n")
	for _, n := range t.Nodes() {
		shape := "ellipse"
		switch n.Type {
		case fabric.Switch:
			shape = "box"
		case fabric.Router:
			shape = "diamond"
		}
		fmt.Fprintf(w, "\t\"%v\" [label=\"%s\", shape=%s];\n", n.GUID, labelEscaper.Replace(n.Name()), shape)
	}
	for a, b := range t.Cables() {
		if t.Node(a.Node).Type != fabric.Switch {
			a, b = b, a // dot draws the first end above the second
		}
		fmt.Fprintf(w, "\t\"%v\" -- \"%v\" [taillabel=%d, headlabel=%d, tooltip=\"%s\"];\n", a.Node, b.Node, a.Number, b.Number, rate(t.Port(a)))
	}
	fmt.Fprint(w, "}\n")
	return w.Flush()
}
