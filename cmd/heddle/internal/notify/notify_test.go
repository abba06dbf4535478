package notify

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/store"
)

type receiverFunc func([]fabric.Event) error

func (f receiverFunc) Send(_ context.Context, events []fabric.Event) error { return f(events) }

func raised(message string) fabric.Event {
	return fabric.Event{Kind: fabric.ProblemRaised, Problem: fabric.LinkLost, Message: message}
}

func TestAFailedBatchIsTriedAgainAndThenGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history, attempts := store.WithoutHistory(nil), map[string]int{}
		go Forward(t.Context(), history, 0, receiverFunc(func(events []fabric.Event) error {
			name := events[0].Message
			attempts[name]++
			switch {
			case name == "rejected":
				return errRejected
			case name == "hopeless", name == "late" && attempts[name] < 3:
				return errors.New("not now")
			}
			return nil
		}), slog.New(slog.DiscardHandler))
		for _, e := range []fabric.Event{raised("late"), {Kind: fabric.LinkDown, Message: "no problem"}, raised("hopeless"), raised("rejected"), raised("prompt")} {
			history.Log(e)
			<-time.After(time.Hour)
		}
		synctest.Wait()
		if len(attempts) != 4 || attempts["late"] != 3 || attempts["hopeless"] != maxAttempts || attempts["rejected"] != 1 || attempts["prompt"] != 1 {
			t.Errorf("attempts: %v", attempts)
		}
	})
}

func TestAReceiverFarBehindGetsTheLatest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history := store.WithoutHistory(nil)
		history.Log(slices.Repeat([]fabric.Event{raised("")}, 3*maxBacklog)...)
		var got []uint64
		go Forward(t.Context(), history, 0, receiverFunc(func(events []fabric.Event) error {
			for _, e := range events {
				got = append(got, e.Sequence)
			}
			return nil
		}), slog.New(slog.DiscardHandler))
		synctest.Wait()
		if len(got) != maxBacklog || got[len(got)-1] != 3*maxBacklog {
			t.Errorf("%d events", len(got))
		}
	})
}

func TestAWebhookKeepsItsSecretsAndFollowsNoRedirect(t *testing.T) {
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	hook, err := NewWebhook(server.URL+"/hush", "a secret of some length", "sm1")
	if err != nil {
		t.Fatal(err)
	}
	err = hook.Send(t.Context(), []fabric.Event{raised("<!channel>")})
	server.Close()
	if !errors.Is(err, errRejected) || len(bodies) != 1 || !strings.Contains(bodies[0], `"text":"sm1: warning link_lost: \u0026lt;!channel`) {
		t.Errorf("%v after %q", err, bodies)
	}
	if err := hook.Send(t.Context(), []fabric.Event{raised("")}); err == nil || errors.Is(err, errRejected) || strings.Contains(err.Error(), "hush") {
		t.Errorf("with no server: %v", err)
	}
	for _, bad := range [][2]string{{"ftp://hush", "a secret of some length"}, {server.URL, "hush"}, {server.URL, "whsec_hush hush hush hush hush"}} {
		if _, err := NewWebhook(bad[0], bad[1], ""); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
