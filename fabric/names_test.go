package fabric_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestEveryWayToNameAPort(t *testing.T) {
	sketch := newSketch()
	sketch[top].Description = "0x0002c90300000100" // a description cannot capture another's address
	topology := sketch.topology(t)
	for name, want := range map[string]fabric.LID{
		"alpha mlx5_0": 4, " ALPHA ": 4, "0x0002c90300000100": 4, "2C90300000101": 4, "0002:c903:0000:0101": 4,
		"00:02:c9:03:00:00:01:01": 4, "fe80::2:c903:0:101": 4, "fe80:0000:0000:0000:0002:c903:0000:0101": 4,
		"lid:7": 7, "LID:0x9": 9, "twin mlx5_1": 8, "twin mlx5_1/2": 9, "0x0002c90300000302": 9,
		"left": 1, "MF0;left:MQM9701/U1": 1, "MF0;left:MQM9701/U1/3": 1,
	} {
		if e, err := topology.FindEndpoint(name); err != nil || e.LID != want {
			t.Errorf("%q: LID %d, %v", name, e.LID, err)
		}
	}
}

func TestABadNameSaysWhatToDo(t *testing.T) {
	topology := newSketch().topology(t)
	for _, c := range []struct {
		name  string
		kind  error
		words string
	}{
		{"alhpa", fabric.ErrUnknownName, `did you mean "alpha"?`},
		{"twin", fabric.ErrAmbiguousName, `"twin mlx5_0" (0x0002c90300000200), "twin mlx5_1"`},
		{"lid:5", fabric.ErrUnknownName, "no port holds LID 5"},
		{"lid:49152", fabric.ErrInvalidName, "not a unicast LID"},
		{"alpha/2", fabric.ErrUnknownName, "has no port 2"},
		{"", fabric.ErrInvalidName, "1 to 256"},
		{strings.Repeat("x", 300), fabric.ErrInvalidName, "1 to 256"},
		{"\x1b[2J", fabric.ErrUnknownName, `"\x1b[2J"`},
	} {
		if _, err := topology.FindEndpoint(c.name); !errors.Is(err, c.kind) || !strings.Contains(fmt.Sprint(err), c.words) {
			t.Errorf("%q: %v", c.name, err)
		}
	}
}

func TestPrintable(t *testing.T) {
	if got, want := fabric.Printable("né\x1b[31m\n\u202e'\"\\"), `né\x1b[31m\n\u202e'"\`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
