package files

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	hexPattern = `(?:0x)?([0-9a-f]{1,16})`
	// What may follow a port's number: its label on a chassis, and its GUID.
	portSuffix = `(?:\s*\[ext \d+\])?(?:\s*\(` + hexPattern + `\))?`
)

var (
	originLine  = regexp.MustCompile(`(?i)^#\s*Initiated\s+from\s+node\s+` + hexPattern + `\s+port\s+` + hexPattern)
	settingLine = regexp.MustCompile(`(?i)^(vendid|devid|sysimgguid|(?:switch|ca|hca|rt)guids?)\s*=\s*(?:` + hexPattern + `\b(?:\(` + hexPattern + `\))?)?`)
	includeLine = regexp.MustCompile(`^(?:include\s+"|module\s*=|@\[\d)`)

	nodeStart = regexp.MustCompile(`(?i)^(?:switch|h?ca|rt)\s+\d+\s*(?:$|["“])`)
	nodeLine  = regexp.MustCompile(`(?i)^(\w+)\s+(\d+)\s*"([^"]+)"\s*(?:#\s*(.*))?$`)
	guidName  = regexp.MustCompile(`(?i)^[SHR]-([0-9a-f]{16})$`)
	port0Note = regexp.MustCompile(`(?i)\b(enhanced|base)\s+port\s+0\b`)

	linkStart = regexp.MustCompile(`^\[\d+\]\s*(?:$|["“(\[])`)
	linkLine  = regexp.MustCompile(`(?i)^\[(\d+)\]` + portSuffix + `\s*"([^"]+)"\s*(?:\[(\d+)\])?` + portSuffix + `((?:\s*\w+=\w+)*)\s*(?:#\s*(.*))?$`)

	addressNote = regexp.MustCompile(`(?i)\blid\s+(?:(\d\w*)\s*)?(?:lmc\s+(\d+))?`)
	rateNote    = regexp.MustCompile(`(?i)(?:^|\s)(?:(\d+)x|\?\?)\s*([a-z]DR(?:10)?|\?\?\?)`)
)

// A recordReader reads ibnetdiscover's default form: settings, then a node's
// line, then one line for each of its links.
type recordReader struct {
	*draft
	originNode, originPort fabric.GUID

	next      fabric.Node // the settings of the node to come
	nextPort0 fabric.GUID
	// nextGUID numbers the nodes whose names hold no GUID, as ibsim does.
	nextGUID map[fabric.NodeType]fabric.GUID
	current  *draftNode
	rated    bool // the last link had a width and a speed
}

func newRecordReader(d *draft) *recordReader {
	return &recordReader{draft: d, nextGUID: map[fabric.NodeType]fabric.GUID{
		fabric.Adapter: 0x100000, fabric.Switch: 0x200000, fabric.Router: 0x300000,
	}}
}

func (r *recordReader) read(line string) error {
	switch {
	case linkStart.MatchString(line):
		return r.readLink(line)
	case nodeStart.MatchString(line):
		return r.readNode(line)
	case includeLine.MatchString(line):
		return errors.New("ibsim's includes, modules and aliases are not supported: load the file in ibsim, and save ibnetdiscover's output")
	}
	if m := settingLine.FindStringSubmatch(line); m != nil {
		return r.readSetting(strings.ToLower(m[1]), m[2], m[3])
	}
	if m := originLine.FindStringSubmatch(line); m != nil {
		r.originNode, r.originPort = hexGUID(m[1]), hexGUID(m[2])
	}
	return nil
}

func (r *recordReader) readSetting(key, digits, portDigits string) error {
	switch value := hexGUID(digits); {
	case digits == "":
		return fmt.Errorf("%s needs a hexadecimal number of up to 16 digits", key)
	case key == "vendid":
		r.next.VendorID = uint32(value) & 0xFF_FFFF
	case key == "devid":
		r.next.DeviceID = uint16(value)
	case key == "sysimgguid":
		r.next.System = value
	default:
		kind, _, _ := strings.Cut(key, "guid")
		r.nextGUID[nodeTypeNamed(kind)], r.nextPort0 = value, hexGUID(portDigits)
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
	ports, err := parsePortNumber("the number of ports", m[2])
	if err != nil {
		return err
	}
	n := new(r.next)
	n.Type = nodeTypeNamed(m[1])
	// The name outranks switchguid, where ibdiagnet puts the chassis's GUID.
	name, named := identify(m[3])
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
	var rest string
	n.Description, rest = splitDescription(m[4], m[3])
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
	case m == nil:
		return fmt.Errorf(`%.60q is not a whole cable: want [PORT] "NODE"[PORT]; is the file truncated?`, line)
	case r.current == nil:
		return errors.New("a cable comes before any node: is the top of the file missing?")
	}
	e := linkEnd{node: r.current, peerGUID: hexGUID(m[5])}
	e.peer, _ = identify(m[3])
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
	p, options, comment := &e.node.Ports[e.number], m[6], m[7]
	// The far node's description lies between what concerns this port and the link.
	before, _, _ := strings.Cut(comment, `"`)
	after := comment[strings.LastIndexByte(comment, '"')+1:]
	if e.node.Type != fabric.Switch {
		p.GUID = hexGUID(m[2])
		if err := setAddress(p, before); err != nil {
			return err
		}
	}
	setOptions(p, options+" "+after)
	rate := rateNote.FindStringSubmatch(after)
	if rate != nil {
		setRate(p, rate[1], rate[2])
	} else if r.rated && !r.ended {
		return errors.New("the last line stops before the cable's speed: is the file truncated?")
	}
	r.rated = rate != nil
	return r.addEnd(e)
}

// setOptions reads settings such as w=2, which hold PortInfo's codes or masks of them.
func setOptions(p *fabric.Port, options string) {
	for option := range strings.FieldsSeq(options) {
		key, digits, _ := strings.Cut(option, "=")
		code, err := strconv.ParseUint(digits, 0, 8)
		if err != nil || code == 0 {
			continue
		}
		switch highest := bits.Len64(code) - 1; {
		case key == "s" && highest < 3:
			p.Speed = max(p.Speed, fabric.SDR+fabric.Speed(highest))
		case key == "e" && highest < 4:
			p.Speed = fabric.FDR + fabric.Speed(highest)
		case key == "w":
			for bit, lanes := range []uint8{1, 4, 8, 12, 2} {
				p.Width = max(p.Width, lanes*uint8(code>>bit&1))
			}
		case key == "v":
			p.VLCap = vlsOfCode(code)
		}
	}
}
