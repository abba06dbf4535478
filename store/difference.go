package store

import (
	"crypto/subtle"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// A snapshot is stored as its difference from the one before, and a checkpoint
// as its difference from nothing. A difference is a gob stream: a header, the
// nodes that changed, and a tableChange for each table that did. Gob matches
// fields by name, so the names here and in fabric.Node are part of the format.
type header struct {
	Generation   uint64
	Time         time.Time
	Cause        string
	SubnetPrefix uint64
	Origin       fabric.PortID
	Engine       routing.Engine
	Reason       string
	Problems     []fabric.Problem
	Outcome      fabric.Outcome
	Losses       lossEdit
	Policy       *fabric.PathPolicy // nil with SamePolicy
	SamePolicy   bool
	// At most one of these three is set.
	Intent     *fabric.Intent
	IntentEdit *intentEdit
	SameIntent bool

	GoneNodes, GoneTables       []fabric.GUID
	ChangedNodes, ChangedTables int
}

type tableChange struct {
	Switch fabric.GUID
	Top    fabric.LID
	Blocks []int
	// Flips holds each block XOR its old self. A repair moves few entries of a
	// block, and the zeros compress to almost nothing.
	Flips []byte
}

func sortedKeys[V any](m map[fabric.GUID]V) []fabric.GUID { return slices.Sorted(maps.Keys(m)) }

// writeDifference encodes s one table at a time, and returns how many blocks
// differ. Old is nil for a checkpoint.
func writeDifference(w io.Writer, old, s *fabric.Snapshot) (blocks int, _ error) {
	if old == nil {
		old = &fabric.Snapshot{Topology: new(fabric.Topology)}
	}
	nodes, goneNodes := compareNodes(old.Topology, s.Topology)
	tables, goneTables := compareTables(old.Tables, s.Tables)
	out := gob.NewEncoder(w)
	h := header{
		Generation: s.Generation, Time: s.Time, Cause: s.Cause, SubnetPrefix: s.SubnetPrefix,
		Origin: s.Topology.Origin(), Engine: s.Routing.Engine, Reason: s.Routing.Reason, Problems: s.Problems, Outcome: s.Outcome,
		Losses:    compareLosses(old.Losses, s.Losses),
		GoneNodes: goneNodes, GoneTables: goneTables, ChangedNodes: len(nodes), ChangedTables: len(tables),
	}
	h.SamePolicy = s.Policy == old.Policy
	if !h.SamePolicy {
		h.Policy = s.Policy
	}
	switch {
	case s.Intent == old.Intent:
		h.SameIntent = true
	case s.Intent == nil || old.Intent == nil:
		h.Intent = s.Intent
	default:
		h.IntentEdit = compareIntents(old.Intent, s.Intent)
	}
	if err := out.Encode(h); err != nil {
		return 0, err
	}
	for _, n := range nodes {
		if err := out.Encode(n); err != nil {
			return 0, err
		}
	}
	var change tableChange
	for _, guid := range tables {
		change.set(guid, old.Tables[guid], s.Tables[guid])
		blocks += len(change.Blocks)
		if err := out.Encode(&change); err != nil {
			return 0, err
		}
	}
	return blocks, nil
}

func compareNodes(old, t *fabric.Topology) (changed []*fabric.Node, gone []fabric.GUID) {
	if old == t {
		return nil, nil
	}
	for _, n := range t.Nodes() {
		if was := old.Node(n.GUID); was == nil || !was.Equal(n) {
			changed = append(changed, n)
		}
	}
	for _, n := range old.Nodes() {
		if t.Node(n.GUID) == nil {
			gone = append(gone, n.GUID)
		}
	}
	return changed, gone
}

func compareTables(old, tables routing.Tables) (changed, gone []fabric.GUID) {
	for guid, table := range tables {
		if was, ok := old[guid]; !ok || was != table {
			changed = append(changed, guid)
		}
	}
	for guid := range old {
		if _, ok := tables[guid]; !ok {
			gone = append(gone, guid)
		}
	}
	slices.Sort(changed)
	return changed, gone
}

// set reuses the change's buffers.
func (c *tableChange) set(guid fabric.GUID, old, table *routing.Table) {
	*c = tableChange{Switch: guid, Top: table.Top(), Blocks: c.Blocks[:0], Flips: c.Flips[:0]}
	for index := range table.ChangedBlocks(old) {
		was, is := old.Block(index), table.Block(index)
		subtle.XORBytes(is[:], is[:], was[:])
		c.Blocks, c.Flips = append(c.Blocks, index), append(c.Flips, is[:]...)
	}
}

func (c *tableChange) apply(old *routing.Table) (*routing.Table, error) {
	if len(c.Flips) != len(c.Blocks)*routing.BlockSize || slices.ContainsFunc(c.Blocks, func(i int) bool { return i < 0 }) {
		return nil, fmt.Errorf("the table of %v is malformed", c.Switch)
	}
	editor := old.Edit()
	editor.SetTop(c.Top)
	for i, index := range c.Blocks {
		block := old.Block(index)
		subtle.XORBytes(block[:], block[:], c.Flips[i*routing.BlockSize:][:routing.BlockSize])
		editor.SetBlock(index, block)
	}
	return editor.Table(), nil
}

// A replay rebuilds a snapshot from a checkpoint and the differences after it.
type replay struct {
	last   header
	nodes  map[fabric.GUID]*fabric.Node
	tables routing.Tables
	losses fabric.Losses
}

func newReplay() *replay {
	return &replay{nodes: map[fabric.GUID]*fabric.Node{}, tables: routing.Tables{}}
}

func (r *replay) readDifference(from io.Reader) (err error) {
	in := gob.NewDecoder(from)
	intent, policy := r.last.Intent, r.last.Policy
	r.last = header{}
	if err := in.Decode(&r.last); err != nil {
		return err
	}
	if r.last.SamePolicy {
		r.last.Policy = policy
	}
	if r.last.SameIntent {
		r.last.Intent = intent
	}
	if r.last.IntentEdit != nil {
		r.last.Intent, err = r.last.IntentEdit.apply(intent)
		if err != nil {
			return err
		}
	}
	r.losses = r.last.Losses.apply(r.losses)
	for _, guid := range r.last.GoneNodes {
		delete(r.nodes, guid)
	}
	for _, guid := range r.last.GoneTables {
		delete(r.tables, guid)
	}
	for range r.last.ChangedNodes {
		n := new(fabric.Node)
		if err := in.Decode(n); err != nil {
			return err
		}
		r.nodes[n.GUID] = n
	}
	var change tableChange
	for range r.last.ChangedTables {
		change = tableChange{Blocks: change.Blocks[:0], Flips: change.Flips[:0]}
		if err := in.Decode(&change); err != nil {
			return err
		}
		table, err := change.apply(r.tables[change.Switch])
		if err != nil {
			return err
		}
		r.tables[change.Switch] = table
	}
	return nil
}

func (r *replay) snapshot() (*fabric.Snapshot, error) {
	h := r.last
	topology, err := fabric.NewTopology(h.Origin, slices.Collect(maps.Values(r.nodes)))
	if err != nil {
		return nil, err
	}
	return &fabric.Snapshot{
		Generation: h.Generation, Time: h.Time, Cause: h.Cause, SubnetPrefix: h.SubnetPrefix, Topology: topology,
		Tables: r.tables, Routing: fabric.Routing{Engine: h.Engine, Reason: h.Reason}, Problems: h.Problems, Outcome: h.Outcome, Intent: h.Intent,
		Losses: r.losses, Policy: h.Policy,
	}, nil
}
