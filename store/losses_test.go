package store

import (
	"errors"
	"os"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

// lossSnapshots are what testdata/format2-losses was given. The second is stored as an edit,
// in which one loss ends, one begins and one stays.
func lossSnapshots() []*fabric.Snapshot {
	leaf := &fabric.ExpectedNode{GUID: 0x10, Type: 2, Description: "leaf", Ports: []fabric.ExpectedPort{{GUID: 0x11}, {
		Peer: fabric.PortID{Node: 0x30, Number: 1}, Lost: fabric.Span{From: minute(1), To: minute(2)}, Failure: "errors", FailedAt: minute(3),
	}}}
	host := func(guid fabric.GUID) *fabric.ExpectedNode {
		return &fabric.ExpectedNode{GUID: guid, Type: 1, Lost: fabric.Span{From: minute(4), To: minute(5)}, OutOfReach: true, Ports: make([]fabric.ExpectedPort, 2)}
	}
	first := small()
	first.Losses = fabric.Losses{leaf, host(0x30)}
	first.Problems = []fabric.Problem{{Kind: "link_lost", Port: fabric.PortID{Node: 0x10, Number: 1}, Peer: leaf.Ports[1].Peer, After: minute(1), Since: minute(2)}}
	first.Outcome = fabric.Outcome{{Item: fabric.Item{Port: fabric.PortID{Node: 0x10, Number: 2}, Kind: "p_keys"}, State: 2, Status: 0x1c, Reason: "refused"}}
	second := following(first)
	second.Losses, second.Intent = fabric.Losses{leaf, host(0x40)}, &fabric.Intent{Revision: 9, Confirmed: 8}
	return []*fabric.Snapshot{first, second}
}

func TestStoredLossesAndRecordsAreStillRead(t *testing.T) {
	const fixture = "testdata/format2-losses"
	records, snapshots := map[string][]byte{"expected/head": {1}, "expected/part/07": {2, 3}}, lossSnapshots()
	if _, err := os.Stat(fixture); *writeFixture && err != nil {
		state, history := must(OpenState(fixture)), must(OpenHistory(fixture, forever))
		history.Record(snapshots[0])
		history.Record(snapshots[1])
		requireValue(t, "writing", errors.Join(
			state.SaveRecords(t.Context(), records), state.SaveRecords(t.Context(), map[string][]byte{"hold": {4}}),
			state.SaveIntent(t.Context(), snapshots[1].Intent), state.Close(), history.Close(),
		), nil)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	state, history := must(OpenState(dir)), must(OpenHistory(dir, forever))
	defer state.Close()
	defer history.Close()
	requireValue(t, "records", must(state.Records(t.Context(), "expected/")), records)
	requireValue(t, "Intent", state.Intent(), snapshots[1].Intent)
	for _, want := range snapshots {
		got := must(history.Snapshot(t.Context(), want.Generation))
		requireValue(t, "snapshot", []any{got.Losses, got.Problems, got.Outcome, got.Intent}, []any{want.Losses, want.Problems, want.Outcome, want.Intent})
	}

	requireValue(t, "removing", state.SaveRecords(t.Context(), map[string][]byte{"expected/head": nil, "expected/part/07": nil}), nil)
	requireValue(t, "what is left", must(state.Records(t.Context(), "")), map[string][]byte{"hold": {4}})
}
