// Package notify tells other programs when a problem is raised or cleared. Each
// receiver reads the event log at its own pace, so none can hold up a sweep, or another.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	batchSize = 100
	// maxBacklog is how far a receiver may fall behind the log. Older events are then passed over.
	maxBacklog = 10_000
	// A batch is given up after maxAttempts. The pause doubles from firstPause, up to longestPause.
	maxAttempts              = 10
	firstPause, longestPause = time.Second, time.Minute
	attemptTimeout           = 10 * time.Second
)

// A Log is the history's events.
type Log interface {
	LastEvent() (sequence uint64, newer <-chan struct{})
	Events(after uint64, limit int) ([]fabric.Event, error)
}

// A Receiver is where problems go. Its errors must hold no secret.
type Receiver interface {
	Send(context.Context, []fabric.Event) error
}

// errRejected is wrapped by a failure that another attempt would not mend.
var errRejected = errors.New("it was rejected")

// Forward sends the problems that are logged after an event, until ctx ends.
func Forward(ctx context.Context, from Log, after uint64, to Receiver, log *slog.Logger) {
	for ctx.Err() == nil {
		last, newer := from.LastEvent()
		if last > after+maxBacklog {
			log.Error("events are passed over, because the receiver has fallen behind", "events", last-after-maxBacklog)
			after = last - maxBacklog
		}
		events, err := from.Events(after, batchSize)
		if err != nil {
			log.Error("events are passed over, because they cannot be read", "error", err)
			after = last
		}
		if len(events) == 0 {
			select {
			case <-newer:
			case <-ctx.Done():
			}
			continue
		}
		after = events[len(events)-1].Sequence
		problems := slices.DeleteFunc(events, func(e fabric.Event) bool { return e.Kind != fabric.ProblemRaised && e.Kind != fabric.ProblemCleared })
		if err := deliver(ctx, to, problems); err != nil && ctx.Err() == nil {
			log.Error("problems were not delivered", "problems", len(problems), "error", err)
		}
	}
}

func deliver(ctx context.Context, to Receiver, events []fabric.Event) error {
	if len(events) == 0 {
		return nil
	}
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, longestPause) {
		limited, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := to.Send(limited, events)
		cancel()
		if err == nil || errors.Is(err, errRejected) || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// summary is a problem's event in one line.
func summary(e *fabric.Event) string {
	state := e.Severity().String()
	if e.Kind == fabric.ProblemCleared {
		state = "cleared"
	}
	return state + " " + string(e.Problem) + ": " + fabric.Printable(e.Message)
}
