package browser

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// apart is true if no two switches overlap, and all are in sight.
const apart = `((map, boxes) => boxes.length && boxes.every((a, i) =>
	a.left >= map.left && a.right <= map.right && a.top >= map.top && a.bottom <= map.bottom &&
	boxes.slice(0, i).every(b => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top)))(
	document.querySelector("#map").getBoundingClientRect(), [...document.querySelectorAll("#map .switch")].map(e => e.getBoundingClientRect()))`

func TestShapes(t *testing.T) {
	for _, c := range []struct {
		shape           string
		switches, areas int
		caption         string
	}{
		{"fattree:6", 45, 6, "Cores"},
		{"leafspine:60,8,4,1", 68, 2, "Spines · 8"},
		{"torus:4,4,4,2", 64, 4, ""},
		{"dragonfly:4,2,2", 36, 9, ""},
		{"random:30,2,2", 30, 0, ""},
	} {
		t.Run(c.shape, func(t *testing.T) {
			p := simulate(t, "sim:"+c.shape)
			p.photograph(strings.ReplaceAll(c.shape, ":", "-"))
			p.count("#map .switch", c.switches)
			p.count("#map .area", c.areas)
			p.see("#map", c.caption)
			p.await(apart)
		})
	}
}

func TestDraggingTheMapChoosesNothing(t *testing.T) {
	p := simulate(t, "sim")
	p.enter("#map", "+")
	from := p.centre("#map .switch", "spine0001")
	to := point{from.X + 60, from.Y}
	p.mouse(from, drag, down)
	p.mouse(to, drag, up)
	if at := p.centre("#map .switch", "spine0001"); math.Abs(at.X-to.X) > 2 {
		t.Errorf("a switch that was dragged from %v to %v is at %v", from, to, at)
	}
	p.see("#node h3", "This manager")
	p.mouse(to, down, up)
	p.see("#node h3", "spine0001")
}

func TestASiteOfYourOwn(t *testing.T) {
	file := os.Getenv("TEST_CONSOLE_TOPOLOGY")
	if file == "" {
		t.Skip("set TEST_CONSOLE_TOPOLOGY to a topology file")
	}
	p := simulate(t, "sim:"+file)
	p.photograph(filepath.Base(file))
	p.count("#map .switch", p.heddle.AwaitUp(t).Summary.Switches)
	p.await(apart)
}

func TestALargeTreeIsDrawnInPodsAndRefreshedInPart(t *testing.T) {
	p := simulate(t, "sim:fattree:36")
	p.count("#map .switch", 1620)
	p.see("#map .caption", "Pod 36")
	p.count("#map .bundle", 2*36)
	p.await(apart)
	p.awaitPoll() // which may list the switches again, if the first sweep ended while it was reading them
	lists := p.asked("/v1/nodes?")

	p.heddle.Run(t, "sim", "unplug", "leaf0400/20")
	p.see("#map .callout.bad", "leaf0400")
	p.heddle.Run(t, "sim", "unplug", "spine0100/30")
	p.count("#map .cable.bad", 2)
	p.heddle.Run(t, "drain", "spine0290", "--reason", "new firmware", "--no-wait")
	p.see("#map .callout", "spine0290 (drained)")
	p.find("node11000")
	p.press("#node button", "Trace to here")
	p.enter("#trace-source", "node03400\r")
	p.see("#trace-result", "Reachable over 6 cables")
	p.count("#map .cable.chosen", 6)
	p.photograph("large")
	if now, switches := p.asked("/v1/nodes?"), p.asked("type=NODE_TYPE_SWITCH"); now != lists || now != switches {
		t.Errorf("%d pages of nodes were fetched, %d of them at first and %d of switches alone", now, lists, switches)
	}
}
