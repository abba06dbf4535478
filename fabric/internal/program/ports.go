package program

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// refusals is how many times a port may refuse a Set that it still needs.
const refusals = 3

// A change is one pass of PortInfo Sets.
type change struct {
	needed func(*subnet.Port) bool
	edit   func(*subnet.Port, *mad.PortInfo)
	// check judges the reply to the Set, or to the Get that follows a refusal.
	check func(p *subnet.Port, acknowledged bool) error
}

// Configure gives each port its addresses and link parameters, and changes no state.
func (w *Writer) Configure(ctx context.Context, c Parameters) error {
	manager := w.Subnet.Local.LID
	return w.apply(ctx, change{
		needed: func(p *subnet.Port) bool { return !p.Configured },
		edit: func(p *subnet.Port, info *mad.PortInfo) {
			if p.IsAddressable() {
				c.address(p, manager, info)
			}
			if p.Peer != nil {
				c.link(p, info)
			}
		},
		check: func(p *subnet.Port, acknowledged bool) error {
			if acknowledged && p.IsAddressable() {
				if lid, lmc := fabric.LID(p.Info().LID()), p.Info().LMC(); lid != p.LID || lmc != c.LMCOf(p) {
					return fmt.Errorf("it was given LID %d, and says it has %d with LMC %d", p.LID, lid, lmc)
				}
				*w.Subnet.Target(p).Key = c.MKey
			}
			p.Configured = acknowledged
			return nil
		},
	})
}

// Arm takes each cabled port from Init to Armed.
func (w *Writer) Arm(ctx context.Context) error {
	return w.advance(ctx, fabric.Armed, func(*subnet.Port) bool { return true })
}

// ActivateTrunks lets traffic onto the cables between switches. It comes before
// the tables, so that no route is ever moved onto a cable that would drop it.
func (w *Writer) ActivateTrunks(ctx context.Context) error {
	return w.advance(ctx, fabric.Active, (*subnet.Port).IsTrunk)
}

// ActivateEndPorts lets the hosts in. It comes after the tables.
func (w *Writer) ActivateEndPorts(ctx context.Context) error {
	return w.advance(ctx, fabric.Active, func(p *subnet.Port) bool { return !p.IsTrunk() })
}

func (w *Writer) advance(ctx context.Context, to fabric.PortState, chosen func(*subnet.Port) bool) error {
	return w.apply(ctx, change{
		needed: func(p *subnet.Port) bool {
			return p.State() == to-1 && (p.Peer != nil || isEnhancedPort0(p)) && chosen(p)
		},
		edit: func(_ *subnet.Port, info *mad.PortInfo) { info.SetPortState(uint8(to)) },
		check: func(p *subnet.Port, acknowledged bool) error {
			if acknowledged && p.State() < to {
				return fmt.Errorf("it was told to be %v, and says it is %v", to, p.State())
			}
			p.Registered = true // a host joins by itself when its port comes up
			return nil
		},
	})
}

func (w *Writer) apply(ctx context.Context, c change) error {
	b := w.Client.Batch()
	for p := range w.Subnet.Unsettled() {
		if c.needed(p) {
			w.set(b, p, c, 1)
		}
	}
	return b.Wait(ctx)
}

func (w *Writer) set(b *smp.Batch, p *subnet.Port, c change, attempt int) {
	unchanged := p.Info().Unchanged()
	desired := unchanged
	if c.edit(p, &desired); desired == unchanged {
		w.record(p, p.Info(), c, true)
		return
	}
	to := w.Subnet.Target(p)
	b.Set(to, mad.AttrPortInfo, p.Modifier(), mad.Data(desired), func(data *mad.Data, refusal error) {
		switch {
		case refusal == nil:
			w.record(p, (*mad.PortInfo)(data), c, true)
			return
		case !errors.As(refusal, new(mad.Status)):
			w.fail(p, refusal)
			return
		}
		// Asking for the state that a port already has is refused, and a retry after
		// a lost reply does just that. Only the port itself can say.
		b.Get(to, mad.AttrPortInfo, p.Modifier(), func(data *mad.Data, err error) {
			switch {
			case err != nil:
				w.fail(p, err)
			case !w.record(p, (*mad.PortInfo)(data), c, false), !c.needed(p):
			case attempt < refusals:
				w.set(b, p, c, attempt+1)
			default:
				w.fail(p, refusal)
			}
		})
	})
}

// record takes in a reply, and reports whether all is well.
func (w *Writer) record(p *subnet.Port, info *mad.PortInfo, c change, acknowledged bool) bool {
	// A link that went down is left for discovery to find, since its far end may be another node now.
	err := ErrLinkChanged
	if state := fabric.PortState(info.PortState()); p.Peer == nil || state >= p.State() && state <= fabric.Active {
		p.SetInfo(info)
		err = c.check(p, acknowledged)
		// A cable has moved, and Sets went astray. Discovery would find this LID unchanged, and never put it right.
		if lid := fabric.LID(info.LID()); p.Configured && p.IsAddressable() && lid != p.LID {
			p.Configured, err = false, fmt.Errorf("it was given LID %d, and now says it has %d", p.LID, lid)
		}
	}
	if err != nil {
		w.fail(p, err)
	}
	return err == nil
}
