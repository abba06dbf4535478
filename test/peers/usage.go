package peers

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// scanProc reads numbers that follow a mark in one of the process's files under /proc.
func (p *Process) scanProc(t testing.TB, file, mark string, skip int, into ...any) {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.command.Process.Pid, file))
	if err == nil {
		_, rest, _ := strings.Cut(string(text), mark)
		_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[skip:], " "), into...)
	}
	if err != nil {
		t.Fatalf("%v; its log:\n%s", err, p.Log())
	}
}

// PeakMegabytes returns the most memory that the process has had resident.
func (p *Process) PeakMegabytes(t testing.TB) (kilobytes float64) {
	t.Helper()
	p.scanProc(t, "status", "VmHWM:", 0, &kilobytes)
	return kilobytes / 1024
}

// CPU returns the processor time that the process has used.
func (p *Process) CPU(t testing.TB) time.Duration {
	t.Helper()
	const fieldsBeforeUserTime, clockTick = 11, 10 * time.Millisecond
	var user, system int
	p.scanProc(t, "stat", ") ", fieldsBeforeUserTime, &user, &system)
	return time.Duration(user+system) * clockTick
}
