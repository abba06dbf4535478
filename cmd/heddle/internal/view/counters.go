package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// Counters shows a line for each port, by name.
func (p *Page) Counters(list *pb.ListPortCountersResponse) {
	p.row("PORT", "PEER", "SENT", "RECEIVED", "OUT Gb/s", "IN Gb/s", "ERRORS")
	for _, c := range slices.SortedFunc(slices.Values(list.GetPorts()), func(a, b *pb.PortCounters) int { return comparePorts(a.GetPort(), b.GetPort()) }) {
		var sent, received, out, in string
		if c.GetReadTime() != nil {
			sent, received = humanize.Bytes(c.GetTransmitBytes()), humanize.Bytes(c.GetReceiveBytes())
		}
		if c.GetInterval() != nil && c.GetFailure() == "" {
			out, in = fmt.Sprintf("%.2f", c.GetTransmitRate()), fmt.Sprintf("%.2f", c.GetReceiveRate())
		}
		p.row(c.GetPort().GetName(), c.GetPeer().GetName(), sent, received, out, in, troubles(c))
	}
}

func troubles(c *pb.PortCounters) string {
	var notes []string
	for _, e := range c.GetErrors() {
		note := fmt.Sprintf("%s %d", e.GetCounter(), e.GetCount())
		if e.GetRate() > 0 {
			note += fmt.Sprintf(" (%.3g/s)", e.GetRate())
		}
		notes = append(notes, note)
	}
	for _, counter := range c.GetStuck() {
		notes = append(notes, counter+" is stuck at its maximum")
	}
	if c.GetFailure() != "" {
		notes = append(notes, "unread: "+c.GetFailure())
	}
	return strings.Join(notes, ", ")
}
