package files

import (
	"slices"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func TestPortsAreReadInOrderAndOnce(t *testing.T) {
	got, err := ReadPorts("ports", strings.NewReader("\uFEFF# spares\r\n0x20 3 # worn\r\n\r\n0X10,7\r\n0x20/3\r\n"))
	if want := []fabric.PortID{{Node: 0x10, Number: 7}, {Node: 0x20, Number: 3}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, line := range []string{"0x10", "0x10 0", "0x10 255", "0x10 1 2", "leaf 1"} {
		if _, err := ReadPorts("ports", strings.NewReader("\n"+line)); err == nil || !strings.HasPrefix(err.Error(), "ports:2: ") {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func FuzzReadPorts(f *testing.F) {
	f.Add("0x10 1\n0x0002c90300100000,36 # a\n")
	f.Fuzz(func(t *testing.T, text string) {
		ports, _ := ReadPorts("ports", strings.NewReader(text))
		for _, p := range ports {
			if p.Node == 0 || p.Number == 0 {
				t.Errorf("%v is no port", p)
			}
		}
	})
}
