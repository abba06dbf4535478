package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	hexPattern = `(?:0x)?([0-9a-f]{1,16})`
	portCount  = `(?:[^\w"#][^\d"#]*)?(0x[0-9a-f]+|\d+)[^"#]*`
	// What may follow a port's number: its label on a chassis, and its GUID.
	portSuffix = `(?:\s*\[ext \d+\])?(?:\s*\(` + hexPattern + `\))?`
)

var (
	originLine  = regexp.MustCompile(`(?i)^#\s*Initiated\s+from\s+node\s+` + hexPattern + `\s+port\s+` + hexPattern)
	settingLine = regexp.MustCompile(`(?i)^(vendid|devid|sysimgguid|(?:switch|ca|hca|rt)guid)\w*\s*([=+])\s*(?:((?:0x)?[0-9a-f]{1,20})\b(?:\(` + hexPattern + `\))?)?`)

	// Like ibsim, these need no white space, which mail loses, and pass over other words between the fields.
	nodeStart = regexp.MustCompile(`(?i)^(?:switch|h?ca|rt)(?:\s+\d+$|` + portCount + `["“])`)
	nodeLine  = regexp.MustCompile(`(?i)^(switch|h?ca|rt)` + portCount + `"([^"]+)"[^#]*(?:#\s*(.*))?$`)
	guidName  = regexp.MustCompile(`(?i)^[SHR]-([0-9a-f]{16})$`)
	port0Note = regexp.MustCompile(`(?i)\b(enhanced|base)\s+port\s+0\b|\s(lid|lmc)\s`)

	linkStart = regexp.MustCompile(`^@?\[\s*\d+\s*\](?:\s*(?:$|[“(\[])|[^"]*")`)
	linkLine  = regexp.MustCompile(`(?i)^@?\[\s*(\d+)\s*\]` + portSuffix + `[^"]*"([^"]+)"\s*(?:\[\s*(\d+)\s*\])?` + portSuffix + `(.*)$`)

	addressNote = regexp.MustCompile(`(?i)\blid\s+(?:(\d\w*)\s*)?(?:lmc\s+(\d+))?`)
	rateNote    = regexp.MustCompile(`(?i)(?:^|[\s#])(?:(\d+)x|\?\?)\s*([a-z]DR(?:10)?|\?\?\?)`)
)

// A recordReader reads ibnetdiscover's default form: settings, then a node's
// line, then one line for each of its links.
type recordReader struct {
	*draft
	originNode, originPort fabric.GUID

	next      fabric.Node // the settings of the node to come
	nextPort0 fabric.GUID
	// nextGUID numbers the nodes whose names hold no GUID, as ibsim does.
	nextGUID, baseGUID map[fabric.NodeType]fabric.GUID
	current            *draftNode
	rated              bool // the last link had a width and a speed

	// The state of ibsim's directives.
	modes           linkModes
	modesSet        bool
	module          string
	aliases         map[string]*linkEnd
	mayInclude      bool
	includes, depth int
}

func newRecordReader(d *draft, mayInclude bool) *recordReader {
	first := map[fabric.NodeType]fabric.GUID{fabric.Adapter: 0x100000, fabric.Switch: 0x200000, fabric.Router: 0x300000}
	return &recordReader{draft: d, nextGUID: first, baseGUID: maps.Clone(first), modes: defaultModes(), aliases: map[string]*linkEnd{}, mayInclude: mayInclude}
}

func (r *recordReader) read(line string) error {
	line = strings.TrimLeft(line, "> \t") // as a reply quotes it
	switch {
	case portRowStart.MatchString(line):
		return r.readPortRow(line)
	case linkStart.MatchString(line):
		return r.readLink(line)
	case nodeStart.MatchString(line):
		return r.readNode(line)
	}
	if m := settingLine.FindStringSubmatch(line); m != nil {
		return r.readSetting(strings.ToLower(m[1]), m[2] == "+", m[3], m[4])
	}
	if m := originLine.FindStringSubmatch(line); m != nil {
		r.originNode, r.originPort = hexGUID(m[1]), hexGUID(m[2])
	}
	return r.readDirective(line)
}

// parseSetting reads a number as ibsim does. Digits that can only be hexadecimal need no 0x.
func parseSetting(digits string) (uint64, error) {
	if value, err := strconv.ParseUint(digits, 0, 64); err == nil && (len(digits) != 16 || digits[0] != '0' || digits[1] > '9') {
		return value, nil
	}
	return strconv.ParseUint(digits, 16, 64)
}

func (r *recordReader) readSetting(key string, relative bool, digits, portDigits string) error {
	number, err := parseSetting(digits)
	kind := nodeTypeNamed(strings.TrimSuffix(key, "guid"))
	switch value := fabric.GUID(number); {
	case err != nil:
		return fmt.Errorf("%s needs a hexadecimal number of up to 16 digits", key)
	case key == "vendid":
		r.next.VendorID = uint32(value) & 0xFF_FFFF
	case key == "devid":
		r.next.DeviceID = uint16(value)
	case key == "sysimgguid":
		r.next.System = value
	case relative:
		r.nextGUID[kind] = r.baseGUID[kind] + value
	default:
		r.nextGUID[kind], r.baseGUID[kind], r.nextPort0 = value, value, hexGUID(portDigits)
	}
	return nil
}

func nodeTypeNamed(word string) fabric.NodeType {
	switch strings.ToLower(word) {
	case "switch", "sw":
		return fabric.Switch
	case "rt":
		return fabric.Router
	}
	return fabric.Adapter
}

// identify returns one spelling of a node's name, and the GUID in it, if any.
func identify(name string) (string, fabric.GUID) {
	if m := guidName.FindStringSubmatch(name); m != nil {
		return strings.ToUpper(name[:1]) + strings.ToLower(name[1:]), hexGUID(m[1])
	}
	return name, 0
}

func (r *recordReader) readNode(line string) error {
	m := nodeLine.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf(`%.60q is not a whole node: want Switch or Ca, the number of ports, and a "name" in plain quotes`, line)
	}
	if count, err := strconv.ParseUint(m[2], 0, 16); err == nil {
		m[2] = strconv.FormatUint(count, 10)
	}
	ports, err := parsePortNumber("the number of ports", m[2])
	if err != nil {
		return err
	}
	n := new(r.next)
	n.Type = nodeTypeNamed(m[1])
	// The name outranks switchguid, where ibdiagnet puts the chassis's GUID.
	name, named := identify(r.inModule(m[3]))
	announced := r.nextGUID[n.Type]
	n.GUID = cmp.Or(named, announced)
	if n.GUID == 0 {
		return fmt.Errorf("%q has GUID 0", name)
	}
	r.current, err = r.addNode(name, n)
	if err == nil {
		err = r.grow(r.current, ports)
	}
	if err != nil {
		return err
	}
	r.current.handWritten = named == 0
	if r.current.handWritten {
		n.System = cmp.Or(n.System, n.GUID)
	}
	if r.current.handWritten || r.modesSet {
		r.current.defaults = r.modes
	}
	var rest string
	n.Description, rest = splitDescription(m[4], r.inModule(m[3]))
	r.nextGUID[n.Type] += fabric.GUID(ports) + 1
	if n.Type == fabric.Switch {
		r.nextGUID[n.Type] = announced + 1
		if n.GUID == announced {
			n.Ports[0].GUID = r.nextPort0
		}
		n.EnhancedPort0 = strings.Contains(strings.ToLower(rest), "enhanced")
		err = setAddress(&n.Ports[0], rest)
	}
	r.next, r.nextPort0 = fabric.Node{}, 0
	if r.current.handWritten {
		r.next.DeviceID = n.DeviceID // which in ibsim lasts until the next devid
	}
	return err
}

// splitDescription divides the comment on a node's line. Quotes are not escaped,
// so a description runs to the last one. Old versions print none.
func splitDescription(comment, name string) (description, rest string) {
	if last := strings.LastIndexByte(comment, '"'); last > 0 && comment[0] == '"' {
		return comment[1:last], comment[last+1:]
	}
	if at := port0Note.FindStringIndex(comment); at != nil {
		comment, rest = strings.TrimSpace(comment[:at[0]]), comment[at[0]:]
	}
	return cmp.Or(comment, name), rest
}

func setAddress(p *fabric.Port, note string) error {
	m := addressNote.FindStringSubmatch(note)
	if m == nil {
		return nil
	}
	lmc, err := strconv.Atoi(cmp.Or(m[2], "0"))
	if err != nil || lmc > 7 {
		return fmt.Errorf("lmc is %.20s: want 0 to 7", m[2])
	}
	p.LID, p.LMC = parseLID(m[1]), uint8(lmc)
	return nil
}

func (r *recordReader) readLink(line string) (err error) {
	m := linkLine.FindStringSubmatch(line)
	switch {
	case m == nil, strings.IndexAny(m[6], "[(") == 0 && !r.ended:
		return fmt.Errorf(`%.60q is not a whole cable: want [PORT] "NODE"[PORT]; is the file truncated?`, line)
	case r.current == nil:
		return errors.New("a cable comes before any node: is the top of the file missing?")
	}
	e := linkEnd{node: r.current, peerGUID: hexGUID(m[5])}
	e.peer, _ = identify(r.inModule(m[3]))
	e.number, err = parsePortNumber("the port", m[1])
	if err != nil {
		return err
	}
	e.peerPort, err = parsePortNumber("the far port", cmp.Or(m[4], "1"))
	if err != nil {
		return err
	}
	if int(e.number) >= len(e.node.Ports) {
		return fmt.Errorf("%q has no port %d: line %d gives it %d", e.node.name, e.number, e.node.line, len(e.node.Ports)-1)
	}
	if err := r.readLinkNotes(e, m[2], m[6]); err != nil {
		return err
	}
	if line[0] == '@' {
		return r.addAlias(m[3], e)
	}
	if far := r.aliasNamed(m[3]); far != nil {
		return r.addLink(e, *far)
	}
	return r.addEnd(e)
}

// readLinkNotes reads the options and the comment that follow the far port.
func (r *recordReader) readLinkNotes(e linkEnd, guid, notes string) error {
	n, p := e.node, &e.node.Ports[e.number]
	// The far node's description lies between what concerns this port and the link.
	before, _, quoted := strings.Cut(notes, `"`)
	after := notes[strings.LastIndexByte(notes, '"')+1:]
	if n.Type != fabric.Switch {
		p.GUID = hexGUID(guid)
		if err := setAddress(p, before); err != nil {
			return err
		}
	}
	options := after
	if quoted {
		options = before + " " + after
	}
	modes := n.defaults.readOptions(p, options)
	rate := rateNote.FindStringSubmatch(after)
	if rate != nil {
		setRate(p, rate[1], rate[2])
		modes = linkModes{} // a stated rate outranks them
	} else if r.rated && !r.ended && !n.handWritten {
		return errors.New("the last line stops before the cable's speed: is the file truncated?")
	}
	r.rated = rate != nil
	if modes != n.defaults {
		if n.modes == nil {
			n.modes = map[uint8]linkModes{}
		}
		n.modes[e.number] = modes
	}
	return nil
}
