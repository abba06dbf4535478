package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/lids"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
	"github.com/heddle-sm/heddle/routing"
)

// Settings are the operator's choices. Start from DefaultSettings.
type Settings struct {
	// ReadOnly observes the fabric: it takes no part in the election, and sends no Set.
	ReadOnly bool
	Priority uint8  // 0 to 15; the highest is master
	SMKey    uint64 // managers must share it to elect one master

	// MasterTimeout is how long a silent master is waited for, where the fabric does not show that it is gone. Zero is the default.
	MasterTimeout time.Duration

	SAKey uint64 // marks a request to the SA as trusted; zero trusts none

	MKey           uint64        // zero leaves the ports unprotected
	MKeyProtection uint8         // 0 to 3
	MKeyLease      time.Duration // whole seconds; zero never expires

	SubnetPrefix uint64
	LMC          uint8 // each end port gets 1<<LMC LIDs
	MaxVLs       uint8 // data VLs on a link: 1, 2, 4, 8 or 15

	KeepLinkLimits bool // leave each port's enabled speeds and widths as they are
	ResetLinks     bool // restart Active links, one at a time, to give them their MTU and VLs

	// LinkSpeeds and LinkWidths, unless empty, are all that a port may train to. SDR is always enabled.
	LinkSpeeds []fabric.Speed
	LinkWidths []uint8
	Timers     fabric.Timers             // zero is the default
	Congestion *fabric.CongestionControl // nil leaves the fabric's own

	// MADTimeout is how long the first attempt at a request is waited for. With zero, both are the default.
	MADTimeout time.Duration
	MADRetries uint8

	Partitions []fabric.Partition // from the file; see Reload
	QoS        fabric.QoS
	QoSPolicy  *fabric.QoSPolicy // nil for none
	// MaxRateCode is the highest rate code in path and multicast records; zero sets no limit.
	MaxRateCode uint8
	// SeparateSolicitedNodes gives each IPv6 solicited-node group a multicast LID of its own.
	SeparateSolicitedNodes bool

	NodeNames map[fabric.GUID]string // a node name map
	// LIDs are what ports held under another manager, by port GUID. They count for ports that this one has never met.
	LIDs map[fabric.GUID]fabric.LID

	Routing          routing.Engine
	Roots            []fabric.GUID
	Classes          fabric.Classes
	RoutingFile      routing.Tables // for the file engine
	AllowCreditLoops bool
	AvoidPorts       []fabric.PortID // are drained, for as long as no host needs them

	CableInfo bool // the inventory reads each cable's part, serial number and temperature

	PollInterval  time.Duration // each switch is asked for missed changes this often
	AuditInterval time.Duration // each switch and its neighbours are read in full this often
	// CounterInterval is how often every port's counters are read; zero never does.
	CounterInterval time.Duration
	// ErrorThresholds has the rise in an hour at which each counter makes its link a problem; zero never does.
	ErrorThresholds fabric.Counts
}

// defaultMasterTimeout is that of OpenSM's standbys: four polls, 10 s apart.
const defaultMasterTimeout = 40 * time.Second

// DefaultSettings returns the settings of `heddle serve` with no flags.
func DefaultSettings() Settings {
	return Settings{
		SMKey:           1, // OpenSM's, which ignores a manager with another
		MasterTimeout:   defaultMasterTimeout,
		MKeyLease:       time.Minute,
		SubnetPrefix:    fabric.DefaultSubnetPrefix,
		MaxVLs:          15,
		Timers:          fabric.DefaultTimers(),
		MADTimeout:      wire.DefaultTiming.Timeout,
		MADRetries:      uint8(wire.DefaultTiming.Retries),
		Routing:         routing.Auto,
		PollInterval:    10 * time.Second,
		AuditInterval:   10 * time.Minute,
		CounterInterval: time.Minute,
		ErrorThresholds: fabric.DefaultErrorThresholds(),
	}
}

// Validate names the first setting that is out of range, as its flag does.
func (s Settings) Validate() error {
	const shortestInterval = 10 * time.Millisecond
	switch {
	case s.Priority > 15:
		return fmt.Errorf("priority is %d: want 0 to 15", s.Priority)
	case s.MasterTimeout != 0 && (s.MasterTimeout < 2*time.Second || s.MasterTimeout > time.Hour):
		return fmt.Errorf("master-timeout is %v: want 2s to 1h", s.MasterTimeout)
	case s.MADTimeout != 0 && (s.MADTimeout < shortestInterval || s.MADTimeout > wire.MaxPatience/2):
		return fmt.Errorf("mad-timeout is %v: want %v to %v", s.MADTimeout, shortestInterval, wire.MaxPatience/2)
	case s.MADRetries > 15:
		return fmt.Errorf("mad-retries is %d: want 0 to 15", s.MADRetries)
	case s.MKeyProtection > 3:
		return fmt.Errorf("m-key-protection is %d: want 0 to 3", s.MKeyProtection)
	case s.MKeyProtection != 0 && s.MKey == 0:
		return errors.New("m-key-protection protects nothing without an m-key")
	case s.MKeyLease < 0 || s.MKeyLease > math.MaxUint16*time.Second || s.MKeyLease%time.Second != 0:
		return fmt.Errorf("m-key-lease is %v: want whole seconds, up to %d", s.MKeyLease, math.MaxUint16)
	case s.MaxRateCode != 0 && fabric.RateOfCode(s.MaxRateCode) == 0:
		return fmt.Errorf("max-rate-code is %d: want 0, or 2 to 24, such as 16 for 100 Gb/s", s.MaxRateCode)
	case s.SubnetPrefix == 0:
		return errors.New("subnet-prefix is zero")
	case s.LMC > lids.MaxLMC:
		return fmt.Errorf("lmc is %d: want 0 to %d", s.LMC, lids.MaxLMC)
	case !slices.Contains([]uint8{1, 2, 4, 8, 15}, s.MaxVLs):
		return fmt.Errorf("max-vls is %d: want 1, 2, 4, 8 or 15", s.MaxVLs)
	case s.Routing == routing.File && len(s.RoutingFile) == 0:
		return errors.New("the file routing engine needs a routing-file")
	case s.PollInterval < shortestInterval:
		return fmt.Errorf("poll-interval is %v: want at least %v", s.PollInterval, shortestInterval)
	case s.AuditInterval < shortestInterval:
		return fmt.Errorf("audit-interval is %v: want at least %v", s.AuditInterval, shortestInterval)
	case s.CounterInterval != 0 && s.CounterInterval < shortestInterval:
		return fmt.Errorf("counter-interval is %v: want 0, or at least %v", s.CounterInterval, shortestInterval)
	}
	if _, err := routing.ParseEngine(string(s.Routing)); err != nil {
		return err
	}
	return cmp.Or(s.Timers.Validate(), s.Congestion.Validate(), checkPartitions(s.Partitions, s.QoS), s.QoS.Validate(s.QoSPolicy.SLs()...))
}

// RoutingOptions returns the options with which the engine routes from nothing.
func (s Settings) RoutingOptions() routing.Options {
	return routing.Options{Engine: s.Routing, Roots: s.Roots, File: s.RoutingFile}
}

func (s Settings) forPlanning() *plan.Settings {
	return &plan.Settings{
		SubnetPrefix: s.SubnetPrefix, LMC: s.LMC, MaxVLs: s.MaxVLs, QoS: s.QoS, KeepLinkLimits: s.KeepLinkLimits, ResetLinks: s.ResetLinks,
		MKey: s.MKey, MKeyProtection: s.MKeyProtection, MKeyLease: uint16(s.MKeyLease / time.Second),
		LinkSpeeds: setOf[wire.Speeds](s.LinkSpeeds), LinkWidths: setOf[wire.Widths](s.LinkWidths), Timers: s.Timers, Congestion: s.Congestion,
		Routing: s.RoutingOptions(), Classes: s.Classes, AllowCreditLoops: s.AllowCreditLoops,
	}
}

func setOf[Set ~uint16, Member ~uint8](members []Member) (set Set) {
	for _, m := range members {
		set |= 1 << m
	}
	return set
}

func (s Settings) timing() wire.Timing {
	if s.MADTimeout == 0 {
		return wire.DefaultTiming
	}
	return wire.Timing{Timeout: s.MADTimeout, Retries: int(s.MADRetries)}
}

// pathPolicy returns nil if the settings add nothing to paths.
func (s Settings) pathPolicy() *fabric.PathPolicy {
	policy := fabric.PathPolicy{QoS: s.QoSPolicy, MaxRateCode: s.MaxRateCode}
	if timeout := s.Timers.OrDefault().SubnetTimeout; timeout != fabric.PacketLifetime {
		policy.Lifetime, policy.HasLifetime = timeout, true
	}
	if policy == (fabric.PathPolicy{}) {
		return nil
	}
	return &policy
}
