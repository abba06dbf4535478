package smp

import "slices"

// firstKey returns the M_Key that the target is thought to hold, and its place
// among the client's keys, or -1. A port with no key accepts any.
func (c *Client) firstKey(to Target) (key uint64, place int) {
	switch {
	case to.Key != nil && *to.Key != 0:
		return *to.Key, slices.Index(c.Keys, *to.Key)
	case len(c.Keys) > 0:
		return c.Keys[0], 0
	}
	return 0, -1
}

// keyCount returns how many keys the attempts on a target take turns with.
func (c *Client) keyCount(to Target) int {
	if to.GSI.LID != 0 {
		return 1
	}
	if _, place := c.firstKey(to); place < 0 {
		return len(c.Keys) + 1
	}
	return len(c.Keys)
}

func (c *Client) keyFor(to Target, attempt int) uint64 {
	first, place := c.firstKey(to)
	turn := attempt % c.keyCount(to)
	if turn == 0 {
		return first
	}
	return c.Keys[(place+turn)%len(c.Keys)]
}
