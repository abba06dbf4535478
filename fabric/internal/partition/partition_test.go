package partition

import (
	"slices"
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

type keys = []fabric.PKey

func TestKeys(t *testing.T) {
	file := []fabric.Partition{
		{Key: 0x10, Members: []fabric.Member{{GUID: 0xA1}, {Host: "Alpha", Full: true}, {GUID: 0xB0}}},
		{Key: 0x20, Members: []fabric.Member{{Set: fabric.AllAdapters}, {Set: fabric.ManagerPort, Full: true}}},
	}
	shadowed := []fabric.Partition{{Key: 0x10, Members: []fabric.Member{{Set: fabric.AllPorts, Full: true}}}}
	policy := NewPolicy(Effective(file, shadowed))
	for port, want := range map[*Port]keys{
		{GUID: 0xA1, Node: 0xA0, Type: fabric.Adapter, HostName: "ALPHA"}: {0x8010, 0x20, 0x7FFF},
		{GUID: 0xB2, Node: 0xB0, Type: fabric.Adapter}:                    {0x10, 0x20, 0x7FFF},
		{GUID: 0xC1, Node: 0xC0, Type: fabric.Adapter, Manager: true}:     {0x8020, 0xFFFF},
		{GUID: 0xD0, Node: 0xD0, Type: fabric.Switch}:                     {0x7FFF},
	} {
		if got := policy.Keys(*port); !slices.Equal(got, want) {
			t.Errorf("%+v has %v, want %v", port, got, want)
		}
	}
	if policy.IsOpen() || !NewPolicy(Effective(nil, nil)).IsOpen() || NewPolicy(Effective(nil, shadowed)).IsOpen() {
		t.Error("only a fabric with no partitions is open")
	}
}

func TestTheLastMemberOfAnOrderedPartitionCounts(t *testing.T) {
	everyone, named := fabric.Member{Set: fabric.AllPorts, Full: true}, fabric.Member{GUID: 0xA1}
	for want, members := range map[fabric.PKey][]fabric.Member{0x7FFF: {everyone, named}, 0xFFFF: {named, everyone}} {
		policy := NewPolicy([]fabric.Partition{{Key: fabric.DefaultPartition, Ordered: true, Members: members}})
		if got := policy.Keys(Port{GUID: 0xA1, Type: fabric.Adapter}); !slices.Equal(got, keys{want}) || policy.IsOpen() != want.IsFull() {
			t.Errorf("%v give %v, and open is %v", members, got, policy.IsOpen())
		}
	}
}

func TestAFilesPortGUIDAdmitsNoOtherPortOfItsNode(t *testing.T) {
	named := []fabric.Member{{GUID: 0xA0}}
	policy := NewPolicy([]fabric.Partition{{Key: 1, Ordered: true, Members: named}, {Key: 2, Members: named}})
	for guid, want := range map[fabric.GUID]keys{0xA0: {1, 2, 0x7FFF}, 0xA1: {2, 0x7FFF}} {
		if got := policy.Keys(Port{GUID: guid, Node: 0xA0, NodeIsPort: func() bool { return true }, Type: fabric.Adapter}); !slices.Equal(got, want) {
			t.Errorf("%v has %v, want %v", guid, got, want)
		}
	}
}

func TestLayout(t *testing.T) {
	policy := NewPolicy([]fabric.Partition{{Key: 5, Index0: true}, {Key: 6, Index0: true}})
	for _, c := range []struct {
		story               string
		held, keys          keys
		capacity            int
		wanted, wantLeftOut keys
	}{
		{"new keys follow the default", keys{0xFFFF}, keys{1, 2, 0xFFFF}, 8, keys{0xFFFF, 1, 2}, nil},
		{"a removal leaves a hole", keys{0xFFFF, 1, 2}, keys{2, 0xFFFF}, 8, keys{0xFFFF, 0, 2}, nil},
		{"which the next key fills", keys{0xFFFF, 0, 2}, keys{2, 3, 0xFFFF}, 8, keys{0xFFFF, 3, 2}, nil},
		{"membership changes in place", keys{0xFFFF, 2, 1}, keys{0x8001, 2, 0x7FFF}, 8, keys{0x7FFF, 2, 0x8001}, nil},
		{"index 0 moves only the default", keys{0xFFFF, 1}, keys{1, 6, 0xFFFF}, 8, keys{6, 1, 0xFFFF}, nil},
		{"its holder keeps it", keys{6, 0xFFFF}, keys{5, 6, 0xFFFF}, 8, keys{6, 0xFFFF, 5}, nil},
		{"and the default gets it back", keys{6, 1, 0xFFFF}, keys{1, 0xFFFF}, 8, keys{0xFFFF, 1}, nil},
		{"the newcomer does not fit", keys{0xFFFF, 3}, keys{1, 3, 0xFFFF}, 2, keys{0xFFFF, 3}, keys{1}},
		{"the default always does", keys{0xFFFF, 3}, keys{3, 5, 0xFFFF}, 2, keys{5, 0xFFFF}, keys{3}},
	} {
		if table, leftOut := policy.Layout(Port{}, c.held, c.keys, c.capacity); !slices.Equal(table, c.wanted) || !slices.Equal(leftOut, c.wantLeftOut) {
			t.Errorf("%s: %v, leaving out %v", c.story, table, leftOut)
		}
	}
}
