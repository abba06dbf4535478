package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// burst is how many nodes are asked at a time. It bounds what a sweep that starts meanwhile shares the port with.
	burst = wire.CounterWindow
	// passTime bounds each of a survey's passes over the nodes.
	passTime = time.Minute
	// rateInterval is the least time between the two readings of a port's FEC counters.
	rateInterval = time.Second
	// maxSilences is how many nodes of one device may ignore a question, with none that answers, before the rest are not asked.
	maxSilences = 2 * burst

	notAsked = "it was not asked, since others of its kind did not answer or time ran out"
)

// A Surveyor reads one generation's devices.
type Surveyor struct {
	Client   wire.Client // read-only
	Book     *counters.Book
	Snapshot *fabric.Snapshot
	Observed *subnet.Observed
	Cables   bool // are read too
	// AwaitRest returns when no sweep is under way.
	AwaitRest func(context.Context) error
}

func (s *Surveyor) survey(ctx context.Context, nodes []*fabric.Node) ([]*fabric.Device, error) {
	devices := make([]*fabric.Device, len(nodes))
	for i, n := range nodes {
		devices[i] = unreadDevice(n)
	}
	fec := fecReader{Surveyor: s, first: map[fabric.PortID]timedReading{}}
	// A request that an agent ignores fails all the others of its batch, so each kind has a pass of its own.
	passes := []readFunc{fec.readFirst, s.readFirmware, s.readModes, fec.readAgain}
	if s.Cables {
		passes = append(passes, s.readCables)
	}
	for _, read := range passes {
		if err := s.pass(ctx, devices, read); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

func unreadDevice(n *fabric.Node) *fabric.Device {
	d := &fabric.Device{Node: n, Read: time.Now(), Unknown: notAsked}
	for number := range n.Ports {
		switch port := &n.Ports[number]; {
		case port.Peer.IsZero():
		case port.Speed != 0 && port.Speed < fabric.FDR10:
			d.Ports = append(d.Ports, fabric.DevicePort{Number: uint8(number), Mode: fabric.NoFEC, Unknown: port.Speed.String() + " has no FEC"})
		default:
			d.Ports = append(d.Ports, fabric.DevicePort{Number: uint8(number), Unknown: notAsked})
		}
	}
	return d
}

// A readFunc asks some devices one kind of question, and tells note what came of each request.
type readFunc func(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error

// pass leaves unknown what it has no time for.
func (s *Surveyor) pass(ctx context.Context, devices []*fabric.Device, read readFunc) error {
	limited, cancel := context.WithTimeout(ctx, passTime)
	defer cancel()
	silences := silences{}
	for some := range slices.Chunk(devices, burst) {
		err := s.AwaitRest(limited)
		if err == nil {
			err = read(limited, slices.DeleteFunc(slices.Clone(some), silences.isHopeless), silences.note)
		}
		if err != nil && limited.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// silences holds, by device ID, the nodes that have ignored a question. It is nil once one has answered.
type silences map[uint16]map[fabric.GUID]bool

func (s silences) note(d *fabric.Device, err error) {
	silent, met := s[d.Node.DeviceID]
	switch timedOut := errors.Is(err, wire.ErrTimeout); {
	case err == nil:
		s[d.Node.DeviceID] = nil
	case timedOut && !met:
		s[d.Node.DeviceID] = map[fabric.GUID]bool{d.Node.GUID: true}
	case timedOut && silent != nil:
		silent[d.Node.GUID] = true
	}
}

func (s silences) isHopeless(d *fabric.Device) bool { return len(s[d.Node.DeviceID]) >= maxSilences }

func reason(err error) string {
	if errors.Is(err, errors.ErrUnsupported) {
		return "Heddle knows no way to ask this device"
	}
	return err.Error()
}

func (s *Surveyor) readModes(ctx context.Context, devices []*fabric.Device, note func(*fabric.Device, error)) error {
	batch := s.Client.Batch()
	for _, d := range devices {
		for i := range d.Ports {
			p := &d.Ports[i]
			port, reachable := s.wirePort(d.Node.PortID(p.Number))
			if !reachable || p.Mode != 0 {
				continue
			}
			batch.ReadFECMode(port, func(mode fabric.FECMode, err error) {
				note(d, err)
				if err == nil {
					p.Mode = mode
				}
			})
		}
	}
	return batch.Wait(ctx)
}

// wirePort finds the directed route to a port.
func (s *Surveyor) wirePort(id fabric.PortID) (_ wire.Port, reachable bool) {
	n, origin := s.Observed.Node(id.Node), s.Observed.Topology.Origin()
	if n == nil || int(id.Number) >= len(n.Ports) || slices.Contains(s.Observed.Stalled, id.Node) {
		return wire.Port{}, false
	}
	info, peer := n.Ports[id.Number].Info, n.View.Ports[id.Number].Peer
	p := wire.Port{Number: id.Number, Node: n.Info, Switch: n.Switch, Info: info, Management: info}
	switch {
	case n.Switch != nil:
		p.To.Path, reachable = s.Observed.Paths[id.Node]
		p.To.Switch, p.Management = true, n.Ports[0].Info
	case id == origin:
		reachable = true
	default:
		path, isSwitch := s.Observed.Paths[peer.Node]
		p.To.Path, reachable = path.Extend(peer.Number), isSwitch || peer == origin
	}
	return p, reachable && p.Management != nil && len(p.To.Path) <= wire.MaxHops
}
