package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

// LoopTest shows a test's state, settings and coverage.
func (p *Page) LoopTest(t *pb.LoopTest) {
	s, state := t.GetSettings(), word(t.GetState(), "LOOP_TEST_STATE_")
	switch {
	case s == nil:
		p.field("Test", "none has run")
		return
	case t.GetEndReason() != "":
		p.field("Test", "%s: %s", state, t.GetEndReason())
	case t.GetDeadlineTime() != nil:
		p.field("Test", "%s until %s", state, clock(t.GetDeadlineTime()))
	default:
		p.field("Test", "being programmed")
	}
	if t.GetLingering() {
		p.field("Warning", "its loops may be in the switches until a master has swept")
	}
	p.field("Settings", "%s mode for %v, length %s, redundancy %d, SL %d, tolerance %d", word(s.GetMode(), "LOOP_MODE_"),
		s.GetDuration().AsDuration(), cmp.Or(known(s.GetLength(), ""), "auto"), s.GetRedundancy(), s.GetServiceLevel(), s.GetTolerance())
	if t.GetCableCount() == 0 {
		return
	}
	each := ""
	if s.GetInjectEachSweep() {
		each = ", more after each sweep"
	}
	p.field("Packets", "%d a loop, at most %d a link%s; %d injected", s.GetPackets(), s.GetLinkPackets(), each, t.GetPacketsInjected())
	p.field("Loops", "%d of up to %d cables, covering %d of %d; round %d of %d",
		t.GetLoopCount(), t.GetLongestLoop(), t.GetCoveredCount(), t.GetCableCount(), t.GetRound(), t.GetRoundCount())
}

// Verdicts shows a test and a line for each cable. The worst come last, where a terminal leaves them in view.
func (p *Page) Verdicts(t *pb.LoopTest) {
	p.LoopTest(t)
	if len(t.GetCables()) == 0 {
		return
	}
	p.row()
	p.row("PORT", "PEER", "VERDICT", "SENT", "RECEIVED", "BER BELOW", "REASON")
	order := []pb.Verdict{pb.Verdict_VERDICT_PASSED, pb.Verdict_VERDICT_UNTESTED, pb.Verdict_VERDICT_FAILED}
	cables := slices.Clone(t.GetCables())
	for i, c := range cables {
		if c.GetB().GetName() < c.GetA().GetName() {
			cables[i] = &pb.CableVerdict{A: c.GetB(), B: c.GetA(), AToB: c.GetBToA(), BToA: c.GetAToB(), Verdict: c.GetVerdict(), Reason: c.GetReason()}
		}
	}
	slices.SortFunc(cables, func(a, b *pb.CableVerdict) int {
		return cmp.Or(slices.Index(order, a.GetVerdict())-slices.Index(order, b.GetVerdict()), comparePorts(a.GetA(), b.GetA()))
	})
	for _, c := range cables {
		bound := ""
		if c.GetVerdict() == pb.Verdict_VERDICT_PASSED {
			bound = fmt.Sprintf("%.1e", max(c.GetAToB().GetErrorRateBound(), c.GetBToA().GetErrorRateBound()))
		}
		p.row(c.GetA().GetName(), c.GetB().GetName(), word(c.GetVerdict(), "VERDICT_"), bits(c.GetAToB()), bits(c.GetBToA()), bound, c.GetReason())
	}
	p.row()
	p.field("Cables", "%d passed, %d failed, %d untested", t.GetPassedCount(), t.GetFailedCount(), t.GetUntestedCount())
	if blind := passedWithoutFEC(cables); blind > 0 {
		p.field("FEC", "%d of the cables that passed have an end with no FEC counters, so any corrected errors there went unseen", blind)
	}
}

func passedWithoutFEC(cables []*pb.CableVerdict) (count int) {
	for _, c := range cables {
		if c.GetVerdict() == pb.Verdict_VERDICT_PASSED && (!c.GetAToB().GetFecCounted() || !c.GetBToA().GetFecCounted()) {
			count++
		}
	}
	return count
}

func bits(d *pb.CableDirection) string { return humanize.SIWithDigits(float64(d.GetBits()), 1, "b") }

// comparePorts orders by the node's name, and then by number.
func comparePorts(a, b *pb.PortRef) int {
	node := func(p *pb.PortRef) string { return strings.TrimRight(p.GetName(), "0123456789") }
	return cmp.Or(cmp.Compare(node(a), node(b)), cmp.Compare(a.GetNodeGuid(), b.GetNodeGuid()), cmp.Compare(a.GetNumber(), b.GetNumber()))
}

// Loops shows a line for each loop.
func (p *Page) Loops(list *pb.ListLoopsResponse) {
	p.row("ROUND", "LID", "CABLES")
	for _, loop := range list.GetLoops() {
		var hops []string
		for _, h := range loop.GetHops() {
			hops = append(hops, h.GetExit().GetName()+" > "+h.GetEntry().GetName())
		}
		p.row(loop.GetRound(), loop.GetLid(), strings.Join(hops, ", "))
	}
}

// Injection shows what became of injected packets.
func (p *Page) Injection(done *pb.InjectPacketsResponse) {
	p.field("Injected", "%d packets into %d loops; the cap on a link withheld %d", done.GetSent(), done.GetLoops(), done.GetWithheld())
}

// CableChange shows what was done to a simulated cable.
func (p *Page) CableChange(done string, cable *pb.ChangeCableResponse) {
	p.field(done, "the cable from %s to %s", cable.GetPeer().GetName(), cable.GetPort().GetName())
}
