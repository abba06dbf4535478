package server

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/routing"
)

// An Intender is the engine, as the services that change the Intent see it.
type Intender interface {
	Intent() *fabric.Intent
	Apply(context.Context, ...engine.Change) (revision uint64, _ error)
	AwaitRevision(ctx context.Context, revision uint64) error
	Preview(routing.Engine, ...engine.Change) (engine.Preview, error)
}

// A turn lets calls that take seconds of CPU run one at a time, so that they leave the sweep a core.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

// take waits for the turn. Unless it fails, the caller must give it back.
func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) giveBack() { <-t }

// A changer makes or previews the change of one request.
type changer struct {
	source
	intender Intender
	turn     turn
}

// maxMissing is how many of the items that are not in force a reply lists.
const maxMissing = 100

type changeRequest interface {
	proto.Message
	GetDryRun() bool
	GetNoWait() bool
}

// precondition returns the request's if_revision, if it has one.
func precondition(r changeRequest) []engine.Change {
	m := r.ProtoReflect()
	if field := m.Descriptor().Fields().ByName("if_revision"); field != nil && m.Has(field) {
		return []engine.Change{engine.IfRevision(m.Get(field).Uint())}
	}
	return nil
}

// change answers a request. Named are the members that it gives.
func (c changer) change(ctx context.Context, r changeRequest, change engine.Change, named ...fabric.Member) (_ *pb.ChangeResult, err error) {
	result, receipt := new(pb.ChangeResult), &engine.Receipt{Named: named}
	changes := append(precondition(r), change, receipt.Track)
	if r.GetDryRun() {
		result.Preview, err = c.preview(ctx, "", changes...)
	} else {
		result.Revision, err = c.intender.Apply(engine.WithCaller(ctx, callerOf(ctx).name), changes...)
	}
	switch {
	case err != nil:
		return nil, err
	case r.GetDryRun():
		result.Missing = c.missingItems(receipt.Missing())
	case !r.GetNoWait():
		err = c.confirm(ctx, receipt, result)
	}
	result.Generation, result.Warnings = c.latestGeneration(), receipt.Warnings
	return result, err
}

// confirm waits for the fabric, and says how much of a stored change it holds.
func (c changer) confirm(ctx context.Context, receipt *engine.Receipt, result *pb.ChangeResult) error {
	err := c.intender.AwaitRevision(ctx, result.GetRevision())
	if errors.Is(err, engine.ErrUnavailable) {
		result.Reason = err.Error()
		return nil // it is stored, so the call has not failed
	}
	if err != nil {
		return err
	}
	missing := receipt.Missing()
	result.Applied, result.Missing = len(missing) == 0, c.missingItems(missing)
	if len(missing) > 0 {
		result.Reason = fmt.Sprintf("revision %d is stored, but %s", result.GetRevision(), missing[0].Reason)
	}
	if len(missing) > 1 {
		result.Reason += fmt.Sprintf("; %d items are missing in all", len(missing))
	}
	return nil
}

func (c changer) missingItems(missing []fabric.ItemOutcome) (items []*pb.MissingItem) {
	latest := c.manager.Snapshot()
	for _, o := range missing[:min(len(missing), maxMissing)] {
		item := &pb.MissingItem{Kind: string(o.Item.Kind), State: o.State.String(), Reason: o.Reason}
		if latest != nil {
			item.Port = portRef(latest.Topology, o.Item.Port)
		}
		items = append(items, item)
	}
	return items
}

func (c changer) preview(ctx context.Context, router routing.Engine, changes ...engine.Change) (*pb.Preview, error) {
	if err := c.turn.take(ctx); err != nil {
		return nil, err
	}
	defer c.turn.giveBack()
	p, err := c.intender.Preview(router, changes...)
	if err != nil {
		return nil, err
	}
	return preview(p), nil
}

func preview(p engine.Preview) *pb.Preview {
	reply := &pb.Preview{
		Generation: p.Generation, Refusal: message(p.Refusal), PairsCutOff: uint64(p.PairsCutOff), PairsConnected: uint64(p.PairsConnected),
		PortsRekeyed: uint32(p.PortsRekeyed), RoutesMoved: uint64(p.RoutesMoved), RoutingEngine: string(p.Routing.Engine),
		Sound: p.Verdict.Sound(), Reason: message(p.Verdict.Err()), Before: load(p.Before), After: load(p.After),
	}
	for _, e := range p.HostsCutOff {
		reply.HostsCutOff = append(reply.HostsCutOff, namedPort(e.ID(), e.String()))
	}
	return reply
}

func load(r routing.Report) *pb.Load {
	return &pb.Load{MaxLinkLoad: uint32(r.MaxLinkLoad), MeanHops: r.MeanHops, ShiftCongestion: uint32(r.ShiftCongestion), RandomBandwidth: r.RandomBandwidth}
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// intent returns the Intent that a read is about. The latest is known before any sweep, and on a standby.
func (c changer) intent(ctx context.Context, m moment) (_ *fabric.Intent, generation uint64, _ error) {
	if isLatest(m) {
		return c.intender.Intent(), c.latestGeneration(), nil
	}
	snapshot, err := c.snapshot(ctx, m)
	if err != nil {
		return nil, 0, err
	}
	if snapshot.Intent == nil {
		return new(fabric.Intent), snapshot.Generation, nil
	}
	return snapshot.Intent, snapshot.Generation, nil
}
