package files

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/heddle-sm/heddle/fabric"
)

// WriteTopology prints t as ibnetdiscover does, but with the origin's node first:
// that is where ibsim attaches its clients.
func WriteTopology(to io.Writer, t *fabric.Topology) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "#\n# Topology file: generated on %s\n#\n", time.Now().Format(time.ANSIC))
	origin := t.Node(t.Origin().Node)
	if origin != nil {
		port := addressOf(origin, t.Origin().Number)
		fmt.Fprintf(w, "# Initiated from node %016x port %016x\n", uint64(origin.GUID), uint64(port.GUID))
		writeNode(w, t, origin)
	}
	for _, kind := range []fabric.NodeType{fabric.Switch, fabric.Adapter, fabric.Router} {
		for _, n := range t.Nodes() {
			if n.Type == kind && n != origin {
				writeNode(w, t, n)
			}
		}
	}
	return w.Flush()
}

// addressOf returns the port that holds the LID and GUID of one of n's ports.
func addressOf(n *fabric.Node, number uint8) *fabric.Port {
	if n.Type == fabric.Switch {
		return &n.Ports[0]
	}
	return &n.Ports[number]
}

func writeNode(w *bufio.Writer, t *fabric.Topology, n *fabric.Node) {
	fmt.Fprintf(w, "\nvendid=0x%x\ndevid=0x%x\n", n.VendorID, n.DeviceID)
	if n.System != 0 {
		fmt.Fprintf(w, "sysimgguid=0x%x\n", uint64(n.System))
	}
	heading := fmt.Sprintf("\t%d %s\t\t# \"%s\"", len(n.Ports)-1, quotedID(n), ownDescription(n))
	switch self := &n.Ports[0]; n.Type {
	case fabric.Switch:
		kind := "base"
		if n.EnhancedPort0 {
			kind = "enhanced"
		}
		fmt.Fprintf(w, "switchguid=0x%x(%x)\nSwitch%s %s port 0 lid %d lmc %d\n", uint64(n.GUID), uint64(self.GUID), heading, kind, self.LID, self.LMC)
	case fabric.Router:
		fmt.Fprintf(w, "rtguid=0x%x\nRt%s\n", uint64(n.GUID), heading)
	default:
		fmt.Fprintf(w, "caguid=0x%x\nCa%s\n", uint64(n.GUID), heading)
	}
	for number := range n.Ports {
		if p := &n.Ports[number]; !p.Peer.IsZero() {
			writeLink(w, n, number, t.Node(p.Peer.Node))
		}
	}
}

func writeLink(w *bufio.Writer, n *fabric.Node, number int, far *fabric.Node) {
	p := &n.Ports[number]
	farPort := addressOf(far, p.Peer.Number)
	var ownGUID, ownAddress, farGUID string
	if far.Type != fabric.Switch {
		farGUID = fmt.Sprintf("(%x) ", uint64(farPort.GUID))
	}
	if n.Type != fabric.Switch {
		ownGUID, ownAddress = fmt.Sprintf("(%x) ", uint64(p.GUID)), fmt.Sprintf("lid %d lmc %d ", p.LID, p.LMC)
		if farGUID != "" {
			farGUID = " " + farGUID
		}
	}
	fmt.Fprintf(w, "[%d]%s\t%s[%d]%s\t\t# %s\"%s\" lid %d %s\n",
		number, ownGUID, quotedID(far), p.Peer.Number, farGUID, ownAddress, peerDescription(far), farPort.LID, rate(p))
}

func quotedID(n *fabric.Node) string {
	letter := 'H'
	switch n.Type {
	case fabric.Switch:
		letter = 'S'
	case fabric.Router:
		letter = 'R'
	}
	return fmt.Sprintf(`"%c-%016x"`, letter, uint64(n.GUID))
}

func rate(p *fabric.Port) string {
	width, speed := "??", "???"
	if p.Width != 0 {
		width = fmt.Sprint(p.Width, "x")
	}
	if p.Speed != 0 {
		speed = p.Speed.String()
	}
	return width + speed
}

// oneLine blanks what is not printable, as the tools do, and keeps to a
// NodeDescription's length, for ibsim's lines are short.
func oneLine(description string) string {
	const maxBytes = 64
	text := strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) || r == utf8.RuneError {
			return ' '
		}
		return r
	}, description)
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

var (
	// ibsim ends a description at its first quote, and looks for the switch's address in what follows.
	fakeAddress = regexp.MustCompile(`".*(?:lid|lmc) `)
	// On a link's line, ibsim takes = for an option, named by the last letter before it.
	fakeOption = regexp.MustCompile(`(?:^|[wse])[^a-zA-Z]*=`)
)

func ownDescription(n *fabric.Node) string {
	text := oneLine(n.Description)
	if n.Type == fabric.Switch && fakeAddress.MatchString(text) {
		return strings.ReplaceAll(text, `"`, "'")
	}
	return text
}

// peerDescription may lose characters, because no reader takes a description from a link's line.
func peerDescription(n *fabric.Node) string {
	text := ownDescription(n)
	if strings.Contains(text, "=") && fakeOption.MatchString(text) {
		return strings.ReplaceAll(text, "=", " ")
	}
	return text
}
