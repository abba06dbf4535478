package notify

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

// A Syslog writes lines in the BSD format, which every daemon reads. Package log/syslog would do, but waits for ever on one that is stuck.
type Syslog struct {
	network, address string
	host             string // with a space after it; empty for a local daemon, which adds its own
}

// NewSyslog reads local, unix:PATH, udp:HOST[:PORT] or tcp:HOST[:PORT], for the SM on the machine of that name.
func NewSyslog(destination, manager string) (*Syslog, error) {
	network, address, _ := strings.Cut(destination, ":")
	network, address = strings.ToLower(network), strings.TrimPrefix(address, "//")
	switch {
	case network == "local" && address == "":
		return &Syslog{network: "unixgram", address: "/dev/log"}, nil
	case network == "unix" && address != "":
		return &Syslog{network: "unixgram", address: address}, nil
	case network != "udp" && network != "tcp" || address == "":
		return nil, fmt.Errorf("syslog is %.64q: want local, unix:PATH, udp:HOST:PORT or tcp:HOST:PORT", destination)
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "514")
	}
	return &Syslog{network, address, manager + " "}, nil
}

// Send connects anew each time, since problems are rare and daemons restart.
func (s *Syslog) Send(ctx context.Context, events []fabric.Event) error {
	conn, err := new(net.Dialer).DialContext(ctx, s.network, s.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for _, e := range events {
		if _, err := fmt.Fprintf(conn, "<%d>%s %sheddle[%d]: %.1800s\n", priority(&e), e.Time.Local().Format(time.Stamp), s.host, os.Getpid(), summary(&e)); err != nil {
			return err
		}
	}
	return nil
}

func priority(e *fabric.Event) int {
	const daemon, critical, warning, notice = 3 << 3, 2, 4, 5
	switch {
	case e.Kind == fabric.ProblemCleared:
		return daemon | notice
	case e.Severity() == fabric.Critical:
		return daemon | critical
	}
	return daemon | warning
}
