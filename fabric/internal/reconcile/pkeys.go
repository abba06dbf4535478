package reconcile

import (
	"context"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

func (p port) lacksPKeys() bool {
	return len(p.want.PKeys) > 0 && !slices.Equal(p.is.PKeys(), p.want.PKeys)
}

func (p port) pkeysItem() fabric.ItemKind {
	if p.want.OptionalPKeys {
		return fabric.ItemDefaultPKey
	}
	return fabric.ItemPKeys
}

func (w *pass) writePKeys(ctx context.Context) error {
	return w.forEachPort(ctx, func(b wire.Batch, p port) {
		if !p.lacksPKeys() || p.pkeysItem().IsOptional() && p.is.Acks.Refusals[p.pkeysItem()] != nil {
			return
		}
		b.WritePKeys(w.subnet.WirePort(p.is), p.is.PKeyCapacity(), p.is.PKeys(), p.want.PKeys, func(err error) {
			if err != nil {
				p.is.SetPKeys(nil)
				w.fail(p.is, p.pkeysItem(), err)
				return
			}
			p.is.SetPKeys(p.want.PKeys)
		})
	})
}
