package acceptance

import (
	"fmt"
	"math"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	blocksLost  = cause{"blocks_lost", fabric.Warning, "port", "losing blocks that FEC cannot correct", reseat}
	highRawRate = cause{"high_bit_error_rate", fabric.Warning, "port", "with a bit error rate over the limit, which FEC still corrects", reseat}
	blocksShown = cause{
		"blocks_shown", fabric.Warning, "port", "showing uncorrectable blocks of unknown age",
		"They may date from installation. Clear them (`perfquery -T -R LID PORT`), run traffic, and check again. Replace a cable that loses more.",
	}
)

// noErrors is the decade of a port that had none.
const noErrors = math.MinInt

func checkBitErrors(e *examination) {
	readings := map[fabric.PortID]*fabric.DevicePort{}
	for _, d := range e.Devices {
		for i := range d.Ports {
			readings[d.Node.PortID(d.Ports[i].Number)] = &d.Ports[i]
		}
	}
	total, unread, decades := 0, unknowns{}, map[int]uint64{}
	for _, id := range e.topology.CabledPorts() {
		port, p := e.topology.Port(id), readings[id]
		isInternal := e.topology.Node(id.Node).IsAggregationNode() || e.topology.Node(port.Peer.Node).IsAggregationNode()
		if isInternal || port.Speed != 0 && port.Speed < fabric.FDR10 || p != nil && p.Mode == fabric.NoFEC {
			continue
		}
		total++
		switch {
		case p == nil || port.Rate() == 0:
			unread[e.name(id)] = "it was not read"
			continue
		case p.Rise.Interval == 0:
			unread[e.name(id)] = p.Unknown
		default:
			raw, _ := p.Rise.BitErrorRates(port.Rate())
			decades[decade(raw)]++
		}
		e.judgeFEC(id, p)
	}
	if total == 0 {
		e.skip("No link has FEC, so all its errors show in the error counters.")
		return
	}
	e.scope("The FEC counters of %s, over at least a second.", count(total, "port"))
	e.reportUnknowns(unread, total, "port", "gave no rate")
	plot(e, "Ports by bit error rate before FEC", "ports", decades, func(d int) string {
		if d == noErrors {
			return "no error seen"
		}
		return fmt.Sprintf("1e%d to 1e%d", d, d+1)
	})
}

func decade(rate float64) int {
	if rate == 0 {
		return noErrors
	}
	return int(math.Floor(math.Log10(rate)))
}

// judgeFEC holds old lost blocks to the threshold of PortRcvErrors, since each may have cost a packet.
func (e *examination) judgeFEC(id fabric.PortID, p *fabric.DevicePort) {
	port, threshold := e.topology.Port(id), e.Thresholds[fabric.RcvErrors]
	switch raw, effective := p.Rise.BitErrorRates(port.Rate()); {
	case p.Rise.Uncorrectable > 0:
		e.add(blocksLost, id, "%s: %s lost %d in %.1f s, a bit error rate of %.1e", e.link(id), e.name(id), p.Rise.Uncorrectable, p.Rise.Interval.Seconds(), effective)
	case raw > port.Speed.CorrectionLimit():
		e.add(highRawRate, id, "%s: %s receives %.1e errors a bit, and the limit for %v is %.0e", e.link(id), e.name(id), raw, port.Speed, port.Speed.CorrectionLimit())
	case p.Shown != nil && threshold != 0 && p.Shown.Uncorrectable >= threshold:
		e.add(blocksShown, id, "%s: %s shows %d", e.link(id), e.name(id), p.Shown.Uncorrectable)
	}
}
