package hostlist

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                     "",
		"login":                "login",
		"node[00001-00003,12]": "node00001 node00002 node00003 node12",
		"n[8-10]":              "n8 n9 n10",
		"n[08-10]-ib":          "n08-ib n09-ib n10-ib",
		"r[1-2]n[1,3],login":   "r1n1 r1n3 r2n1 r2n3 login",
		"a[1, 2]; b\r\nc,,a1,": "a1 a2 b c",
	} {
		names, err := Expand(list)
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%q gave %q and %v, want %q", list, got, err, want)
		}
	}
	if names, err := Expand("n[1-256]x[1-256]"); len(names) != MaxNames {
		t.Errorf("the longest list gave %d names and %v", len(names), err)
	}
}

func TestBadListsAreRefused(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-3":                          "brackets do not pair",
		"n1-3]":                          "brackets do not pair",
		"n[[1]]":                         "brackets do not pair",
		"n[]":                            "not a number",
		"n[1,]":                          "not a number",
		"n[a-c]":                         `"a-c" is not a number`,
		"n[18446744073709551615]":        "up to 18 digits",
		"n[3-1]":                         "runs backwards",
		"n[0-999999999999]":              "more than 65536 names",
		"n[1-256]x[1-256],one":           "more than 65536 names",
		strings.Repeat("[1-9999]", 1000): "more than 65536 names",
		strings.Repeat("n", 256) + "[1]": "more than 256 bytes",
	} {
		if _, err := Expand(list); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q gave %v, want %s", list, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("r[1-2]n[08-10,3],login; b\n")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := Expand(list)
		if err != nil {
			return
		}
		again, err := Expand(strings.Join(names[:min(len(names), 100)], ","))
		if err != nil || !slices.Equal(again, names[:min(len(names), 100)]) {
			t.Errorf("%.200q expand to %.200q: %v", names, again, err)
		}
	})
}
