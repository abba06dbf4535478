package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// maxRefusals is how many times a port may refuse a Set that it still needs.
const maxRefusals = 3

// errLinkChanged means that a link went down between its discovery and its Set.
var errLinkChanged = errors.New("its link keeps going down")

// A portSet is one round of PortInfo Sets. Each carries the port's planned settings.
type portSet struct {
	item   fabric.ItemKind
	change wire.PortChange
	needed func(port) bool
	// taken judges the port once it has accepted the Set, or turns out not to need it after all.
	taken func(port) error
}

// unsetFields returns the settings that the port lacks, and has not declined.
func (p port) unsetFields() wire.Fields {
	if !p.want.HasSettings {
		return 0
	}
	return p.want.Settings.Diff(&p.is.Info().Settings) &^ (p.is.Acks.Declined | p.is.Acks.Rejected)
}

func (p port) lacksLID() bool {
	return p.is.IsAddressable() && p.want.Settings.Diff(&p.is.Info().Settings)&(wire.FieldLID|wire.FieldLMC) != 0
}

// configurePorts gives each port its addresses and link parameters, and changes no state.
func (w *pass) configurePorts(ctx context.Context) error {
	for _, p := range w.ports {
		p.is.Acks.Configured = false
		if p.unsetFields()&wire.FieldSMLID != 0 {
			p.is.Acks.Registered = 0 // whatever it has registered since, it told another manager
		}
		if p.want.HasSettings && p.unsetFields() == 0 {
			_ = w.noteConfigured(p) // it has its LID
		}
	}
	return w.setPorts(ctx, w.configuring(func(p port) bool { return p.unsetFields() != 0 && !p.isTunedByArming() }))
}

func (w *pass) configuring(needed func(port) bool) portSet {
	return portSet{item: fabric.ItemPortSettings, needed: needed, taken: w.noteConfigured}
}

func (w *pass) noteConfigured(p port) error {
	held := &p.is.Info().Settings
	if p.lacksLID() {
		return fmt.Errorf("it was given LID %d, and says it has %d with LMC %d", p.want.Settings.LID, held.LID, held.LMC)
	}
	if p.is.IsAddressable() {
		*w.subnet.Target(p.is).Key = p.want.Settings.MKey
	}
	p.is.Acks.Configured, p.is.Acks.Declined = true, p.keptFields()
	w.noteKeptVLs(p)
	return nil
}

// isTunedByArming reports whether a port lacks only timers, thresholds and limits for its next training, which the Set that arms it can carry.
// Addresses, keys, the MTU and the VLs get a Set of their own, since nothing shows that firmware takes those with a new state.
func (p port) isTunedByArming() bool {
	const tuning = wire.FieldHOQLife | wire.FieldVLStallCount | wire.FieldPhyErrorThreshold | wire.FieldOverrunThreshold |
		wire.FieldEnabledWidths | wire.FieldEnabledSpeeds
	return !p.is.Acks.Configured && p.unsetFields()&^tuning == 0 && !p.is.IsAddressable() && p.want.State == fabric.Active && p.is.State() == fabric.Init
}

// armPorts first tries the ports that one Set can both tune and arm. Any that it fails for gets a Set for each, as the rest do.
func (w *pass) armPorts(ctx context.Context) error {
	if err := w.forEachPort(ctx, w.tuneAndArm); err != nil || w.interrupted() {
		return err
	}
	if err := w.setPorts(ctx, w.configuring(func(p port) bool { return !p.is.Acks.Configured && p.unsetFields() != 0 })); err != nil || w.interrupted() {
		return err
	}
	return w.advance(ctx, fabric.Armed, func(port) bool { return true })
}

// tuneAndArm believes that a port declines a field only if it took another from the same Set. opa-fm arms
// and tunes at once, but OpenSM never does, so InfiniBand's firmware may heed nothing but the state.
func (w *pass) tuneAndArm(b wire.Batch, p port) {
	if !p.isTunedByArming() {
		return
	}
	lacked := p.unsetFields()
	b.WritePort(w.subnet.WirePort(p.is), wire.PortChange{Settings: p.offeredSettings(), State: fabric.Armed}, func(info *wire.PortInfo, err error) {
		if err == nil {
			err = record(p, info)
		}
		if err == nil && lacked&^p.unsetFields() != 0 {
			err = w.noteConfigured(p)
		}
		if err != nil && !wire.IsRefusal(err) {
			w.fail(p.is, fabric.ItemPortState, err)
		}
	})
}

func (w *pass) activateISLs(ctx context.Context) error {
	return w.advance(ctx, fabric.Active, func(p port) bool { return p.is.IsISL() })
}

func (w *pass) activateEndPorts(ctx context.Context) error {
	if err := w.sweep.Announce(); err != nil {
		return err
	}
	err := w.advance(ctx, fabric.Active, func(p port) bool { return !p.is.IsISL() })
	if err != nil || w.interrupted() {
		return err
	}
	return w.sweep.Announce()
}

// advance takes the chosen ports one state nearer to Active.
func (w *pass) advance(ctx context.Context, to fabric.PortState, chosen func(port) bool) error {
	return w.setPorts(ctx, portSet{
		item: fabric.ItemPortState, change: wire.PortChange{State: to},
		needed: func(p port) bool { return p.want.State == fabric.Active && p.is.State() == to-1 && chosen(p) },
		taken: func(p port) error {
			if p.is.State() < to {
				return fmt.Errorf("it was told to be %v, and says it is %v", to, p.is.State())
			}
			return nil
		},
	})
}

func (p port) mustReregister(epoch uint32) bool {
	return p.want.Reregister && p.is.Acks.Registered != epoch && p.is.Acks.Refusals[fabric.ItemReregistration] == nil
}

// reregister asks the hosts that were already running to tell the SA again of their groups and services.
func (w *pass) reregister(ctx context.Context) error {
	return w.setPorts(ctx, portSet{
		item: fabric.ItemReregistration, change: wire.PortChange{Reregister: true},
		needed: func(p port) bool { return p.mustReregister(w.plan.Epoch) },
		taken: func(p port) error {
			p.is.Acks.Registered = w.plan.Epoch
			return nil
		},
	})
}

func (w *pass) setPorts(ctx context.Context, s portSet) error {
	return w.forEachPort(ctx, func(b wire.Batch, p port) {
		if s.needed(p) {
			w.setPort(b, p, &s, 1)
		}
	})
}

func (w *pass) setPort(b wire.Batch, p port, s *portSet, attempt int) {
	change := s.change
	change.Settings = p.offeredSettings()
	if change.State == fabric.Active && attempt == 1 { // it saves a Set, unless it is why this one is refused
		change.Reregister = p.mustReregister(w.plan.Epoch)
	}
	b.WritePort(w.subnet.WirePort(p.is), change, func(info *wire.PortInfo, err error) {
		switch {
		case err == nil:
			if change.Reregister {
				p.is.Acks.Registered = w.plan.Epoch
			}
			w.judge(p, s, record(p, info))
		case wire.IsRefusal(err):
			w.askAfterRefusal(b, p, s, attempt, err)
		default:
			w.judge(p, s, err)
		}
	})
}

// askAfterRefusal reads the port. Asking for the state that a port already has is refused,
// and a retry after a lost reply does just that. Only the port itself can say.
func (w *pass) askAfterRefusal(b wire.Batch, p port, s *portSet, attempt int, refusal error) {
	b.ReadPorts([]wire.Port{w.subnet.WirePort(p.is)}, func(_ int, info *wire.PortInfo, err error) {
		if err == nil {
			err = record(p, info)
		}
		switch {
		case err != nil, !s.needed(p):
			w.judge(p, s, err)
		case attempt < maxRefusals:
			w.setPort(b, p, s, attempt+1)
		case s.item == fabric.ItemPortSettings && p.unsetFields()&optionalFields != 0:
			w.offerSeparately(b, p, func(err error) { w.judge(p, s, err) })
		default:
			w.judge(p, s, refusal)
		}
	})
}

// judge ends the requests for one port, with the error that cut them short, if any.
func (w *pass) judge(p port, s *portSet, err error) {
	if err == nil {
		err = s.taken(p)
	}
	switch {
	case err == nil:
	case p.lacksLID():
		w.fail(p.is, fabric.ItemLID, err)
	default:
		w.fail(p.is, s.item, err)
	}
}

// record takes a reply into the model, unless it shows that the link has changed.
func record(p port, info *wire.PortInfo) error {
	// That is left for discovery to find, since the far end may be another node now.
	if p.is.Peer != nil && (info.State < p.is.State() || info.State > fabric.Active) {
		return errLinkChanged
	}
	p.is.AcknowledgeInfo(info)
	if p.is.Acks.Configured && p.lacksLID() { // a cable has moved, and Sets went astray
		p.is.Acks.Configured = false
		return fmt.Errorf("it was given LID %d, and now says it has %d", p.want.Settings.LID, info.Settings.LID)
	}
	return nil
}
