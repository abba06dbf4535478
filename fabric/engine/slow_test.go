package engine

import (
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// slowHost delays each request to the host on the second port of the manager's leaf.
func slowHost(by time.Duration) option {
	return tapped(func(m *mad.MAD) time.Duration {
		if m.HopCount() == 2 && m.InitialPath()[2] == 2 {
			return by
		}
		return 0
	})
}

func TestASlowHostThatWasOnceSilentComesUp(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.Silence(l.guid("node00001"), true)
		m := l.start(slowHost(150 * time.Millisecond))
		l.await(m.reports(fabric.SilentNode))
		l.Silence(l.guid("node00001"), false)
		l.await(m.healthy)
	})
}

// OpenSM's four attempts of 200 ms share a transaction id, so it takes a reply for 800 ms.
func TestAHostThatAnswersInHalfASecondComesUp(t *testing.T) {
	inLab(t, "leafspine:2,1,3,1", func(l *lab) {
		l.await(l.start(slowHost(500 * time.Millisecond)).healthy)
	})
}
