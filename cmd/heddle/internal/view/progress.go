package view

import (
	"cmp"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/heddle-sm/heddle/fabric"
)

// ProgressInterval is how often a bar is worth redrawing.
const ProgressInterval = 100 * time.Millisecond

// A Progress draws a bar if its stream is a terminal, and nothing otherwise.
// What is written through it appears above the bar.
type Progress struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	phase string
	bar   *progressbar.ProgressBar
}

// NewProgress returns a Progress that shows nothing yet.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, terminal: IsTerminal(out)}
}

// IsTerminal reports whether a person is watching the stream.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Show draws the bar. With no phase there is none, and with no total it is a spinner.
func (p *Progress) Show(phase string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if phase != p.phase || p.bar != nil && p.bar.IsFinished() {
		p.clear()
	}
	if !p.terminal || phase == "" {
		return
	}
	if p.bar == nil {
		p.phase = phase
		p.bar = progressbar.NewOptions(cmp.Or(total, -1),
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(fabric.Printable(phase)),
			progressbar.OptionThrottle(ProgressInterval/2), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	if total > 0 {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(min(done, total)) // a bar that cannot be drawn is no reason to stop
}

// During shows a spinner while work runs.
func (p *Progress) During(phase string, work func()) {
	defer p.Follow(func() (string, int, int) { return phase, 0, 0 })()
	work()
}

// Follow shows what poll returns, until stop is called.
func (p *Progress) Follow(poll func() (phase string, done, total int)) (stop func()) {
	if !p.terminal {
		return func() {}
	}
	var drawing sync.WaitGroup
	stopped := make(chan struct{})
	drawing.Go(func() {
		for {
			select {
			case <-time.After(ProgressInterval):
				p.Show(poll())
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
		p.Clear()
	}
}

// Clear removes the bar.
func (p *Progress) Clear() { p.Show("", 0, 0) }

func (p *Progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.phase, p.bar = "", nil
}

func (p *Progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	return p.out.Write(text)
}
