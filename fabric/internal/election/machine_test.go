package election

import (
	"testing"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

const (
	ourGUID, ourPriority = 50, 5

	notActive, discovering, standby, master = fabric.NotActive, fabric.Discovering, fabric.Standby, fabric.Master
)

func us(role fabric.Role, other ...peer) state {
	s := state{Manager: fabric.Manager{GUID: ourGUID, Priority: ourPriority, Role: role}}
	if len(other) > 0 {
		s.other = other[0].Manager
	}
	return s
}

func them(guid fabric.GUID, priority uint8, role fabric.Role) peer {
	return peer{Manager: fabric.Manager{GUID: guid, Priority: priority, Role: role}, heard: true, trusted: true}
}

func better(role fabric.Role) peer { return them(90, ourPriority+1, role) }
func worse(role fabric.Role) peer  { return them(10, ourPriority-1, role) }

func untrusted(p peer) peer { p.trusted = false; return p }

func missing(polls int, p peer) peer {
	p.misses, p.overdue = polls, time.Duration(polls)*pollInterval >= 30*time.Second
	return p
}

func TestNext(t *testing.T) {
	for _, c := range []struct {
		story    string
		from     state
		peers    []peer
		want     fabric.Role
		mayWrite bool
	}{
		{"alone", us(discovering), nil, master, true},
		{"any master comes first", us(discovering), []peer{worse(master)}, standby, false},
		{"even with another key", us(discovering), []peer{untrusted(worse(master))}, standby, false},
		{"a better candidate", us(discovering), []peer{better(discovering)}, standby, false},
		{"the lower GUID breaks a tie", us(discovering), []peer{them(49, ourPriority, standby)}, standby, false},
		{"the higher does not", us(discovering), []peer{them(51, ourPriority, standby)}, master, true},
		{"a disabled manager does not count", us(discovering), []peer{better(notActive)}, master, true},
		{"a silent manager may be busy", us(discovering), []peer{missing(5, worse(master))}, discovering, false},
		{"but not for ever", us(discovering), []peer{missing(61, worse(master))}, master, true},

		{"one missed poll", us(standby, better(master)), []peer{missing(1, better(master))}, standby, false},
		{"two", us(standby, better(master)), []peer{missing(2, better(master))}, discovering, false},
		{"the master steps down", us(standby, better(master)), []peer{better(standby)}, discovering, false},
		{"for another that we know", us(standby, worse(master)), []peer{worse(standby), better(master)}, standby, false},
		{"the candidate is not there yet", us(standby, better(standby)), []peer{better(discovering)}, standby, false},

		{"a better standby is handed the fabric", us(master), []peer{better(standby), worse(standby)}, standby, false},
		{"so is a better master", us(master), []peer{better(master)}, standby, false},
		{"but not before it is ready", us(master), []peer{better(discovering)}, master, true},
		{"and never with another key", us(master), []peer{untrusted(better(master))}, master, true},
		{"a worse master is waited for", us(master), []peer{worse(master)}, master, false},
		{"until it yields", us(master, worse(master)), []peer{worse(standby)}, master, true},
		{"or dies", us(master, worse(master)), []peer{missing(2, worse(master))}, master, true},

		{"a disabled manager stays so", us(notActive), nil, notActive, false},
		{"an observer takes no part", us(fabric.Observer), nil, fabric.Observer, false},
	} {
		if got := c.from.next(c.peers); got.Role != c.want || got.mayWrite() != c.mayWrite {
			t.Errorf("%s: %v (%s), and mayWrite is %v", c.story, got.Role, got.reason, got.mayWrite())
		}
	}
}

func TestObey(t *testing.T) {
	for _, c := range []struct {
		from    fabric.Role
		control wire.SMControl
		sender  fabric.Role
		want    fabric.Role
		ok      bool
	}{
		{standby, wire.SMHandover, master, master, true},
		{discovering, wire.SMHandover, master, master, true},
		{master, wire.SMHandover, master, master, true},
		{standby, wire.SMHandover, standby, standby, false},
		{notActive, wire.SMHandover, master, notActive, false},
		{standby, wire.SMAcknowledge, standby, standby, true},
		{standby, wire.SMDisable, master, notActive, true},
		{master, wire.SMDisable, master, master, false},
		{notActive, wire.SMGoStandby, master, standby, true},
		{master, wire.SMGoStandby, master, master, false},
		{standby, wire.SMDiscover, master, discovering, true},
		{master, wire.SMDiscover, master, master, false},
		{standby, 9, master, standby, false},
	} {
		if got, ok := us(c.from).obey(c.control, better(c.sender).Manager); got.Role != c.want || ok != c.ok {
			t.Errorf("%+v: %v, %v", c, got.Role, ok)
		}
	}
}
