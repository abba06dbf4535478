package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// maxQueuedLogs is more than the problems that one sweep can raise.
	maxQueuedLogs = 4096
	// flushTime bounds a stop.
	flushTime = time.Second
)

// A logQueue keeps a log that blocks, such as a pipe that nobody reads, from holding up
// the sweep, the election or a reader. Lines beyond its limit are counted and dropped.
type logQueue struct {
	mu      sync.Mutex
	lines   []logLine
	dropped int
	drained chan struct{} // closed when the writing goroutine ends; nil while there is none
}

type logLine struct {
	handler slog.Handler
	record  slog.Record
}

// inFrontOf returns a logger that never waits for log.
func (q *logQueue) inFrontOf(log *slog.Logger) *slog.Logger {
	return slog.New(queuedHandler{q, log.Handler()})
}

func (q *logQueue) add(line logLine) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) >= maxQueuedLogs {
		q.dropped++
		return
	}
	q.lines = append(q.lines, line)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.write()
	}
}

func (q *logQueue) write() {
	for lines := q.take(); len(lines) > 0; lines = q.take() {
		for _, line := range lines {
			_ = line.handler.Handle(context.Background(), line.record) // there is nowhere to report it
		}
	}
}

// take returns the waiting lines. If there are none, the caller must end.
func (q *logQueue) take() []logLine {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines := q.lines
	if q.dropped > 0 {
		note := slog.NewRecord(time.Now(), slog.LevelWarn, "the log could not keep up", 0)
		note.AddAttrs(slog.Int("dropped", q.dropped))
		lines = append(lines, logLine{lines[0].handler, note})
	}
	q.lines, q.dropped = nil, 0
	if len(lines) == 0 {
		close(q.drained)
		q.drained = nil
	}
	return lines
}

// flush waits a moment for the queue to empty.
func (q *logQueue) flush() {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(flushTime):
	}
}

type queuedHandler struct {
	queue *logQueue
	next  slog.Handler
}

func (h queuedHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h queuedHandler) Handle(_ context.Context, r slog.Record) error {
	h.queue.add(logLine{h.next, r.Clone()})
	return nil
}

func (h queuedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return queuedHandler{h.queue, h.next.WithAttrs(attrs)}
}

func (h queuedHandler) WithGroup(name string) slog.Handler {
	return queuedHandler{h.queue, h.next.WithGroup(name)}
}
