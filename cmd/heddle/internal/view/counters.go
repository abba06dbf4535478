package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// Counters shows a line for each port, by name unless the list is ranked.
func (p *Page) Counters(list *pb.ListPortCountersResponse, ranked bool) {
	ports := slices.Clone(list.GetPorts())
	if !ranked {
		slices.SortFunc(ports, func(a, b *pb.PortCounters) int { return comparePorts(a.GetPort(), b.GetPort()) })
	}
	p.row("PORT", "PEER", "SENT", "RECEIVED", "OUT Gb/s", "IN Gb/s", "CONGESTED", "ERRORS")
	for _, c := range ports {
		var sent, received, out, in, congested string
		if c.GetReadTime() != nil {
			sent, received = humanize.Bytes(c.GetTransmitBytes()), humanize.Bytes(c.GetReceiveBytes())
		}
		if c.GetInterval() != nil && c.GetFailure() == "" {
			out, in = fmt.Sprintf("%.2f", c.GetTransmitRate()), fmt.Sprintf("%.2f", c.GetReceiveRate())
			congested = fmt.Sprintf("%.1f%%", 100*c.GetWaitShare())
		}
		p.row(c.GetPort().GetName(), c.GetPeer().GetName(), sent, received, out, in, congested, troubles(c))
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
