package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// An oracle judges the simulator's registers after every Set. It is naive on
// purpose, and calls nothing of routing or the engine.
//
// A link that the fabric adds or brings back is in Init, and carries no data until
// a Set makes it Active. So every loop over Active links is an SM's doing.
type oracle struct {
	lab *lab

	mu       sync.Mutex
	last     registers
	searched registers // the last that were searched for loops
	failed   bool
	// contested is set while two masters may be writing at once, whose LFTs no stages can keep apart.
	contested bool
	// tenants holds each list of members that an SM may be acting on, newest last.
	// It is empty while no partition is defined.
	tenants [][]fabric.PortID
}

// watched has an oracle judge every Set from now on.
func (l *lab) watched() *oracle {
	o := &oracle{lab: l, last: l.Registers()}
	l.OnSet(o.judge)
	return o
}

// judge reports only the first fault, since the Sets that follow would repeat it.
func (o *oracle) judge() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failed {
		return
	}
	now := registers(o.lab.Registers())
	err := o.checkPKeys(now)
	if err == nil && !o.contested && !now.forwardsLike(o.searched) {
		o.searched = now
		err = cmp.Or(now.forwardingLoop(), now.creditLoop(now.unicastDependencies, now.multicastDependencies))
	}
	o.last = now
	if err != nil {
		o.failed = true
		o.lab.Errorf("after Set %d: %v", o.lab.Counts().Sets, o.lab.named(err))
	}
}

// named puts the nodes' names in place of their GUIDs.
func (l *lab) named(err error) error {
	if err == nil {
		return nil
	}
	var pairs []string
	for _, n := range l.plan.Nodes() {
		pairs = append(pairs, n.GUID.String(), n.Name())
	}
	return errors.New(strings.NewReplacer(pairs...).Replace(err.Error()))
}

func (o *oracle) setContested(contested bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.contested = contested
}

// askFor notes the tenant's next members, before any SM can hear of them.
func (o *oracle) askFor(members []fabric.PortID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tenants = append(o.tenants, members)
}

// forgetOldTenants is called once every master has the newest.
func (o *oracle) forgetOldTenants() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tenants = o.tenants[len(o.tenants)-1:]
}

func (o *oracle) checkPKeys(now registers) error {
	for _, n := range now {
		for number, p := range n.Ports {
			id, was := portOf(n, number), o.last[n.GUID].Ports[number]
			for _, key := range p.PKeys {
				if key != 0 && !slices.Contains(was.PKeys, key) && !o.mayGain(now, id, key) {
					return fmt.Errorf("%v gained P_Key %v, which nobody asked for", id, key)
				}
			}
			if n.IsSwitch || len(o.tenants) == 0 || !now.carries(id) || o.last.carries(id) {
				continue
			}
			if err := o.checkAdmission(now, id); err != nil {
				return fmt.Errorf("a link went Active too soon: %w", err)
			}
		}
	}
	return nil
}

func (o *oracle) mayGain(now registers, id fabric.PortID, key fabric.PKey) bool {
	if now[id.Node].IsSwitch && id.Number != 0 {
		if !now.carries(id) {
			return slices.Contains(now.commonKeys(id), key) || key == soakKey // its CA may just have moved; checkAdmission follows
		}
		id = now.port(id).Peer
	}
	return slices.ContainsFunc(o.keysAskedFor(now, id), func(keys []fabric.PKey) bool { return slices.Contains(keys, key) })
}

// keysAskedFor returns each set of keys that is right for an end port, sorted. An SM
// cannot tell a clone from a CA that has moved, so a clone may have the keys of either.
func (o *oracle) keysAskedFor(now registers, id fabric.PortID) (choices [][]fabric.PKey) {
	if len(o.tenants) == 0 {
		return [][]fabric.PKey{now.commonKeys(id)}
	}
	shown := fabric.PortID{Node: now[id.Node].ShownGUID, Number: id.Number}
	for _, members := range o.tenants {
		choices = append(choices, now.keysOf(id, members), now.keysOf(shown, members))
	}
	return choices
}

func (o *oracle) checkAdmission(now registers, ca fabric.PortID) (err error) {
	for _, keys := range o.keysAskedFor(now, ca) {
		err = now.confines(ca, keys)
		if err == nil {
			break
		}
	}
	return err
}

// commonKeys returns those that every CA has, sorted.
func (r registers) commonKeys(id fabric.PortID) []fabric.PKey {
	if r[id.Node].IsOmniPath {
		return []fabric.PKey{0x7fff, 0x8001, 0xffff}
	}
	return []fabric.PKey{0xffff}
}

func (r registers) keysOf(id fabric.PortID, members []fabric.PortID) []fabric.PKey {
	keys := r.commonKeys(id)
	if slices.Contains(members, id) {
		keys = slices.Insert(keys, len(keys)-1, soakKey)
	}
	return keys
}

// confines holds when a CA's port and the switch port that faces it have just these keys, enforced.
func (r registers) confines(ca fabric.PortID, keys []fabric.PKey) error {
	facing := r.port(ca).Peer
	for _, id := range []fabric.PortID{ca, facing} {
		held := slices.DeleteFunc(slices.Sorted(slices.Values(r.port(id).PKeys)), func(key fabric.PKey) bool { return key == 0 })
		if r[id.Node].IsOmniPath && id == facing { // where 0xffff admits 0x7fff too
			keys = keys[1:]
		}
		if !slices.Equal(held, keys) {
			return fmt.Errorf("%v holds P_Keys %v, and not %v", id, held, keys)
		}
	}
	if p := r.port(facing); !p.EnforcesInbound || !p.EnforcesOutbound {
		return fmt.Errorf("%v does not enforce P_Keys both ways", facing)
	}
	return nil
}

type registers map[fabric.GUID]*sim.NodeRegisters

func portOf(n *sim.NodeRegisters, number int) fabric.PortID {
	return fabric.PortID{Node: n.GUID, Number: uint8(number)}
}

// port returns no link and no state for a number that the node lacks, such as an LFT's 255.
func (r registers) port(id fabric.PortID) sim.PortRegisters {
	if n := r[id.Node]; n != nil && int(id.Number) < len(n.Ports) {
		return n.Ports[id.Number]
	}
	return sim.PortRegisters{}
}

// carries reports whether data can leave by a port.
func (r registers) carries(id fabric.PortID) bool {
	p := r.port(id)
	return p.State == fabric.Active && r.port(p.Peer).State == fabric.Active
}
