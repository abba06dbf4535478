package fabric

import (
	"cmp"
	"slices"
	"strconv"
)

// A PathPolicy is what the operator adds to path and multicast records. It is immutable, and a nil one adds nothing.
type PathPolicy struct {
	// QoS is nil unless there is a policy file.
	QoS *QoSPolicy
	// MaxRateCode, if not zero, is the highest of the SA's rate codes that every host knows.
	MaxRateCode uint8
	// Lifetime replaces PacketLifetime, if HasLifetime.
	Lifetime    uint8
	HasLifetime bool
}

// RateOfCode returns the Gb/s that one of the SA's rate codes stands for, or zero.
func RateOfCode(code uint8) float64 {
	rates := [...]float64{2: 2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200}
	if int(code) >= len(rates) {
		return 0
	}
	return rates[code]
}

// CapRate returns the fastest rate that is no more than gbps, and whose code every host knows.
func (p *PathPolicy) CapRate(gbps float64) (capped float64) {
	if p == nil || p.MaxRateCode == 0 {
		return gbps
	}
	for code := range p.MaxRateCode {
		if rate := RateOfCode(code + 1); rate <= gbps {
			capped = max(capped, rate)
		}
	}
	return capped
}

// PacketLifetime returns that of a path which crosses a link, unless its QoS level has another.
func (p *PathPolicy) PacketLifetime() uint8 {
	if p == nil || !p.HasLifetime {
		return PacketLifetime
	}
	return p.Lifetime
}

// A QoSPolicy gives each path query a level: that of the first rule that matches, or else the default.
type QoSPolicy struct {
	Rules   []QoSRule
	Default QoSLevel
}

// A QoSLevel is what a path is given, and what it is held to. Zero limits set none.
type QoSLevel struct {
	Name        string
	SL          uint8
	MTU         uint16
	Rate        float64
	Lifetime    uint8
	HasLifetime bool
	PKeys       Ranges // if there are any, the path must be in one of these partitions
}

// A QoSRule matches the queries that meet all its conditions. An empty one is no condition.
type QoSRule struct {
	Line                          int    // in its file
	Use                           string // what its writer says that it is for
	Sources, Destinations         []PortGroup
	QoSClasses, ServiceIDs, PKeys Ranges
	Level                         QoSLevel
}

// Describe names the rule for a message.
func (r *QoSRule) Describe() string {
	if r.Use == "" {
		return "line " + strconv.Itoa(r.Line)
	}
	return "line " + strconv.Itoa(r.Line) + ": " + Printable(r.Use)
}

// A PortGroup holds the ports that any of its fields names.
type PortGroup struct {
	GUIDs      Ranges
	Ports      []NamedPort
	PKeys      Ranges   // the members of these partitions
	Partitions []string // likewise, by name
	Types      []NodeType
	Self       bool // the SM's port
}

// A NamedPort is a port of the nodes that give themselves one description.
type NamedPort struct {
	Description string
	Number      uint8
}

// Ranges is a set of numbers. Each range has its first and its last.
type Ranges [][2]uint64

// Has reports whether n is in the set.
func (r Ranges) Has(n uint64) bool {
	return slices.ContainsFunc(r, func(span [2]uint64) bool { return span[0] <= n && n <= span[1] })
}

// admits is true of no condition, and else needs a value that the query gives.
func (r Ranges) admits(n uint64, given bool) bool { return len(r) == 0 || given && r.Has(n) }

// SLs returns the service levels that the policy can give. A nil one gives none.
func (p *QoSPolicy) SLs() (levels []uint8) {
	if p == nil {
		return nil
	}
	for i := range p.Rules {
		levels = append(levels, p.Rules[i].Level.SL)
	}
	return append(levels, p.Default.SL)
}

// qosLevel returns nil if there is no policy. The rule is nil for the default level.
func (s *Snapshot) qosLevel(q *PathQuery) (*QoSLevel, *QoSRule) {
	if s.Policy == nil || s.Policy.QoS == nil {
		return nil, nil
	}
	policy := s.Policy.QoS
	for i := range policy.Rules {
		r := &policy.Rules[i]
		if r.ServiceIDs.admits(q.ServiceID, q.HasServiceID) && r.QoSClasses.admits(uint64(q.QoSClass), q.HasQoSClass) &&
			r.PKeys.admits(uint64(q.PKey.Partition()), q.PKey != 0) && s.isInAny(r.Sources, q.Source) && s.isInAny(r.Destinations, q.Destination) {
			return &r.Level, r
		}
	}
	return &policy.Default, nil
}

func (s *Snapshot) isInAny(groups []PortGroup, e Endpoint) bool {
	for i := range groups {
		if s.isIn(&groups[i], e) {
			return true
		}
	}
	return len(groups) == 0
}

func (s *Snapshot) isIn(g *PortGroup, e Endpoint) bool {
	// Any of a switch's ports stands for its own, which is the one with a GUID.
	isCalled := func(p NamedPort) bool {
		return p.Description == e.Node.OwnDescription() && (p.Number == e.Number || e.Node.Type == Switch)
	}
	if g.GUIDs.Has(uint64(e.Port().GUID)) || slices.Contains(g.Types, e.Node.Type) || g.Self && e.ID() == s.Topology.Origin() || slices.ContainsFunc(g.Ports, isCalled) {
		return true
	}
	return len(g.PKeys)+len(g.Partitions) > 0 && slices.ContainsFunc(s.Topology.PKeys(e), func(key PKey) bool {
		return key != 0 && (g.PKeys.Has(uint64(key.Partition())) || slices.Contains(g.Partitions, s.partition(key).Name))
	})
}

// partition returns one with no name if the snapshot knows of none.
func (s *Snapshot) partition(key PKey) *Partition {
	if s.Intent != nil {
		for i := range s.Intent.Partitions {
			if p := &s.Intent.Partitions[i]; p.Key == key.Partition() {
				return p
			}
		}
	}
	return &unknownPartition
}

var unknownPartition Partition

// partitionAt is SharedPartition for a query that has a level.
func (s *Snapshot) partitionAt(level *QoSLevel, q PathQuery) (PKey, error) {
	key, err := s.SharedPartition(q)
	if err != nil || level == nil || len(level.PKeys) == 0 {
		return key, err
	}
	allowed := slices.DeleteFunc(slices.Clone(s.Topology.PKeys(q.Source)), func(k PKey) bool {
		return !level.PKeys.Has(uint64(k.Partition())) || q.PKey != 0 && k.Partition() != q.PKey.Partition()
	})
	slices.SortFunc(allowed, func(a, b PKey) int { return cmp.Compare(a.Partition(), b.Partition()) })
	key, _ = allowed.shared(s.Topology.PKeys(q.Destination))
	if key == 0 {
		return 0, refuse(ForbiddenByPolicy, "the QoS level %s allows no partition that %v and %v can use here", Printable(level.Name), q.Source, q.Destination)
	}
	return key, nil
}

// apply holds a path to its level.
func (l *QoSLevel) apply(r *PathRecord, q *PathQuery) error {
	if (q.HasSL || q.SL != 0) && q.SL != l.SL {
		return refuse(ForbiddenByPolicy, "the QoS level %s has SL %d, not %d", Printable(l.Name), l.SL, q.SL)
	}
	r.SL, r.QoSLevel, r.MTU, r.Rate = l.SL, l.Name, leastKnown(r.MTU, l.MTU), leastKnown(r.Rate, l.Rate)
	if l.HasLifetime && r.Lifetime != 0 {
		r.Lifetime = l.Lifetime
	}
	return nil
}

// checkWayBack returns why the policy would refuse the same query from the other end.
func (s *Snapshot) checkWayBack(q PathQuery) error {
	q.Source, q.Destination = q.Destination, q.Source
	level, _ := s.qosLevel(&q)
	_, err := s.partitionAt(level, q)
	return cmp.Or(err, level.apply(new(PathRecord), &q))
}
