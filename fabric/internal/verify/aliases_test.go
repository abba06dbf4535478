package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/alias"
)

func TestNoAliasNamesTwoPorts(t *testing.T) {
	s := newSpecimen(t)
	a, b := s.host("node00001"), s.host("node00002")
	ownA, ownB := s.Topology.Port(a).GUID, s.Topology.Port(b).GUID
	s.Observed.Port(a).Info = new(*s.Observed.Port(a).Info)
	s.Observed.Port(a).Info.GUIDCapacity = 4
	s.in.Aliases = &alias.Tables{ByPort: map[fabric.GUID]alias.Table{ownA: {0: {1: 0xA1, 2: ownB, 4: 0xA4}, 1: {0xA8}}}}
	s.replan()
	if planned := s.Aliases.ByPort[a]; s.verdict() != nil || len(planned) != 1 || planned[0] != (alias.Block{1: 0xA1}) {
		t.Errorf("planned %v; %v", planned, s.verdict())
	}
	for _, taken := range []fabric.GUID{0xA1, ownA} {
		s.Aliases.ByPort[b] = alias.Table{0: {1: taken}}
		if err := s.verdict(); !strings.Contains(fmt.Sprint(err), "which is in use") {
			t.Errorf("%v: got %v", taken, err)
		}
	}
}
