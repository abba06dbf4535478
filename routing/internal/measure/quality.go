package measure

import (
	"fmt"

	"github.com/heddle-sm/heddle/routing/internal/graph"
)

const (
	// margin is the difference between two measures that counts: 1%, less the error of sampling.
	margin = 0.008
	// sampleFlows bounds the flows that Bandwidth follows, and still leaves its
	// error well inside the margin.
	sampleFlows = 1 << 17
)

// Quality is what two routings of one network are compared by.
type Quality struct {
	Bandwidth float64 // see Report.RandomBandwidth
	Load      int     // see Report.MaxLinkLoad
}

// Beats reports whether q has clearly more bandwidth than other, or as much with clearly less load.
func (q Quality) Beats(other Quality) bool {
	if q.Bandwidth > (1+margin)*other.Bandwidth {
		return true
	}
	return q.Bandwidth >= other.Bandwidth && float64(q.Load) < (1-margin)*float64(other.Load)
}

func (q Quality) String() string {
	return fmt.Sprintf("bandwidth %.3f and load %d", q.Bandwidth, q.Load)
}

// Bandwidth is Report.RandomBandwidth for routes that have no forwarding loop. On a
// large network it tries fewer permutations.
func Bandwidth(n *graph.Network, port func(s int32, lid graph.LID) uint8) float64 {
	m := newSimulation(n, port)
	if len(m.hosts) == 0 {
		return 0
	}
	return m.randomBandwidth(min(permutations, 1+sampleFlows/len(m.hosts)))
}
