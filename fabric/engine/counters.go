package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/counters"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	// pollBurst is how many ports the background poll reads at a time.
	pollBurst = 64
	// firstPollShare hurries the first poll, since nothing can be said of a port until it has been read once.
	firstPollShare = 100 * time.Millisecond
	// readingRest bounds how often requests can have one port read. Those that wait it out together share a reading.
	readingRest = 100 * time.Millisecond
)

// openBook goes on from what an earlier run read. Without that, only the errors between the two runs are lost.
func openBook(config Config) *counters.Book {
	book := counters.NewBook()
	book.Thresholds = config.ErrorThresholds
	if config.Samples == nil {
		return book
	}
	book.Record = config.Samples.RecordCounters
	shown, at, err := config.Samples.ShownErrors()
	if err != nil {
		config.Log.Error("the ports' earlier counts cannot be read", "error", err)
		return book
	}
	book.Resume(shown, at)
	return book
}

// Counters returns a series for each of the ports, as last read. It sends nothing.
func (e *Engine) Counters(ports []fabric.PortID) []fabric.PortCounters {
	return e.counters.Series(ports)
}

// ReadCounters reads the ports now, in any role. One that does not answer says so in its series.
func (e *Engine) ReadCounters(ctx context.Context, ports []fabric.PortID) error {
	s := e.session.Load()
	if s == nil || e.Snapshot() == nil {
		return fmt.Errorf("%w: the fabric has not been swept since its port was opened", ErrUnavailable)
	}
	asked := time.Now()
	if rested := e.counters.NotAskedSince(asked.Add(-readingRest), ports); len(rested) < len(ports) {
		_ = pause(ctx, readingRest) // the read then fails likewise
	}
	err := e.counterReader(s).read(ctx, e.counters.NotAskedSince(asked, ports))
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// A counterReader reads ports' counters into the book, through one session.
type counterReader struct {
	book     *counters.Book
	session  *session
	status   *statusKeeper
	progress *progress
}

func (e *Engine) counterReader(s *session) *counterReader {
	return &counterReader{book: e.counters, session: s, status: e.status, progress: e.progress}
}

func (r *counterReader) read(ctx context.Context, ports []fabric.PortID) error {
	return r.book.Read(ctx, r.client(), r.status.snapshot.Load(), ports)
}

func (r *counterReader) readFEC(ctx context.Context, ports []fabric.PortID, into counters.FECWatch) error {
	return r.book.ReadFEC(ctx, r.client(), r.status.snapshot.Load(), ports, into)
}

// client lets only a master reset counters.
func (r *counterReader) client() wire.Client {
	client, elector := r.session.client, r.session.elector
	if term := elector.Term(); elector.Role() == fabric.Master {
		client.Term = term
	}
	return client
}

// poll reads every port once in each interval, until the session ends.
func (r *counterReader) poll(interval time.Duration) {
	life := r.session.life
	for first := true; interval != 0 && r.awaitQuiet(); first = false {
		t := r.status.snapshot.Load().Topology
		r.book.Forget(t)
		ports := t.CabledPorts()
		if len(ports) == 0 {
			_ = pause(life, interval)
			continue
		}
		share := interval / time.Duration((len(ports)+pollBurst-1)/pollBurst)
		if first {
			share = min(share, firstPollShare)
		}
		for burst := range slices.Chunk(ports, pollBurst) {
			next := time.Now().Add(share)
			if !r.awaitQuiet() {
				return
			}
			_ = r.read(life, burst) // it is cut short only when the term or the session ends
			_ = pause(life, time.Until(next))
		}
	}
}

// awaitQuiet waits until this manager is the master of a fabric that is up, or observes one, and is not
// sweeping it. It returns false if the session ends first.
func (r *counterReader) awaitQuiet() bool {
	for r.session.life.Err() == nil {
		changed, status := r.status.next(), r.status.read()
		if (status.Up || status.Self.Role == fabric.Observer) && status.Snapshot != nil && r.progress.read().Phase == "" {
			return true
		}
		select {
		case <-changed:
		case <-time.After(tick): // the end of a sweep need not change the status
		case <-r.session.life.Done():
		}
	}
	return false
}
