package engine

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

func TestAnUndrainedPortIsEnabledEvenIfItsSetsAreLost(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		var losing atomic.Bool
		var lost atomic.Int32
		m := l.up(tapped(func(request *mad.MAD) time.Duration {
			if losing.Load() && request.Method() == mad.Set && request.Attribute() == mad.AttrPortInfo {
				lost.Add(1)
				return 24 * time.Hour // after the story's end
			}
			return 0
		}))
		link := l.port("leaf0003/3")
		m.apply(AddDrain(fabric.Drain{Port: link, Disable: true}))
		l.await(func() error {
			if !registers(l.Registers()).port(link).Disabled {
				return errors.New("the port is not disabled")
			}
			return nil
		})

		losing.Store(true)
		if _, err := m.Apply(l.Context(), RemoveDrain(link)); err != nil {
			l.Fatal(err)
		}
		l.pass(30 * time.Second)
		losing.Store(false)
		if lost.Load() == 0 {
			l.Fatal("no Set was lost")
		}
		l.await(func() error {
			if p := registers(l.Registers()).port(link); p.State != fabric.Active {
				return fmt.Errorf("the port is %+v", p)
			}
			return m.whole()
		})
	})
}
