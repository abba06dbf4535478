package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// A Write is a subnet management Set, as it reached a node.
type Write struct {
	At        fabric.PortID // by which it came in
	Attribute uint16
	Modifier  uint32
	Data      [64]byte
	// Before is what a Get would have shown. It is filled in only for PortInfo and SwitchInfo.
	Before [64]byte
}

// Watch has record called with each Set that its M_Key admits, before the node acts on it.
// The fabric is locked meanwhile, so record must not block or use it. Nil ends the watch.
func (f *Fabric) Watch(record func(Write)) { f.locked(func() { f.watcher = record }) }

func (f *Fabric) showWatcher(at *port, m *mad.MAD) {
	if f.watcher == nil || m.Method() != mad.Set {
		return
	}
	w := Write{At: at.node.spec.PortID(at.number), Attribute: uint16(m.Attribute()), Modifier: m.Modifier(), Data: *m.Data()}
	if m.Attribute() == mad.AttrPortInfo || m.Attribute() == mad.AttrSwitchInfo {
		_ = f.dispatch(m.Attribute(), request{at: at, modifier: m.Modifier(), data: (*mad.Data)(&w.Before)})
	}
	f.watcher(w)
}
