package files

import (
	"bufio"
	"fmt"
	"io"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// WriteTable prints one switch's LFT as `ibroute LID` does.
func WriteTable(to io.Writer, t *fabric.Topology, sw *fabric.Node, table *routing.Table) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "Unicast lids [0x0-0x%x] of switch Lid %d guid %v (%s):\n", uint16(table.Top()), sw.Ports[0].LID, sw.GUID, ascii(sw.Description))
	fmt.Fprint(w, "  Lid  Out   Destination\n       Port     Info \n")
	count := 0
	var named *fabric.Port // last; its other LIDs are listed as paths
	for lid, exit := range table.Entries() {
		if int(exit) >= len(sw.Ports) {
			continue
		}
		count++
		fmt.Fprintf(w, "0x%04x %03d : ", uint16(lid), exit)
		switch e, known := t.ByLID(lid); {
		case !known:
			fmt.Fprint(w, "(unknown node and type)\n")
		case e.Port() == named:
			fmt.Fprintf(w, "(path #%d out of %d: portguid %v)\n", lid-named.LID+1, 1<<named.LMC, named.GUID)
		default:
			named = e.Port()
			fmt.Fprintf(w, "(%s portguid %v: '%s')\n", typeName(e.Node.Type), named.GUID, ascii(e.Node.Description))
		}
	}
	fmt.Fprintf(w, "%d valid lids dumped \n", count)
	return w.Flush()
}

func typeName(t fabric.NodeType) string {
	switch t {
	case fabric.Switch:
		return "Switch"
	case fabric.Router:
		return "Router"
	}
	return "Channel Adapter"
}

// ascii blanks each byte that ibroute would.
func ascii(description string) []byte {
	text := []byte(description)
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = ' '
		}
	}
	return text
}
