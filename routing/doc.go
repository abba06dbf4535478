// Package routing computes and judges the forwarding tables of an InfiniBand
// subnet. It is pure: no I/O, no clock, and the same input gives the same tables.
//
// [Route] makes tables, from nothing or by repairing earlier ones, and verifies
// them. [Transition] orders the writes. [Verify], [Measure] and [Inspect] judge
// any manager's tables.
//
// This package only declares the public types, and translates. The work is done
// under internal/, where package solve is the place to start; docs/routing.md
// has a map.
package routing
