package sa_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/sa"
	"github.com/heddle-sm/heddle/fabric/transport"
)

// A bench is an SA whose every reply must be a success.
type bench struct {
	*sa.Administrator
	pending sync.WaitGroup
}

func newBench(b *testing.B) *bench {
	load := new(bench)
	load.Administrator = sa.New(sa.Config{Send: func(p *transport.Packet) error {
		if status := (*mad.MAD)(p.MAD).Status(); status != 0 {
			b.Error(status)
		}
		load.pending.Done()
		return nil
	}})
	start(b, load.Administrator)
	return load
}

// serve delivers packets all at once, and returns how long the last waited.
func (l *bench) serve(packets []*transport.Packet) time.Duration {
	began := time.Now()
	l.pending.Add(len(packets))
	for _, p := range packets {
		l.Deliver(p)
	}
	l.pending.Wait()
	return time.Since(began)
}

// bootJoins are the six joins of each host that brings up IPoIB.
func bootJoins(hosts []fabric.Endpoint) (packets []*transport.Packet) {
	for i, host := range hosts {
		packets = append(packets, packet(host, membership(mad.Set, broadcast, gid(host), 1)))
		for mgid, state := range map[string]int{
			"ff12:401b:ffff::1": 1, "ff12:601b:ffff::1": 1, "ff12:601b:ffff::2": 8, "ff12:601b:ffff::16": 8,
			fmt.Sprintf("ff12:601b:ffff::1:ff00:%x", i): 1,
		} {
			packets = append(packets, packet(host, creation(parseGID(mgid), gid(host), state)))
		}
	}
	return packets
}

func BenchmarkFatTree36(b *testing.B) {
	p := newPlan(b, "fattree:36", 0)
	view, joins, random := p.build(b), bootJoins(p.hosts), rand.New(rand.NewPCG(1, 2))
	queries := make([]*transport.Packet, 1<<16)
	for i := range queries {
		from, to := p.hosts[random.IntN(len(p.hosts))], p.hosts[random.IntN(len(p.hosts))]
		queries[i] = packet(from, pathRecord.request(mad.Get, between(from, to, fields{mad.PathTClass: 0, mad.PathNumbPath: 1, mad.PathPKey: 0xFFFF})))
	}
	paths := func(b *testing.B, meanwhile func(*bench)) {
		const burst = 1 << 10
		load, done := newBench(b), make(chan struct{})
		load.Publish(view)
		load.serve(joins)
		var publisher sync.WaitGroup
		publisher.Go(func() {
			for tick := time.Tick(100 * time.Millisecond); ; {
				select {
				case <-done:
					return
				case <-tick:
					meanwhile(load)
				}
			}
		})
		var slowest time.Duration
		for i := 0; b.Loop(); i += burst {
			slowest = max(slowest, load.serve(queries[i%len(queries):][:burst]))
		}
		close(done)
		publisher.Wait()
		b.ReportMetric(float64(b.N*burst)/b.Elapsed().Seconds(), "answers/s")
		b.ReportMetric(slowest.Seconds()*1e3, "slowest-burst-ms")
	}
	b.Run("paths", func(b *testing.B) { paths(b, func(*bench) {}) })
	b.Run("paths while publishing", func(b *testing.B) {
		paths(b, func(load *bench) { load.Publish(p.build(b)) })
	})
	b.Run("every host joins", func(b *testing.B) {
		load := newBench(b)
		for b.Loop() {
			load.Publish(nil)
			load.Publish(view)
			load.serve(joins)
		}
		b.ReportMetric(float64(len(joins)), "joins/op")
	})
	b.Run("publish", func(b *testing.B) {
		load := newBench(b)
		load.Publish(view)
		load.serve(joins)
		for b.Loop() {
			load.Publish(view)
		}
	})
}
