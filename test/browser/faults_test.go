package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestATraceFollowsAnUnpluggedCable(t *testing.T) {
	p := simulate(t, "sim")
	p.trace("node00001", "node00020")
	p.see("#trace-result", "Reachable over 4 links")
	p.count("#map .cable.chosen", 4)
	const exit = `document.querySelector("#hops tbody tr:nth-child(2) td:nth-child(3)")?.textContent`
	uplink := evaluate[string](p, exit)
	p.heddle.Run(t, "sim", "unplug", "leaf0000/"+uplink)
	p.await("(%s ?? %q) !== %[2]q", exit, uplink)
	p.see("#map .cable.bad.broken", "leaf0000/"+uplink)
	p.count("#map .cable.chosen", 4)

	p.enter("[name=to]", "node00001"+kb.Enter)
	p.see("#trace-result", "crosses no link")
	p.lacks("#trace-result", "0 Gb/s")
}

func TestLossesAreToldAsTheAPITellsThem(t *testing.T) {
	p := simulate(t, "sim:leafspine:3,2,2,1")
	p.heddle.Run(t, "sim", "unplug", "leaf0002/3")
	p.heddle.Run(t, "sim", "unplug", "leaf0002/4")
	p.see("#health", "Switch lost, 2 host adapters missing")
	p.see("#summary", "4 of 6 host adapters")
	p.count("#problems li", 1)
	p.see("#map .switch.lost", "leaf0002")
	p.count("#map .host.lost", 2)
	p.photograph("lost-leaf")

	p.press("#problems a", "Switch lost")
	p.press("#panel button", "Forget…")
	p.press("#action .primary", "Forget")
	p.expect("/v1/nodes/") // which is what was forgotten
	p.see("#outcome", "3 nodes")
	p.keys(kb.Enter)
	p.see("#panel", "no such node")
	p.see("#health.good", "Fabric up")
	p.count("#map .switch", 4)

	for _, host := range []string{"node00001", "node00002", "node00003"} {
		p.heddle.Run(t, "sim", "unplug", host+"/1")
	}
	p.see("#health", "Most hosts absent, 3 host adapters missing")
	p.tab("Fabric")
	p.see("#problems li.warn", "Warning")
	p.count("#problems li.plain", 3)
}

func TestTheManagersOwnLinkCanBeReplugged(t *testing.T) {
	p := simulate(t, "sim")
	p.find("leaf0000/1")
	p.press("#panel button", "Unplug")
	p.see("#health.bad", "35 host adapters missing")
	p.see("#link-state", "Out of reach")
	p.see("#problems li.bad", "Local port down")
	p.count("#map .switch.lost", 9)
	p.count("#panel .toned.bad", 0)
	p.photograph("cut-off")
	p.press("#panel button", "Replug")
	p.see("#link-state", "Active")
	p.see("#health.good", "Fabric up")
}

func TestTheSimulatorsButtonsClaimNothing(t *testing.T) {
	p := simulate(t, "sim")
	p.heddle.Run(t, "disable", "leaf0001/7", "--reason", "symbol errors")
	p.find("leaf0001/7")
	for verb, said := range map[string]string{"Replug": "asked to replug", "Mend": "asked to mend"} {
		p.press("#panel button", verb)
		p.see("#remark", said)
		p.see("#link-state", "Down")
	}
	p.find("leaf0001/1")
	p.count("#remark p", 0)
	p.press("#panel button", "Corrupt")
	p.see("#remark", "asked to corrupt")
	p.lacks("#panel", "loop test")
}

func TestACorruptedCableShowsInTheTestThePlotsTheMapAndTheJob(t *testing.T) {
	p := simulate(t, "sim", "--counter-interval", "1s")
	p.heddle.Run(t, "counters", "--top", "1")
	p.heddle.Run(t, "sim", "corrupt", "leaf0004/12")
	p.tab("Loop test")
	p.press("#loop-form button", "Start") // without consent
	p.await(`document.activeElement.name === "consent"`)
	p.startLoopTest("1e15")
	p.await(`document.activeElement.validationMessage === "A test can last 7 days at most."`)
	p.enter("[name=duration]", "3600"+kb.Enter) // and stopped once it has its verdicts, however slow the machine
	p.see("#loop-result", "35 passed")
	p.see("#loop-result", "1 failed")
	stop := p.centre("#loop-running button", "Stop")
	p.mouse(stop, down)
	p.awaitPoll() // a redraw must not swallow the click
	p.mouse(stop, up)
	p.see("#loop-result", "Stopped")
	if n := p.asked("loop-test:start"); n != 1 {
		t.Errorf("%d tests were asked for, and one could be run", n)
	}
	p.see("#map .cable.bad", "leaf0004/12")
	p.count("#map .bundle.good", 17)

	p.heddle.Run(t, "counters", "--top", "1")
	p.tab("Fabric")
	p.press(".segments a", "Errors")
	p.count("#hottest tbody tr", 1)
	p.count("#map .bundle.grade-1", 17)
	p.press("#hottest a", "leaf0004/12")
	p.see("#errors", "SymbolErrorCounter")
	p.count(".plot", 3)
	p.await(`document.querySelector(".plot .bars.first").getBBox().height > 10 && !document.querySelector(".plot .bars.second").getBBox().height`)
	p.await(`/Sent: peak (?!0 Gb)/.test(document.querySelector(".plot").textContent)`)
	p.press(".segments a", "Traffic")
	p.count("#map .host.grade-1", 36)
	p.await(`document.querySelector("#map .bundle:not(.grade-0, .grade-1)")`)
	p.press(".tabs a", "Routes across it")
	p.see("#panel section", "node[00024-00029]")

	p.tab("Job")
	p.enter("[name=hosts]", "node[00000-00035]"+kb.Enter)
	p.see("#job-result", "The fabric is suspect")
	p.see("#findings", "leaf0004/12")
	p.enter("[name=hosts]", "node[00000-00005]"+kb.Enter)
	p.see("#job-result", "The fabric is clear")

	p.find("leaf0004/12")
	p.press("#panel button", "Forget errors…")
	p.press("#action .primary", "Forget")
	p.see("#health.good", "Fabric up")
}

func TestACheckIsRunAndLeadsToWhatItFound(t *testing.T) {
	p := simulate(t, "sim")
	p.expect("/v1/checks/latest")
	p.heddle.Run(t, "sim", "slow", "leaf0001/7")
	p.see("#problems", "Degraded cable")
	p.tab("Check")
	p.see("#check-result", "None has been made yet")
	p.press("#check-form button", "Run a check")
	p.see("#check-result .verdict", "Failed")
	p.await(`location.hash.includes("check=")`)

	// The file is caught on its way to the browser's downloads.
	p.await(`HTMLAnchorElement.prototype.click = () => {}`)
	p.await(`(make => URL.createObjectURL = blob => (blob.text().then(text => window.saved = text), make(blob)))(URL.createObjectURL)`)
	for button, start := range map[string]string{"Save the report": "<html", "Save as CSV": ","} {
		p.press("#check-result button", button)
		p.await(`window.saved?.includes(%q) && saved.includes("leaf0001/7") && saved.includes("<html") === %t`, start, start == "<html")
	}
	p.press("#findings summary", "place")
	p.press("#findings a", "leaf0001/7")
	p.see("#link-state", "4x SDR, 10 Gb/s")
}
