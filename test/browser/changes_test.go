package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// prints fails the test unless a command's output has, or lacks, a text.
func (p *page) prints(want bool, text string, command ...string) {
	p.t.Helper()
	if out := p.heddle.Run(p.t, command...); strings.Contains(out, text) != want {
		p.t.Fatalf("heddle %s: want %q %t, in:\n%s", strings.Join(command, " "), text, want, out)
	}
}

func TestAFailedLinkIsDrainedAfterADryRun(t *testing.T) {
	p := simulate(t, "sim")
	p.heddle.Run(t, "sim", "unplug", "leaf0001/7")
	p.press("#problems a", "Link lost")
	p.press("#panel button", "Drain…")
	p.keys(kb.Enter) // with no reason
	p.await(`document.activeElement.name === "reason" && !document.activeElement.validity.valid`)
	p.keys("ticket 4711" + kb.Tab + kb.ArrowDown)
	p.press("#action .primary", "Dry run")
	p.see("#preview", "Nothing has been changed yet")
	p.prints(false, "ticket 4711", "drains")
	p.confirm("No host would lose another", "Drain")
	p.prints(true, "ticket 4711", "drains")
	p.see("#drains", "ticket 4711, until")
	p.see("#map .cable.drained.broken", "leaf0001/7")
	p.see("#health.good", "Fabric up")

	p.press("#drains button", "Undrain…")
	p.confirm("No host would lose another", "Undrain")
	p.see("#health", "Link lost")
	p.prints(false, "ticket 4711", "drains")
}

func TestADrainThatCutsAHostOffMustBeForced(t *testing.T) {
	p := simulate(t, "sim")
	p.expect("status of 409")
	p.find("node00020")
	p.press("#panel button", "Drain…")
	p.keys("new adapter" + kb.Enter)
	p.see("#preview", "It would be refused")
	p.see("#action .primary", "Dry run")
	p.enter("[name=force]", " ")
	p.count("#preview .verdict", 0) // which was of other settings
	p.press("#action .primary", "Dry run")
	p.see("#preview", "35 pairs of hosts could no longer talk")

	p.heddle.Run(t, "drain", "spine0002", "--reason", "new firmware")
	p.press("#action .primary", "Drain")
	p.see("#preview", "Someone has changed")
	p.prints(false, "new adapter", "drains")
	p.press("#action .primary", "Dry run")
	p.confirm("node00020", "Drain")

	p.see("#map .callout", "spine0002 (drained)")
	p.find("leaf0001")
	p.see("#ports tr:has(.drained)", "spine0002")
	p.count("#ports .drained", 2)
}

func TestRerouting(t *testing.T) {
	p := simulate(t, "sim")
	for _, port := range []string{"leaf0001/7", "leaf0002/9", "leaf0002/10"} {
		p.heddle.Run(t, "sim", "unplug", port)
	}
	p.count("#problems li", 3)
	p.tab("Routing")
	p.see("#panel", "The routes are sound")
	for query, want := range map[string]bool{"": true, "?skipFresh=true": false} {
		if got := strings.Contains(p.heddle.Text(t, "/v1/routing"+query), `"fresh"`); got != want {
			t.Errorf("/v1/routing%s has fresh: %t", query, got)
		}
	}
	p.press("#panel button", "Reroute…")
	p.confirm("Most routes on one link", "Reroute") // which it gives only if some would move
	p.press("#panel button", "Reroute…")
	p.see("#preview", "entries moved0")
}

func TestPartitions(t *testing.T) {
	p := simulate(t, "sim")
	p.tab("Partitions")
	p.press("#panel button", "New partition…")
	p.keys("32767" + kb.Enter)
	p.see("#preview", "already a partition 0x7fff")
	p.enter("[name=pkey]", "0x10"+kb.Tab+"storage"+kb.Tab+"node[00001-00002,00007]; nobody"+kb.Tab+"node00009")
	p.press("#action .primary", "Dry run")
	p.see("#preview", "nobody")
	p.prints(false, "storage", "partitions")
	p.confirm("P_Keys4", "Save")
	p.see("#partitions", "node00001, node00002, node00007")
	p.prints(true, "storage", "partitions")

	p.press(`[aria-label="Edit 0x7fff"]`, "")
	p.enter("[name=full]", kb.Backspace+kb.Tab+"all")
	p.press("#action .primary", "Dry run")
	p.see("#preview", "could no longer talk")
	p.press("#action button", "Cancel")

	p.find("node00009")
	p.see("#panel dl", "0xffff 0x0010")
	p.tab("Partitions")
	p.press(`[aria-label="Delete 0x0010"]`, "")
	p.confirm("No host would lose another", "Delete")
	p.count("#partitions li", 1)
}
