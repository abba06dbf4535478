package engine

import (
	"bytes"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func TestAStuckMasterIsStalledThoughItAnswersAStandby(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		var stuck atomic.Bool
		released := make(chan struct{})
		defer close(released)
		master := l.up(priority(5), routeAfter(func() error {
			if stuck.Load() {
				<-released
			}
			return nil
		}))
		standby := l.start(at(l.port("node00015/1")))
		l.await(standby.is(fabric.Standby))
		l.await(master.whole)

		stuck.Store(true)
		l.Unplug(l.port("leaf0001/3"))
		l.pass(10 * time.Second)
		sent := master.Status().Packets.Sent
		if master.Stalled() || standby.Stalled() {
			l.Fatal("stalled before the limit")
		}
		l.pass(stallLimit + time.Second)
		if err := standby.is(fabric.Standby)(); err != nil || master.Status().Packets.Sent == sent {
			l.Fatalf("the two did not go on polling each other: %v", err)
		}
		if !master.Stalled() || standby.Stalled() {
			l.Errorf("the stuck master is stalled: %v, and its standby: %v", master.Stalled(), standby.Stalled())
		}
	})
}

// A logPipe takes no line until it is opened.
type logPipe struct {
	opened  chan struct{}
	waiting atomic.Bool

	mu   sync.Mutex
	text bytes.Buffer
}

func (p *logPipe) Write(line []byte) (int, error) {
	p.waiting.Store(true)
	<-p.opened
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(line)
}

func (p *logPipe) has(words string) func() error {
	return func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !strings.Contains(p.text.String(), words) {
			return fmt.Errorf("no %q in the log:\n%s", words, &p.text)
		}
		return nil
	}
}

func logTo(p *logPipe) option {
	return with(func(c *Config) { c.Log = slog.New(slog.NewTextHandler(p, nil)) })
}

func TestABlockedLogHoldsUpNeitherStatusNorRepairs(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		pipe := &logPipe{opened: make(chan struct{})}
		open := sync.OnceFunc(func() { close(pipe.opened) })
		defer open()
		m := l.up(logTo(pipe))
		if !pipe.waiting.Load() {
			l.Fatal("nothing waits for the log")
		}
		l.Unplug(l.port("leaf0001/3"))
		l.Refuse(l.guid("node00009"), true)
		l.Retrain(l.port("node00009/1"), 0, 0)
		l.await(m.reports(fabric.FaultyNode, "node00009"))
		if _, err := m.Sweep(l.Context()); err != nil {
			l.Error(err)
		}
		open()
		l.await(pipe.has("node00009"))
	})
}

// crashAWorker makes routing panic on a goroutine of its own. No input does that, so it
// plants a bug: a table too many, which the workers read when a tree has a cycle.
func crashAWorker(g *routing.Graph, r *routing.Result) {
	hidden := reflect.ValueOf(r).Elem().FieldByName("solution")
	solution := reflect.NewAt(hidden.Type().Elem(), hidden.UnsafePointer()).Elem()
	tables := reflect.Indirect(solution.FieldByName("State")).FieldByName("Tables")
	tables.Set(reflect.Append(tables, reflect.Zero(tables.Type().Elem())))
	everyISL := routing.MulticastTree{}
	for _, s := range g.Switches {
		for number, isl := range s.Trunks {
			if isl != (routing.Trunk{}) {
				everyISL[s.GUID] = everyISL[s.GUID].With(uint8(number))
			}
		}
	}
	r.VerifyTrees(everyISL)
}

func TestAPanicOnOneOfRoutingsGoroutinesIsAProblemAndNoCrash(t *testing.T) {
	inLab(t, "fattree:4", func(l *lab) {
		var buggy atomic.Bool
		pipe := &logPipe{opened: make(chan struct{})}
		close(pipe.opened)
		m := l.up(logTo(pipe), with(func(c *Config) {
			c.router = func(g *routing.Graph, o routing.Options) (*routing.Result, error) {
				result, err := routing.Route(g, o)
				if err == nil && buggy.Load() {
					crashAWorker(g, result)
				}
				return result, err
			}
		}))
		blocks := l.Counts().BlocksSet
		buggy.Store(true)
		l.Unplug(l.port("node00007/1"))
		l.await(m.has(fabric.RoutingFailed, "crashed", "out of range"))
		l.await(pipe.has("created by sync.(*WaitGroup).Go")) // the worker's own stack
		if written := l.Counts().BlocksSet - blocks; written > 0 {
			l.Errorf("%d blocks were written", written)
		}
		buggy.Store(false)
		l.Replug(l.port("node00007/1"))
		l.await(m.healthy)
	})
}

func TestARepairCountsAsASweepThoughStatusDoesNotShowIt(t *testing.T) {
	inLab(t, fourLeaves, func(l *lab) {
		m, sets := l.up(), 0
		l.OnSet(func() {
			sets++
			if !m.Sweeping() {
				l.Error("a Set was sent outside a sweep")
			}
		})
		l.Unplug(l.port("leaf0003/5"))
		l.await(m.has(fabric.LinkLost))
		l.OnSet(nil)
		l.pass(tick / 2)
		if sets == 0 || m.Sweeping() {
			l.Errorf("after %d Sets, sweeping is %v", sets, m.Sweeping())
		}
	})
}
