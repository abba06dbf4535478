package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// Demo is the shape of the demonstration fabric: a two-level fat tree with 36 hosts.
const Demo = "leafspine:6,3,6,2"

// The limits of a shape. Both are well past what one subnet can address.
const (
	maxShapeNodes = 100_000
	maxShapeLinks = 1_000_000
)

// A shape's builder takes the numbers that its parameters name, in that order.
type shape struct {
	parameters string
	// size counts in floating point, where no product overflows.
	size  func(n []float64) size
	build func(b *builder, n []int)
}

// A size bounds a shape before it is built.
type size struct{ switches, hosts, isls, radix float64 }

func shapeNamed(name string) (_ shape, ok bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "fattree":
		return shape{"RADIX", func(n []float64) size {
			hosts := n[0] * n[0] * n[0] / 4
			return size{n[0] * n[0] * 5 / 4, hosts, 2 * hosts, n[0]}
		}, (*builder).fatTree}, true
	case "leafspine":
		return shape{"LEAVES,SPINES,HOSTS,PARALLEL", func(n []float64) size {
			return size{n[0] + n[1], n[0] * n[2], n[0] * n[1] * n[3], max(n[2]+n[1]*n[3], n[0]*n[3])}
		}, (*builder).leafSpine}, true
	case "torus":
		return shape{"X,Y,Z,HOSTS", func(n []float64) size {
			rings := min(n[0]-1, 1) + min(n[1]-1, 1) + min(n[2]-1, 1)
			return regular(n[0]*n[1]*n[2], 2*rings, n[3])
		}, (*builder).torus}, true
	case "dragonfly":
		return shape{"SWITCHES,GLOBAL,HOSTS", func(n []float64) size {
			return regular(n[0]*(n[0]*n[1]+1), n[0]-1+n[1], n[2])
		}, (*builder).dragonfly}, true
	case "dragonflyplus":
		return shape{"GROUPS,LEAVES,HOSTS", func(n []float64) size {
			leaves := n[0] * n[1]
			return size{2 * leaves, leaves * n[2], leaves*n[1] + leaves*(n[0]-1)/2, n[1] + max(n[2], n[0]-1)}
		}, (*builder).dragonflyPlus}, true
	case "directors":
		return shape{"CHASSIS,CARDS,LEAVES,HOSTS,CARDS_PER_LEAF", directorsSize, (*builder).directors}, true
	case "random":
		return shape{"SWITCHES,RINGS,HOSTS", func(n []float64) size {
			return regular(n[0], 2*n[1], n[2])
		}, (*builder).randomRings}, true
	}
	return shape{}, false
}

// regular sizes a fabric whose switches all have as many ISLs, and as many hosts.
func regular(switches, isls, hosts float64) size {
	return size{switches, switches * hosts, switches * isls / 2, isls + hosts}
}

func directorsSize(n []float64) size {
	chassis, cards, leaves, hosts, bundles := n[0], n[1], n[2], n[3], n[4]
	spines, parallel := max(1, math.Floor(leaves*hosts/(chassis*cards))), max(1, math.Floor(hosts/bundles))
	onFullestCard := math.Ceil(leaves * math.Ceil(bundles/chassis) / cards)
	return size{
		switches: leaves + chassis*(cards+spines), hosts: leaves * hosts, isls: chassis*cards*spines + leaves*bundles*parallel,
		radix: max(hosts+bundles*parallel, spines+onFullestCard*parallel, cards),
	}
}

// IsShape reports whether spec is meant for Shape, and is not a file's name.
func IsShape(spec string) bool {
	name, _, found := strings.Cut(spec, ":")
	_, known := shapeNamed(name)
	return found && known
}

// Shape generates a fabric: fattree:RADIX, leafspine:LEAVES,SPINES,HOSTS,PARALLEL,
// torus:X,Y,Z,HOSTS, dragonfly:SWITCHES,GLOBAL,HOSTS, dragonflyplus:GROUPS,LEAVES,HOSTS,
// directors:CHASSIS,CARDS,LEAVES,HOSTS,CARDS_PER_LEAF or random:SWITCHES,RINGS,HOSTS.
// One spec always gives the same topology. It has no LIDs, and is seen from its first host.
func Shape(spec string) (*fabric.Topology, error) {
	name, list, _ := strings.Cut(spec, ":")
	s, known := shapeNamed(name)
	if !known {
		return nil, fmt.Errorf("unknown shape %.40q: choose fattree, leafspine, directors, torus, dragonfly, dragonflyplus or random", name)
	}
	numbers, err := s.parse(list)
	if err == nil && s.parameters == "RADIX" && numbers[0]%2 != 0 {
		err = fmt.Errorf("the radix must be even, not %d", numbers[0])
	}
	if err != nil {
		return nil, fmt.Errorf("shape %.60q: %w", spec, err)
	}
	b := &builder{random: rand.New(rand.NewPCG(1, 0))}
	s.build(b, numbers)
	return b.topology()
}

func (s shape) parse(list string) ([]int, error) {
	names := strings.Split(s.parameters, ",")
	if strings.Count(list, ",") != len(names)-1 {
		return nil, fmt.Errorf("want %s after the colon", s.parameters)
	}
	var numbers []int
	var floats []float64
	for i, field := range strings.Split(list, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || n < 1 || n > maxShapeNodes {
			return nil, fmt.Errorf("%s must be a number from 1 to %d, not %.20q", names[i], maxShapeNodes, field)
		}
		numbers, floats = append(numbers, n), append(floats, float64(n))
	}
	return numbers, s.size(floats).check()
}

func (s size) check() error {
	switch nodes, links := s.switches+s.hosts, s.isls+s.hosts; {
	case s.radix > fabric.MaxPorts:
		return fmt.Errorf("a switch would have %.0f ports, and the limit is %d", s.radix, fabric.MaxPorts)
	case nodes > maxShapeNodes:
		return fmt.Errorf("it has %.0f nodes, and the limit is %d", nodes, maxShapeNodes)
	case links > maxShapeLinks:
		return fmt.Errorf("it has %.0f cables, and the limit is %d", links, maxShapeLinks)
	}
	return nil
}
