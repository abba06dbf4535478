package files

import (
	"fmt"
	"regexp"

	"github.com/heddle-sm/heddle/fabric"
)

const rowEnd = `(SW|CA|RT)\s+(\d+)\s+(\d+)\s+0x([0-9a-f]{16})`

var (
	portRowStart = regexp.MustCompile(`(?i)^(?:SW|CA|RT)\s+\d+\s+\d+(?:\s|$)`)
	portRow      = regexp.MustCompile(`(?i)^` + rowEnd + `\s+(?:(\d+)x|\?+)\s+(\S+)\s+` +
		`(?:'(.*)'|-\s+` + rowEnd + `\s+\(\s*'(.*?)'\s+-\s+'.*'\s*\))`)
)

// readPortRow reads one line of ibnetdiscover -p. That form has no node GUIDs, so
// each port of an HCA becomes a node of its own, under the port's GUID.
func (d *draft) readPortRow(line string) error {
	m := portRow.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf("%.60q is not a whole line of ibnetdiscover -p: is the file truncated?", line)
	}
	kind, lid, guid := nodeTypeNamed(m[1]), parseLID(m[2]), hexGUID(m[4])
	width, speed, description, cabled := m[5], m[6], m[7]+m[12], m[8] != ""
	number, err := parsePortNumber("the port", m[3])
	if err != nil {
		return err
	}
	n := d.byName[guid.String()]
	if n == nil {
		n, err = d.addNode(guid.String(), &fabric.Node{GUID: guid, Type: kind, Description: description})
	}
	if err == nil {
		err = d.grow(n, number)
	}
	if err != nil {
		return err
	}
	address := &n.Ports[number]
	if n.Type == fabric.Switch {
		address = &n.Ports[0]
	}
	address.GUID, address.LID = guid, lid
	if !cabled {
		return nil
	}
	setRate(&n.Ports[number], width, speed)
	e := linkEnd{node: n, number: number, peer: hexGUID(m[11]).String()}
	e.peerPort, err = parsePortNumber("the far port", m[10])
	if err != nil {
		return err
	}
	return d.addEnd(e)
}
