package cabling

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// The ways in which front panels and plans name a port.
var (
	portNumber  = regexp.MustCompile(`(?i)^(?:p|port)?[\s#_-]*(\d{1,3})(?:[.,]0+)?$`)
	panelPort   = regexp.MustCompile(`(?i)^(?:p|port|ib)?\s*1/(\d{1,3})$`)
	cagePort    = regexp.MustCompile(`(?i)^(?:p|port|ib|sw)?\s*(?:1/)?(\d{1,3})[/p]([12])(?:[/s]([12]))?$`)
	bladePort   = regexp.MustCompile(`(?i)^blade\s*(\d{1,3})[\s_]*port\s*(?:(\d{1,3})/)?(\d{1,3})$`)
	partAndPort = regexp.MustCompile(`(?i)^(.+?)(?:\s*[/:]\s*(?:p|port\s*)?|\s+(?:p|port\s*))(\d{1,3})$`)
	partName    = regexp.MustCompile(`(?i)^(?:[lsu]\d+(?:/u\d+)?|(?:.+[ /])?(?:mlx\d_\w+|hca[-_]?\d+|ib[a-z]*\d\w*|mthca\d+|qib\d+))$`)
	date        = regexp.MustCompile(`\b(?:19|20)\d\d\b|^\d+-[A-Za-z]{3}\b`)
)

// The numbers of ports of the switches whose ports can be split in two.
const (
	hdrPorts = 40
	ndrPorts = 64
)

// digits converts what a pattern has already checked.
func digits(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}

// setPort reads a port's label, which may also say on which chip or adapter of e it is.
func (e *End) setPort(label string) error {
	text := strings.TrimPrefix(label, "'")
	if text == "" {
		return nil
	}
	number := e.readPanelLabel(text)
	if m := partAndPort.FindStringSubmatch(text); m != nil && number == 0 && e.isPart(m[1]) {
		e.Part, number = m[1], digits(m[2])
	} else if number == 0 && e.isPart(text) {
		e.Part = text
		return nil
	}
	switch {
	case 1 <= number && number <= fabric.MaxPorts:
		e.Port = uint8(number)
		return nil
	case date.MatchString(text):
		return fmt.Errorf("%.40q is not a port of %v: the spreadsheet has made a date of it, so format the column as text", label, e)
	}
	return fmt.Errorf("%.40q is not a port of %v: want a number from 1 to %d, or one such as 1/4/1, L03/U2/P7 or mlx5_0", label, e, fabric.MaxPorts)
}

func (e *End) isPart(text string) bool {
	return len(text) <= maxNameBytes && (partName.MatchString(text) || e.Name != "" && strings.HasPrefix(key(text)+" ", key(e.Name)+" "))
}

// readPanelLabel returns the number of a switch's port, or zero.
func (e *End) readPanelLabel(text string) int {
	if m := portNumber.FindStringSubmatch(text); m != nil {
		return digits(m[1])
	}
	if m := panelPort.FindStringSubmatch(text); m != nil {
		e.Unsplit = hdrPorts
		return digits(m[1])
	}
	if m := cagePort.FindStringSubmatch(text); m != nil {
		number := 2*(digits(m[1])-1) + digits(m[2])
		if m[3] != "" {
			return 2*(number-1) + digits(m[3])
		}
		e.Unsplit = ndrPorts
		return number
	}
	if m := bladePort.FindStringSubmatch(text); m != nil {
		e.Part = fmt.Sprintf("L%02d", digits(m[1]))
		if m[2] != "" {
			e.Part += fmt.Sprint("/U", digits(m[2]))
		}
		return digits(m[3])
	}
	return 0
}

// numberOn returns the port's number on n. A switch that is set up for splitting has two for each.
func (e End) numberOn(n *fabric.Node) int {
	if e.Unsplit != 0 && (len(n.Ports)-1)/2 == int(e.Unsplit) {
		return 2*int(e.Port) - 1
	}
	return int(e.Port)
}

var (
	partPadding = regexp.MustCompile(`\b([lsu])0+(\d)`)
	hcaNumber   = regexp.MustCompile(`^hca[-_]?(\d+)$`)
	chipNumber  = regexp.MustCompile(`^mlx\d_(\d{1,3})$`)
	netdevName  = regexp.MustCompile(`^(?:u1|ib\w+)$`)
)

// partKey is what two spellings of a chip or an adapter have in common.
func partKey(part string) string {
	return hcaNumber.ReplaceAllString(partPadding.ReplaceAllString(key(part), "$1$2"), "u$1")
}

// isCalled reports whether n is the part: "l3/u2" or "l3" of "MF0;big:MCS8500/L03/U2", or "mlx5_0" of "node7 mlx5_0".
func isCalled(n *fabric.Node, part string) bool {
	separator := " "
	if strings.HasPrefix(n.Description, "MF0;") {
		separator = "/"
	}
	_, own, _ := strings.Cut(strings.TrimSpace(n.Description), separator)
	if m := chipNumber.FindStringSubmatch(own); m != nil && part == fmt.Sprint("u", digits(m[1])+1) { // ibdm counts adapters from U1
		return true
	}
	return strings.HasPrefix(partKey(own)+"/", part+"/")
}

// withPart returns those of a host's or a chassis's nodes that are the part.
func withPart(nodes []*fabric.Node, part string) (chosen []*fabric.Node) {
	part = partKey(part[strings.LastIndexByte(part, ' ')+1:])
	for _, n := range nodes {
		if isCalled(n, part) {
			chosen = append(chosen, n)
		}
	}
	if chosen == nil && netdevName.MatchString(part) {
		return nodes // few descriptions have such a name, so it fits only where there is no choice
	}
	return chosen
}
