package browser

import (
	"fmt"
	"math"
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
	p.see("#title", "Fabric")
	p.mouse(to, down, up)
	p.see("#title", "spine0001")
}

func TestADirectorsChipsAreDrawnTogetherByTier(t *testing.T) {
	for _, shape := range []string{"directors:3,9,27,9,3", "directors:3,9,54,9,3"} { // in rows, and as cards
		t.Run(shape, func(t *testing.T) {
			p := simulate(t, "sim:"+shape)
			p.see("#map .caption", "Chassis 3")
			p.await(apart)
			const box = `(text => [...document.querySelectorAll("#map .switch")].find(e => e.textContent === text).getBoundingClientRect())`
			p.await(`%[1]s("spine0000").bottom < %[1]s("card0000").top && %[1]s("card0026").bottom < %[1]s("leaf0000").top`, box)
			// The simulator numbers each chassis' chips in a run.
			const cardsIn = `[...document.querySelectorAll("#map .area")].slice(0, 3).map(e => e.getBoundingClientRect()).map(area =>
				[...document.querySelectorAll("#map .switch")].filter(e => (r => r.left > area.left && r.right < area.right && r.top > area.top && r.bottom < area.bottom)(
					e.getBoundingClientRect()) && e.textContent.startsWith("card")).map(e => Math.floor(e.textContent.slice(4) / 9)).join("")).join()`
			p.await(`%s === "000000000,111111111,222222222"`, cardsIn)

			var spine struct{ Ports []struct{ Number int } }
			p.heddle.Get(t, "/v1/nodes/spine0000", &spine)
			for _, port := range spine.Ports[1:10] {
				p.heddle.Run(t, "sim", "unplug", fmt.Sprint("spine0000/", port.Number))
			}
			p.see("#map .switch.lost", "spine0000")
			p.count("#map .area", map[bool]int{true: 3, false: 4}[strings.Contains(shape, ",27,")])
			p.await(`%[1]s("spine0000").right < %[1]s("spine0001").left && %[1]s("spine0000").top === %[1]s("spine0001").top`, box)
		})
	}
}

func TestALargeTreeIsDrawnInPodsAndNotAgainForAFault(t *testing.T) {
	p := simulate(t, "sim:fattree:16")
	p.count("#map .switch", 320)
	p.see("#map .caption", "Pod 16")
	p.count("#map .bundle", 2*16)
	p.await(apart)
	p.await(`window.first = document.querySelector("#map .switch")`)

	p.heddle.Run(t, "sim", "unplug", "leaf0100/12")
	p.see("#map .callout.bad", "leaf0100")
	p.heddle.Run(t, "drain", "spine0029", "--reason", "new firmware")
	p.see("#map .callout", "spine0029 (drained)")
	p.trace("node00340", "node01000")
	p.see("#trace-result", "Reachable over 6 links")
	p.count("#map .cable.chosen", 6)
	p.await("first.isConnected")
	if lists := p.asked("/v1/nodes?") + p.asked("/v1/links"); lists > 0 {
		t.Errorf("%d pages of nodes or links were fetched", lists)
	}
}
