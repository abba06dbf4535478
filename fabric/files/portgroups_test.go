package files_test

import (
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

func groupOf(name, rule string) string {
	return "port-group\n  name: " + name + "\n  use: a test\n  " + rule + " # why\nend-port-group\n"
}

func readList(groups, list string) (files.NodeList, error) {
	defined, err := files.ReadPortGroups("g", strings.NewReader(groups))
	if err != nil {
		return files.NodeList{}, err
	}
	return defined.ReadList("f", strings.NewReader(list))
}

func TestPortGroups(t *testing.T) {
	nodes := []*fabric.Node{
		{GUID: 0x10, Type: fabric.Switch, Description: "MF0;core1:QM9700/U1"},
		{GUID: 0x11, Type: fabric.Switch, Description: "edge1"},
		{GUID: 0x20, Type: fabric.Adapter, Description: "oss1 HCA-1", Ports: []fabric.Port{1: {GUID: 0x21}}},
		{GUID: 0x30, Type: fabric.Adapter, Description: "oss1 HCA-2"},
		{GUID: 0x40, Type: fabric.Adapter, Description: "oss10 HCA-2"},
	}
	for rule, want := range map[string][]fabric.GUID{
		"port-regexp: core.*":                         {0x10},
		"port-regexp: ^edge:3":                        {0x11},
		"port-guid: 0x11@2-5/7, 0x21":                 {0x11, 0x20},
		"port-guid-range: 0x11 - 0x30":                {0x11, 0x20, 0x30},
		"port-name: hostname=oss1":                    {0x20, 0x30},
		"port-name: hostname=oss1; port=1; hca_idx=2": {0x30},
		"union-rule: later, ALL_CAS":                  {0x11, 0x20, 0x30, 0x40},
		"subtract-rule: ALL_SWITCHES, later":          {0x10},
	} {
		for form, text := range asSaved(t, groupOf("chosen", rule)+groupOf("later", "port-regexp: edge")) {
			list, err := readList(text, "0x99\nchosen # by rule\n")
			must(t, err)
			var got []fabric.GUID
			for _, n := range nodes {
				if list.Group.Has(n) {
					got = append(got, n.GUID)
				}
			}
			same(t, rule+", "+form, [][]fabric.GUID{got, list.GUIDs}, [][]fabric.GUID{want, {0x99}})
		}
	}
}

func TestBadPortGroups(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   `^f:1: .*nor is it one of the port-groups`,
		"port-group\nname: a\n":              `^g:2: .*cut short`,
		groupOf("a", ""):                     `^g:5: .*needs a name and a rule`,
		groupOf("a", "port-regexp: ("):       `^g:4: .*not a regular expression`,
		groupOf("a", "port-guid: 0x9-0x1"):   `^g:4: .*backwards`,
		groupOf("a", "port-gid: 0x9"):        `^g:4: .*not a qualifier`,
		groupOf("a", "union-rule: ALL, a"):   `^f:1: .*contains itself`,
		groupOf("a", "union-rule: ALL, who"): `^f:1: no port group is called "who"`,
		groupOf("a", "subtract-rule: ALL, b") + groupOf("b", "port-guid: 0x1@2"): `^f:1: .*only whole nodes`,
	} {
		_, err := readList(text, "a\n")
		wantError(t, err, want)
	}
}

func FuzzReadPortGroups(f *testing.F) {
	f.Add(groupOf("a", "subtract-rule: b, c")+groupOf("b", "port-name: hostname=x hca_idx=1")+groupOf("c", "port-regexp: s.*\nport-guid: 0x1-0x4"), "a\n0x5\n")
	f.Fuzz(func(t *testing.T, groups, text string) {
		list, err := readList(groups, text)
		if err != nil {
			wantError(t, err, `^[fg](:\d+)?: [^\n\x1b]+$`)
		} else if list.Group == nil && len(list.GUIDs) == 0 {
			t.Error("the list is empty")
		}
		list.Group.Has(&fabric.Node{GUID: 2, Description: "x HCA-1"})
	})
}
