package acceptance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

// twoUnits has four rails, whose leaves are A0 to A3 and B0 to B3.
func twoUnits() *site {
	return new(site).hosts("a", 6, "m0:A0 m1:A1 m4:A2 m10:A3").hosts("b", 6, "m0:B0 m1:B1 m4:B2 m10:B3")
}

func TestRails(t *testing.T) {
	for name, c := range map[string]struct {
		site    *site
		outcome Outcome
		items   []string
	}{
		"sound":                        {twoUnits(), Passed, nil},
		"own rail of another unit":     {twoUnits().host("x", "m0:A0 m1:B1 m4:A2 m10:A3"), Passed, nil},
		"other names":                  {twoUnits().host("x", "m1:A0 m2:A1 m5:A2 m11:A3"), Passed, nil},
		"a unit with other names":      {twoUnits().hosts("c", 4, "H1:C0 H2:C1 H5:C2 H6:C3"), Passed, nil},
		"an added adapter":             {twoUnits().host("x", "m0:A0 m1:A1 m4:A2 m10:A3 m7:A0"), Passed, nil},
		"a management server":          {twoUnits().host("ufm", "m0:A2 m1:A3"), Partial, nil},
		"a last unit of one host":      {twoUnits().host("x", "m0:C0 m1:C1 m4:C2 m10:C3"), Partial, nil},
		"a last unit that is split":    {twoUnits().host("x", "m0:C0 m1:C1 m4:C2 m10:C3").host("y", "m0:C1 m1:C0 m4:C2 m10:C3"), Partial, nil},
		"two machines of one name":     {twoUnits().host("a0", "m0#2:B1"), Passed, nil},
		"all of a host on one leaf":    {new(site).hosts("a", 4, "m0:A m1:A").hosts("b", 4, "m0:B m1:B").host("x", "m0:A m1:B"), Skipped, nil},
		"one adapter each":             {plain(), Skipped, nil},
		"storage in spare ports":       {new(site).hosts("a", 2, "m0:A0 m1:A1 s:A0").hosts("b", 2, "m0:A0 m1:A1 s:A1").hosts("c", 2, "m0:A0 m1:A1 s:S"), Passed, nil},
		"storage on either of two":     {new(site).hosts("a", 4, "m0:A0 m1:A1 s0:S0 s1:S1").hosts("b", 3, "m0:A0 m1:A1 s0:S1 s1:S0"), Passed, nil},
		"an adapter is missing":        {twoUnits().host("x", "m0:A0 m4:A2 m10:A3"), Failed, []string{"missing_adapter: x has no m1"}},
		"another rail of another unit": {twoUnits().host("x", "m0:A0 m1:B2 m4:A2 m10:A3"), Failed, []string{"wrong_rail: x m1/1 to B2/9, a leaf for m4"}},
		"on a storage leaf":            {twoUnits().hosts("s", 3, "m0:S").host("x", "m0:S m1:A1 m4:A2 m10:A3"), Failed, []string{"wrong_rail: x m0/1 to S/6, which no other"}},
		"swapped": {twoUnits().host("x", "m0:A1 m1:A0 m4:A2 m10:A3"), Failed, []string{
			"wrong_rail: x m0/1 to A1/9, a leaf for m1; it belongs at A0/9, where m1 is", "wrong_rail: x m1/1 to A0/9, a leaf for m0; it belongs at A1/9",
		}},
		"swapped under other names": {twoUnits().host("x", "H1:A0 H2:A1 H5:A3 H6:A2"), Failed, []string{"wrong_rail: x H5/1 to A3/9", "wrong_rail: x H6/1 to A2/9"}},
		"two rails on each leaf":    {new(site).hosts("a", 4, "m0:A m1:A m2:B m3:B").host("x", "m0:A m1:B m2:B m3:B"), Failed, []string{"wrong_rail: x m1/1 to B/11, a leaf for m2 and m3"}},
	} {
		t.Run(name, func(t *testing.T) { c.site.trial(t).expect("rails", c.outcome, c.items...) })
	}
}

func TestCablingAtRandomHasNoRails(t *testing.T) {
	for seed := range uint64(20) {
		s, random := new(site), rand.New(rand.NewPCG(seed, 0))
		for i := range 64 {
			leaves := random.Perm(4)
			s.host(fmt.Sprint("h", i), fmt.Sprintf("m0:L%d m1:L%d", leaves[0], leaves[1]))
		}
		s.trial(t).expect("rails", Skipped)
	}
}

func TestALostAdapterIsOneFinding(t *testing.T) {
	c := twoUnits().host("x", "m0:A0 m4:A2 m10:A3").trial(t)
	c.Status.Snapshot.Losses = fabric.Losses{{GUID: 1, Type: fabric.Adapter, Description: "x m1", Lost: fabric.Span{To: noon}}}
	c.Status.Problems = []fabric.Problem{{Kind: fabric.HostAbsent, Port: fabric.PortID{Node: 1}, Message: "x m1 was last seen"}}
	c.expect("rails", Passed)
	c.expect("losses", Failed, "host_absent: x m1 was last seen")
}
