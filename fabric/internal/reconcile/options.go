package reconcile

import (
	"cmp"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// optionalFields are those that a port can serve without. The rest address it, or keep strangers out.
	optionalFields = tuningFields | wire.FieldGIDPrefix | wire.FieldSMSL | wire.LinkParameters | wire.FieldHOQLife
	// tuningFields change no path and protect nothing. A port that quietly keeps its own, as
	// ibsim's do and as half of a split port may, is not worth a problem.
	tuningFields = wire.LinkLimits | wire.FieldMKeyLease | wire.FieldSubnetTimeout | wire.FieldVLHighLimit |
		wire.FieldVLStallCount | wire.FieldPhyErrorThreshold | wire.FieldOverrunThreshold
)

// offeredSettings returns the planned settings, with the port's own values where it will have no others.
func (p port) offeredSettings() *wire.PortSettings {
	return p.want.Settings.With(p.is.Acks.Rejected|p.is.Acks.Declined&wire.LinkLimits, &p.is.Info().Settings)
}

// keptFields returns those in which the port differs from what it was given. An Active link's
// plan has the MTU and VLs that it holds, so only its replies before that can tell of those.
func (p port) keptFields() wire.Fields {
	kept := p.want.Settings.Diff(&p.is.Info().Settings)
	if p.is.State() == fabric.Active {
		kept |= p.is.Acks.Declined & wire.LinkParameters
	}
	return kept
}

// noteKeptVLs has the plan made again before the link is armed, so that its far end gets no more VLs than this one keeps.
func (w *pass) noteKeptVLs(p port) {
	if acks := &p.is.Acks; acks.Declined&wire.FieldVLs != 0 && !w.plan.Observed.Port(p.is.ID()).KeepsLinkParameters {
		p.is.Refuse(fabric.ItemPortOptions, cmp.Or(acks.Refusals[fabric.ItemPortOptions], wire.ErrNotStored))
		w.result.Outdated = true
	}
}

// offerSeparately finds out why a port refuses its settings. It sends the essential fields
// alone, and then adds the others one by one, so that a refusal costs only its own field.
func (w *pass) offerSeparately(b wire.Batch, p port, done func(error)) {
	acks := &p.is.Acks
	untried := p.unsetFields() & optionalFields
	acks.Rejected |= untried
	var offer func(added wire.Fields)
	offer = func(added wire.Fields) {
		acks.Rejected &^= added
		b.WritePort(w.subnet.WirePort(p.is), wire.PortChange{Settings: p.offeredSettings()}, func(info *wire.PortInfo, err error) {
			switch {
			case err == nil:
				err = record(p, info)
			case wire.IsRefusal(err) && added != 0:
				acks.Rejected |= added
				p.is.Refuse(fabric.ItemPortOptions, err)
				err = nil
			}
			if err != nil || untried == 0 {
				acks.Rejected &^= untried
				done(err)
				return
			}
			lowest := untried & -untried
			untried &^= lowest
			offer(lowest)
		})
	}
	offer(0)
}

// assessOptions adds what the port is in service without.
func (p port) assessOptions(outcomes []fabric.ItemOutcome) []fabric.ItemOutcome {
	acks, held := &p.is.Acks, &p.is.Info().Settings
	refused := func(kind fabric.ItemKind, format string, args ...any) {
		outcomes = append(outcomes, fabric.ItemOutcome{
			Item: fabric.Item{Port: p.is.ID(), Kind: kind}, State: fabric.Refused,
			Status: wire.Status(acks.Refusals[kind]), Reason: p.is.Name() + " " + fmt.Sprintf(format, args...),
		})
	}
	if kept := p.keptFields() & (acks.Rejected | acks.Declined&^tuningFields); kept != 0 {
		refused(fabric.ItemPortOptions, "keeps its own %v, and not what it was given", kept)
	}
	if acks.Refusals[fabric.ItemLinkReset] != nil {
		outcomes = append(outcomes, unmet(p.is, fabric.ItemLinkReset))
	} else if want := p.want.AfterReset; want.MTU != 0 {
		refused(fabric.ItemLinkReset, "is Active with MTU %d and %d VLs, and gets MTU %d and %d VLs only when its link restarts: see --reset-links",
			held.MTU, held.VLs, want.MTU, want.VLs)
	}
	return outcomes
}
