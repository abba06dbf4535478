package server

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// A large fabric has most of a million series, which Prometheus's library would build and sort
// in a gigabyte of memory. So those of ports and links are written as text, one by one.

// A portFamily is one metric of every port.
type portFamily struct {
	name, kind, help string
	series           []portSeries
}

type portSeries struct {
	label string // if the family has more than one
	value func(*fabric.PortCounters) float64
}

func portFamilies() []portFamily {
	total := func(c fabric.Counter, unit float64) []portSeries {
		return []portSeries{{value: func(p *fabric.PortCounters) float64 { return float64(p.Totals[c]) * unit }}}
	}
	var faults []portSeries
	for c := fabric.SymbolErrors; c.IsError(); c++ {
		if c.BlamesCable() {
			faults = append(faults, portSeries{`counter="` + c.String() + `",`, total(c, 1)[0].value})
		}
	}
	discards := func(p *fabric.PortCounters) float64 { return float64(p.Totals[fabric.XmitDiscards] - p.LoopDiscards) }
	congestion := func(p *fabric.PortCounters) float64 { return p.WaitShare }
	return []portFamily{
		{"heddle_port_congestion_ratio", "gauge", "The share of the last interval in which the port had data and no credit.", []portSeries{{value: congestion}}},
		{"heddle_port_errors_total", "counter", "The counters that show a fault in the cable.", faults},
		{"heddle_port_receive_bytes_total", "counter", "Data received.", total(fabric.RcvData, fabric.WordBytes)},
		{"heddle_port_transmit_bytes_total", "counter", "Data sent.", total(fabric.XmitData, fabric.WordBytes)},
		{"heddle_port_transmit_discards_total", "counter", "Packets that could not be sent.", []portSeries{{value: discards}}},
		{"heddle_port_transmit_wait_total", "counter", "Ticks in which the port had data and no credit.", total(fabric.XmitWait, 1)},
	}
}

// An exposition writes Prometheus's text format. Its first error comes from Flush.
type exposition struct {
	*bufio.Writer
	wanted []string // the names that the request asks for; none is all
}

func newExposition(w io.Writer, wanted []string) exposition {
	return exposition{bufio.NewWriterSize(w, 64<<10), wanted}
}

// begin reports whether a family is wanted, and if so starts it.
func (e exposition) begin(name, kind, help string) bool {
	if len(e.wanted) > 0 && !slices.Contains(e.wanted, name) {
		return false
	}
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return true
}

func (e exposition) sample(name, label, labels string, value float64) {
	line := append(append(e.AvailableBuffer(), name...), '{')
	line = append(append(append(line, label...), labels...), '}', ' ')
	_, _ = e.Write(append(strconv.AppendFloat(line, value, 'g', -1, 64), '\n'))
}

// labelEscaper has no newline to escape, since names are printable.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func portLabels(s *fabric.Snapshot, port, peer fabric.PortID) string {
	return `node_guid="` + port.Node.String() + `",number="` + strconv.Itoa(int(port.Number)) +
		`",peer="` + labelEscaper.Replace(s.PortName(peer)) + `",port="` + labelEscaper.Replace(s.PortName(port)) + `"`
}

// writeLinks labels a link by its lesser end, whether it is up or lost. Unless all is set, it leaves out those that are Active.
func (e exposition) writeLinks(s *fabric.Snapshot, all bool) {
	const name = "heddle_link_up"
	wanted := e.begin(name, "gauge", "1 for a link that is Active, and 0 for one that is expected and is not.")
	if !wanted {
		return
	}
	t := s.Topology
	for a, b := range t.Cables() {
		if up := t.Port(a).State == fabric.Active && t.Port(b).State == fabric.Active; all || !up {
			e.sample(name, "", portLabels(s, a, b), one(up))
		}
	}
	for l := range s.Losses.Links() {
		if l.B.Less(l.A) {
			l.A, l.B = l.B, l.A
		}
		e.sample(name, "", portLabels(s, l.A, l.B), 0)
	}
}

// writePorts leaves out a port until it has been read. Totals start from what the port
// shows, and a step to that from zero would make all its old errors look new.
func (e exposition) writePorts(s *fabric.Snapshot, counters CounterReader) {
	const chunk = 256 // ports whose counters are copied at a time
	families, cabled := portFamilies(), s.Topology.CabledPorts()
	perPort := len(appendValues(nil, families, new(fabric.PortCounters)))
	labels, values := make([]string, 0, len(cabled)), make([]float64, 0, perPort*len(cabled))
	for ports := range slices.Chunk(cabled, chunk) {
		read := counters.Counters(ports)
		for i := range read {
			if p := &read[i]; !p.Read.IsZero() {
				labels, values = append(labels, portLabels(s, p.Port, s.Topology.Port(p.Port).Peer)), appendValues(values, families, p)
			}
		}
	}
	if len(labels) == 0 {
		return
	}
	first := 0
	for _, f := range families {
		wanted := e.begin(f.name, f.kind, f.help)
		for port := 0; wanted && port < len(labels); port++ {
			for i, series := range f.series {
				e.sample(f.name, series.label, labels[port], values[port*perPort+first+i])
			}
		}
		first += len(f.series)
	}
}

func appendValues(values []float64, families []portFamily, p *fabric.PortCounters) []float64 {
	for _, f := range families {
		for _, series := range f.series {
			values = append(values, series.value(p))
		}
	}
	return values
}
