package server

import (
	"container/list"
	"net"
	"sync"
	"sync/atomic"
)

// connections bounds the idle connections of both listeners. One is idle unless it has a call that
// was admitted, and the gate bounds those. Past the limit an idle one is closed, so a newcomer never waits.
type connections struct {
	limit    int
	accepted atomic.Uint64

	mu        sync.Mutex
	open      map[string]*connection // by connectionName
	idle      map[string]*list.List  // by host, the longest idle first; none is empty
	idleCount int
}

type connection struct {
	net.Conn
	all        *connections
	name, host string
	accepted   uint64

	// Guarded by all.mu.
	calls int
	place *list.Element // nil unless it is idle
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[string]*connection{}, idle: map[string]*list.List{}}
}

// connectionName is what the gate knows a connection by, through TLS and the gateway.
func connectionName(local net.Addr, remote string) string {
	if local == nil {
		return ""
	}
	return local.String() + " " + remote
}

type trackedListener struct {
	net.Listener
	all *connections
}

func (l trackedListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.all.add(socket), nil
}

func (all *connections) add(socket net.Conn) *connection {
	remote := socket.RemoteAddr().String()
	host, _, _ := net.SplitHostPort(remote)
	c := &connection{Conn: socket, all: all, name: connectionName(socket.LocalAddr(), remote), host: host, accepted: all.accepted.Add(1)}
	all.mu.Lock()
	all.open[c.name] = c
	surplus := all.enqueue(c)
	all.mu.Unlock()
	surplus.evict()
	return c
}

// hold keeps a connection from being evicted until release is called.
func (all *connections) hold(name string) (release func()) {
	if all == nil { // the listeners are the caller's own
		return func() {}
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.open[name]
	if c == nil {
		return func() {}
	}
	c.calls++
	all.dequeue(c)
	return c.release
}

func (c *connection) release() {
	var surplus *connection
	c.all.mu.Lock()
	c.calls--
	if c.calls == 0 && c.all.open[c.name] == c {
		surplus = c.all.enqueue(c)
	}
	c.all.mu.Unlock()
	surplus.evict()
}

func (c *connection) Close() error {
	c.all.mu.Lock()
	c.all.forget(c)
	c.all.mu.Unlock()
	return c.Conn.Close()
}

func (c *connection) evict() {
	if c != nil {
		c.Conn.Close()
	}
}

// enqueue makes c idle, and returns the connection that must make room for it, if any. The caller holds mu.
func (all *connections) enqueue(c *connection) (surplus *connection) {
	if all.idleCount == all.limit {
		surplus = all.leastDeserving()
		all.forget(surplus)
	}
	if all.idle[c.host] == nil {
		all.idle[c.host] = list.New()
	}
	c.place = all.idle[c.host].PushBack(c)
	all.idleCount++
	return surplus
}

// leastDeserving picks from the host that has the most, so that one host's flood cannot cut another's handshake short.
func (all *connections) leastDeserving() (c *connection) {
	most := 0
	for _, queue := range all.idle {
		first := queue.Front().Value.(*connection)
		if queue.Len() > most || queue.Len() == most && first.accepted < c.accepted {
			c, most = first, queue.Len()
		}
	}
	return c
}

func (all *connections) dequeue(c *connection) {
	if c.place == nil {
		return
	}
	queue := all.idle[c.host]
	queue.Remove(c.place)
	c.place = nil
	all.idleCount--
	if queue.Len() == 0 {
		delete(all.idle, c.host)
	}
}

func (all *connections) forget(c *connection) {
	all.dequeue(c)
	if all.open[c.name] == c {
		delete(all.open, c.name)
	}
}
