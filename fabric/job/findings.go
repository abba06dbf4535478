package job

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/heddle-sm/heddle/fabric"
)

// A Finding is one thing that may have slowed the job.
type Finding struct {
	Kind     Kind
	Severity fabric.Severity // Info for what is worth knowing, and no fault
	// Port and Peer are the ends of the link that it is about, if there is one.
	Port, Peer         fabric.PortID
	PortName, PeerName string
	When               fabric.Span
	Message, Advice    string // printable

	weight float64 // ranks those of one kind
}

// A Kind is a stable name that programs can match on.
type Kind string

// The kinds of finding.
const (
	NoRoute    Kind = "no_route"
	LinkLost   Kind = "link_lost"
	Errors     Kind = "errors"
	SlowLink   Kind = "slow_link"
	Congestion Kind = "congestion"
	Discards   Kind = "discards"
	SharedLink Kind = "shared_link"
	HostsApart Kind = "hosts_apart"
	Rerouted   Kind = "rerouted"
)

// A cure is what to do about one kind.
type cure struct {
	kind   Kind
	advice string
}

// kinds are in the order of the harm that they do.
var kinds = []cure{
	{NoRoute, "See why with `heddle trace --at`."},
	{LinkLost, "Check the cable, and the power at both ends."},
	{Errors, "Drain the link, then clean or replace its cable."},
	{SlowLink, "Reseat or replace the cable, and check the ports' enabled speeds."},
	{Congestion, "See who else uses the link with `heddle crossings`. If it leads to a host, that host is slow to take its data."},
	{Discards, "Look for a stalled or rebooting node behind the port."},
	{SharedLink, "Place the job on fewer leaves, or try `heddle reroute --dry-run`."},
	{HostsApart, "Give the scheduler the topology, from `heddle export slurm`."},
	{Rerouted, "See why with `heddle events`."},
}

func (k Kind) rank() int { return slices.IndexFunc(kinds, func(c cure) bool { return c.kind == k }) }

// The thresholds.
const (
	// A port is congested if it waited for this share of the whole span, or of one interval between readings.
	congestedMean, congestedPeak = 0.05, 0.20
	// A link is shared if, in an exchange of all with all, it carries this many times what a host's link does.
	sharedInfo, sharedWarning = 1.25, 2
	// A host sits apart if its routes are this many links longer than the median host's.
	apartLinks = 1
	// A port's rating of its link speaks for a job that ended no longer than this before it was read.
	ratingReach = 10 * time.Minute

	shownNames = 4
)

type findingKey struct {
	kind Kind
	port fabric.PortID
}

// note keeps the gravest finding of a kind on each link, which may be nil, and of equals the first.
func (j *Job) note(l *link, f Finding, format string, args ...any) {
	if l != nil {
		f.Port, f.Peer, f.PortName, f.PeerName = l.a, l.b, l.aName, l.bName
	}
	f.Message, f.Advice = fabric.Printable(fmt.Sprintf(format, args...)), kinds[f.Kind.rank()].advice
	key := findingKey{f.Kind, f.Port}
	if f.Kind == SharedLink {
		key.port = fabric.PortID{} // it speaks for all such links
	}
	if earlier := j.findings[key]; earlier != nil && f.weight <= earlier.weight {
		return
	}
	j.findings[key] = &f
}

func (j *Job) from(since time.Time) fabric.Span { return fabric.Span{From: since, To: j.span.To} }

func (j *Job) noteLostLink(s *fabric.Snapshot, l *link) {
	when := fabric.Span{From: s.Time, To: s.Time}
	for lost := range s.Losses.Links() {
		if lost.A == l.a || lost.A == l.b {
			when = lost.Lost
		}
	}
	j.note(l, Finding{Kind: LinkLost, Severity: fabric.Warning, When: when}, "%v was lost %v", l, when)
}

func (j *Job) noteLostHost(s *fabric.Snapshot, adapters []*fabric.Node) {
	for _, n := range adapters {
		for e := range n.Endpoints() {
			l := &link{a: e.Port().Peer, b: e.ID(), aName: s.PortName(e.Port().Peer), bName: s.PortName(e.ID())}
			when := s.Losses.Node(n.GUID).Lost
			j.note(l, Finding{Kind: LinkLost, Severity: fabric.Critical, When: when, weight: 1}, "%s was out of the fabric: %v was lost %v", n.Name(), l, when)
		}
	}
}

// findProblems takes over what the manager knew to be wrong with the links in use.
func (j *Job) findProblems(since time.Time) {
	for _, p := range j.last.Problems {
		l := j.links[p.Port]
		if l == nil || j.routes.load[l.a]+j.routes.load[l.b] == 0 && p.Kind != fabric.FlappingCable {
			continue
		}
		switch p.Kind {
		case fabric.DegradedCable:
			j.note(l, Finding{Kind: SlowLink, Severity: fabric.Warning, When: j.from(since), weight: 1}, "%s", p.Message)
		case fabric.FlappingCable:
			j.note(l, Finding{Kind: LinkLost, Severity: fabric.Warning, When: j.from(since), weight: 0.5}, "%s", p.Message)
		case fabric.LoopTestFailed:
			j.note(l, Finding{Kind: Errors, Severity: fabric.Warning, When: j.from(since)}, "%s", p.Message)
		}
	}
}

func (j *Job) findBrokenRoutes(since time.Time) {
	var names []string
	broken := 0
	for i, d := range j.routes.deliveries {
		if missing := len(j.routes.ends) - 1 - d.arrived; missing > 0 {
			broken, names = broken+missing, append(names, j.routes.ends[i].String())
		}
	}
	if broken > 0 {
		f := Finding{Kind: NoRoute, Severity: fabric.Critical, When: j.from(since), weight: float64(broken)}
		j.note(nil, f, "%d routes did not arrive in generation %d, to %s", broken, j.last.Generation, fabric.List(names, shownNames))
	}
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// hostRate returns the rate of a usual host's link.
func (r *routes) hostRate() float64 {
	rates := make([]float64, len(r.ends))
	for i, e := range r.ends {
		rates[i] = e.Port().Rate()
	}
	return median(rates)
}

// findSlowHosts compares each adapter with those of its name, since a host's storage adapter may rightly be slower than the rest.
func (j *Job) findSlowHosts(since time.Time) {
	rates := map[string][]float64{}
	for _, e := range j.routes.ends {
		rates[e.Node.AdapterName()] = append(rates[e.Node.AdapterName()], e.Port().Rate())
	}
	usual := map[string]float64{}
	for adapter, all := range rates {
		usual[adapter] = median(all)
	}
	for _, e := range j.routes.ends {
		if l, rate := j.links[e.ID()], e.Port().Rate(); rate < usual[e.Node.AdapterName()] {
			j.note(l, Finding{Kind: SlowLink, Severity: fabric.Warning, When: j.from(since)},
				"%v ran at %g Gb/s, and the other hosts' at %g", l, rate, usual[e.Node.AdapterName()])
		}
	}
}

func (j *Job) findSharedLinks(since time.Time) {
	hostRate, hostLoad := j.routes.hostRate(), float64(len(j.routes.ends)-1)
	var worst fabric.PortID
	most, shared := 0.0, map[*link]bool{}
	for port, load := range j.routes.load {
		l := j.links[port]
		ratio := float64(load) / hostLoad * cmp.Or(hostRate, 1) / cmp.Or(j.last.Topology.Port(port).Rate(), hostRate, 1)
		if hostLoad == 0 || ratio < sharedInfo || j.adapters[l.b] {
			continue
		}
		shared[l] = true
		if ratio > most || ratio == most && port.Less(worst) {
			worst, most = port, ratio
		}
	}
	if len(shared) == 0 {
		return
	}
	f := Finding{Kind: SharedLink, Severity: fabric.Info, When: j.from(since), weight: most}
	if most >= sharedWarning {
		f.Severity = fabric.Warning
	}
	j.note(j.links[worst], f, "%v carried %d of the job's routes, which loads it %.1f times as much as a host's link when all send to all; %s at least %g times",
		j.links[worst], j.routes.load[worst], most, english.Plural(len(shared), "link is loaded", "links are loaded"), sharedInfo)
}

func (j *Job) findDistantHosts(since time.Time) {
	var distances []float64
	for _, d := range j.routes.deliveries {
		distances = append(distances, float64(d.links)/float64(max(d.arrived, 1)))
	}
	usual, furthest, apart := median(distances), 0.0, map[string]bool{}
	for i, distance := range distances {
		if distance >= usual+apartLinks {
			furthest, apart[cmp.Or(j.routes.ends[i].Node.Host(), j.routes.ends[i].Node.Name())] = max(furthest, distance), true
		}
	}
	if len(apart) > 0 {
		j.note(nil, Finding{Kind: HostsApart, Severity: fabric.Info, When: j.from(since)}, "%s apart from the rest, up to %.1f links from them where the median is %.1f: %s",
			english.Plural(len(apart), "host sits", "hosts sit"), furthest, usual, fabric.List(slices.Collect(maps.Keys(apart)), shownNames))
	}
}

func (j *Job) findReroutes() {
	if n := len(j.reroutes); n > 0 {
		when := fabric.Span{From: j.reroutes[0], To: j.reroutes[n-1]}
		j.note(nil, Finding{Kind: Rerouted, Severity: fabric.Info, When: when}, "routes among the hosts moved %s, %v", english.Plural(n, "time", "times"), when)
	}
}

// findErrors looks at both ends of a link, and counts only what may have happened while the job's routes were on it.
func (j *Job) findErrors(l *link, ends ...*fabric.CounterSample) {
	for kind, counted := range map[Kind]func(fabric.Counter) bool{
		Errors:   fabric.Counter.BlamesCable,
		Discards: func(c fabric.Counter) bool { return c == fabric.XmitDiscards },
	} {
		f := Finding{Kind: kind, Severity: fabric.Warning}
		var clauses []string
		for _, s := range ends {
			if s.Errors == nil || !s.Errors.Overlaps(l.used) {
				continue
			}
			for c, n := range s.Errors.Counts {
				if n > 0 && counted(fabric.Counter(c)) {
					clauses = append(clauses, fmt.Sprintf("%v rose by %d at %s", fabric.Counter(c), n, l.nameOf(s.Port)))
					f.weight, f.When = f.weight+float64(n), s.Errors.Span
				}
			}
		}
		if len(clauses) > 0 {
			j.note(l, f, "%v had %s %v: %s", l, kind, f.When, strings.Join(clauses, ", "))
		}
	}
}

// findPoorQuality names a link that replays what is damaged, and so slows a job with no rise in any error counter.
func (j *Job) findPoorQuality(l *link, c *fabric.PortCounters) {
	if !c.Health.IsPoor() {
		return
	}
	f := Finding{Kind: Errors, Severity: fabric.Warning, When: fabric.Span{From: c.Read, To: c.Read}}
	if j.isRatedTooLate(c) {
		f.Severity = fabric.Info
	}
	j.note(l, f, "%v was poor %v: %s rated its quality %d of %d", l, f.When, l.nameOf(c.Port), c.Health.Quality, fabric.BestLinkQuality)
}

func (j *Job) isRatedTooLate(c *fabric.PortCounters) bool {
	return c.Health != nil && c.Read.Sub(j.span.To) > ratingReach
}

func (j *Job) findCongestion(l *link, s *fabric.CounterSample) {
	if mean := s.WaitShare(); mean >= congestedMean || s.PeakWait >= congestedPeak {
		j.note(l, Finding{Kind: Congestion, Severity: fabric.Warning, When: s.Span, weight: mean + s.PeakWait},
			"%v was congested: %s had to wait for %g%% of the time, and for %g%% at worst", l, l.nameOf(s.Port), percent(mean), percent(max(mean, s.PeakWait)))
	}
}

func percent(share float64) float64 { return math.Round(share*1000) / 10 }
