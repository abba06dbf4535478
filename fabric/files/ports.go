package files

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/heddle-sm/heddle/fabric"
)

const maxPortLines = 100_000

// ReadPorts reads a list such as OpenSM's port_prof_ignore_file: on each line a node's GUID
// and a port's number. It returns them in order, and each once.
func ReadPorts(name string, r io.Reader) (ports []fabric.PortID, _ error) {
	s := source{name: name, maxLines: maxPortLines}
	err := s.each(r, func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;/", r) })
		if len(fields) == 0 {
			return nil
		}
		guid, err := parseListedGUID(fields[0])
		if err != nil {
			return err
		}
		number, err := strconv.ParseUint(strings.Join(fields[1:], " "), 0, 8)
		if err != nil || number < 1 || number > fabric.MaxPorts {
			return fmt.Errorf("want one port from 1 to %d after the GUID", fabric.MaxPorts)
		}
		ports = append(ports, fabric.PortID{Node: guid, Number: uint8(number)})
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(ports, fabric.PortID.Compare)
	return slices.Compact(ports), nil
}
