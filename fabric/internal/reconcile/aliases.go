package reconcile

import (
	"context"
	"maps"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
)

// writeAliases offers a port that has refused one table the next, since its host may have mended the cause.
func (w *pass) writeAliases(ctx context.Context) error {
	b := w.sweep.Client.Batch()
	for id, want := range w.plan.Aliases.ByPort {
		is := w.subnet.Port(id)
		if is == nil || !w.subnet.Answers(is) || maps.Equal(is.Acks.Aliases, want) {
			continue
		}
		if is.Acks.Refusals[fabric.ItemAliasGUIDs] != nil && maps.Equal(is.Acks.OfferedAliases, want) {
			continue
		}
		delete(is.Acks.Refusals, fabric.ItemAliasGUIDs)
		is.Acks.OfferedAliases = want
		b.WriteAliases(w.subnet.WirePort(is), is.GUID, is.Acks.Aliases, want, func(err error) {
			if err != nil {
				is.Acks.Aliases = nil
				w.fail(is, fabric.ItemAliasGUIDs, err)
				return
			}
			is.Acks.Aliases = want
		})
	}
	return b.Wait(ctx)
}

func (a *assessor) aliases(p *plan.Plan) (outcomes []fabric.ItemOutcome) {
	for id, want := range p.Aliases.ByPort {
		if is := a.subnet.Port(id); is != nil && !maps.Equal(is.Acks.Aliases, want) {
			outcomes = append(outcomes, unmet(is, fabric.ItemAliasGUIDs))
		}
	}
	return outcomes
}
