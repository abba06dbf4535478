package files

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// What ibsim's netlists have beyond ibnetdiscover's output.

const (
	maxIncludeDepth = 16
	maxIncludes     = 50_000
)

var (
	modeLine    = regexp.MustCompile(`^(width|speed|extspeed)\s*=\s*(\w+)\s*(?:#|$)`)
	moduleLine  = regexp.MustCompile(`^module\s*=\s*"([^"]*)"`)
	includeLine = regexp.MustCompile(`^include\s*"([^"]+)"`)
	commandLine = regexp.MustCompile(`^do\s+(?i:(link|unlink|relink|clear|guid|baselid))\s*(".*)`)

	linkArguments    = regexp.MustCompile(`^"([^"]+)"\s*\[(\d+)\]\s*"([^"]+)"\s*\[(\d+)\]`)
	baselidArguments = regexp.MustCompile(`^"([^"]+)"\s*\[(\d+)\]\s*(\w+)(?:\s+(\d+))?`)
	guidArguments    = regexp.MustCompile(`^"([^"]+)"\s*(?:\[(\d+)\])?\s*(\w+)`)
	portOption       = regexp.MustCompile(`\b([wsev])\s*=\s*(\w+)`)
)

// linkModes are the widths and speeds that a port has enabled, as PortInfo's masks.
type linkModes struct{ width, speed, extended uint8 }

// defaultModes returns ibsim's, which are 4x SDR.
func defaultModes() linkModes { return linkModes{width: 2, speed: 1} }

// apply gives p the best of the modes, where there is one.
func (m linkModes) apply(p *fabric.Port) {
	var width uint8
	for bit, lanes := range []uint8{1, 4, 8, 12, 2} {
		width = max(width, lanes*(m.width>>bit&1))
	}
	p.Width = cmp.Or(width, p.Width)
	if highest := bits.Len8(m.extended); 0 < highest && highest <= 4 {
		p.Speed = fabric.FDR + fabric.Speed(highest-1)
	} else if highest := bits.Len8(m.speed); 0 < highest && highest <= 3 {
		p.Speed = fabric.SDR + fabric.Speed(highest-1)
	}
}

// readOptions reads settings such as w=2 into p, and returns the modes with them.
func (m linkModes) readOptions(p *fabric.Port, text string) linkModes {
	const onlyQDR = 4
	var given linkModes
	for _, option := range portOption.FindAllStringSubmatch(text, -1) {
		code, err := strconv.ParseUint(option[2], 0, 8)
		if err != nil {
			continue
		}
		switch mask := uint8(code); option[1] {
		case "w":
			given.width, m.width = mask, mask
		case "s":
			given.speed, m.speed = mask, cmp.Or(mask, onlyQDR)
		case "e":
			given.extended, m.extended = mask, mask
		case "v":
			p.VLCap = vlsOfCode(code)
		}
	}
	given.apply(p)
	return m
}

// negotiate gives both ends of a link the best that both have enabled. Where they
// have nothing in common, which ibsim refuses, it is the least that either states.
func negotiate(p, q *fabric.Port, near, far linkModes) {
	if common := (linkModes{near.width & far.width, near.speed & far.speed, near.extended & far.extended}); common.width != 0 && common.speed != 0 {
		common.apply(p)
	} else {
		p.Speed, p.Width = min(cmp.Or(p.Speed, q.Speed), cmp.Or(q.Speed, p.Speed)), min(cmp.Or(p.Width, q.Width), cmp.Or(q.Width, p.Width))
	}
	q.Speed, q.Width = p.Speed, p.Width
}

// readDirective passes over a line that is none.
func (r *recordReader) readDirective(line string) error {
	if m := modeLine.FindStringSubmatch(line); m != nil {
		return r.readMode(m[1], m[2])
	}
	if m := moduleLine.FindStringSubmatch(line); m != nil {
		r.module = m[1]
	}
	if m := includeLine.FindStringSubmatch(line); m != nil {
		return r.include(m[1])
	}
	if m := commandLine.FindStringSubmatch(line); m != nil {
		return r.runCommand(strings.ToLower(m[1]), m[2])
	}
	return nil
}

func (r *recordReader) readMode(key, value string) error {
	mask, least, most := &r.modes.width, uint64(1), uint64(31)
	switch key {
	case "speed":
		mask, most = &r.modes.speed, 7
	case "extspeed":
		mask, least, most = &r.modes.extended, 0, 15
	}
	code, err := strconv.ParseUint(value, 0, 8)
	if err != nil || code < least || code > most {
		return fmt.Errorf("%s is %.20q: want a mask from %d to %d", key, value, least, most)
	}
	*mask, r.modesSet = uint8(code), true
	return nil
}

// inModule returns a node's whole name.
func (r *recordReader) inModule(name string) string {
	if r.module == "" || strings.Contains(name, "#") {
		return name
	}
	return r.module + "#" + name
}

// aliasNamed returns the port that MODULE@NAME stands for, or within its module @NAME.
func (r *recordReader) aliasNamed(name string) *linkEnd {
	if strings.HasPrefix(name, "@") {
		name = r.module + name
	}
	return r.aliases[name]
}

func (r *recordReader) addAlias(name string, e linkEnd) error {
	name = r.module + "@" + name
	if earlier := r.aliases[name]; earlier != nil {
		return fmt.Errorf("alias %.80q is already defined on line %d", name, earlier.line)
	}
	e.line = r.line
	r.aliases[name] = &e
	return nil
}

// addLink lists a link from both ends.
func (r *recordReader) addLink(a, b linkEnd) error {
	a.peer, a.peerPort, b.peer, b.peerPort = b.node.name, b.number, a.node.name, a.number
	return cmp.Or(r.addEnd(a), r.addEnd(b))
}

// include looks in the working directory, as ibsim does, and then beside the file.
func (r *recordReader) include(path string) error {
	r.includes++
	switch {
	case !r.mayInclude:
		return errors.New("includes are not supported in a file that is sent: load it with `heddle serve`, and save `heddle topology`")
	case r.depth == maxIncludeDepth, r.includes > maxIncludes:
		return fmt.Errorf("the limits are %d includes, %d deep: does a file include itself?", maxIncludes, maxIncludeDepth)
	}
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(r.name), path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("there is no file %.200q to include", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	outer := r.source
	r.source, r.depth = source{name: path, maxLines: outer.maxLines - outer.line}, r.depth+1
	err = r.each(file, r.read)
	outer.maxLines -= r.line
	r.source, r.depth, r.current = outer, r.depth-1, nil
	return err
}

// runCommand carries out a command of ibsim's console that changes the fabric.
func (r *recordReader) runCommand(command, arguments string) error {
	if m := linkArguments.FindStringSubmatch(arguments); m != nil && command == "link" {
		a, errA := r.portNamed(m[1], m[2])
		b, errB := r.portNamed(m[3], m[4])
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		return r.addLink(a, b)
	}
	if m := baselidArguments.FindStringSubmatch(arguments); m != nil && command == "baselid" {
		e, err := r.portNamed(m[1], m[2])
		if err != nil {
			return err
		}
		if e.node.Type == fabric.Switch {
			e.number = 0
		}
		return setAddress(&e.node.Ports[e.number], "lid "+m[3]+" lmc "+cmp.Or(m[4], "0"))
	}
	if m := guidArguments.FindStringSubmatch(arguments); m != nil && command == "guid" {
		return r.setGUID(m[1], m[2], m[3])
	}
	return errors.New(`of the commands that change a fabric, only Link "A"[PORT] "B"[PORT], Guid "A"[PORT] GUID and Baselid "A"[PORT] LID are read: load the file in ibsim, and save ibnetdiscover's output`)
}

// setGUID changes a node's. That of an adapter's port stays, as it does in ibsim's NodeInfo.
func (r *recordReader) setGUID(name, port, digits string) error {
	e, err := r.portNamed(name, cmp.Or(port, "1"))
	if err != nil {
		return err
	}
	switch guid, err := parseSetting(digits); {
	case err != nil || guid == 0:
		return fmt.Errorf("%.40q is not a GUID", digits)
	case port == "" || e.node.Type == fabric.Switch:
		e.node.GUID = fabric.GUID(guid)
	}
	return nil
}

func (r *recordReader) portNamed(name, digits string) (linkEnd, error) {
	name, _ = identify(r.inModule(name))
	n := r.byName[name]
	number, err := strconv.ParseUint(digits, 10, 8)
	if n == nil || err != nil || int(number) >= len(n.Ports) || number == 0 && n.Type != fabric.Switch {
		return linkEnd{}, fmt.Errorf("no line above defines a port %.20s of %.80q", digits, name)
	}
	return linkEnd{node: n, number: uint8(number)}, nil
}
