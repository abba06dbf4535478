package routing

import (
	"maps"
	"slices"
	"testing"
)

func TestEditsMatchAMapAndLeaveEarlierTablesAlone(t *testing.T) {
	type version struct {
		table   *Table
		entries map[LID]uint8
		top     LID
	}
	random, versions := seeded(1), []version{{entries: map[LID]uint8{}}}
	for range 300 {
		base := versions[random.IntN(len(versions))]
		e, entries, top := base.table.Edit(), maps.Clone(base.entries), base.top
		for range 1 + random.IntN(8) {
			switch lid, port := LID(random.IntN(3000)), uint8(random.IntN(5)); random.IntN(6) {
			case 0:
				e.SetTop(lid)
				top = lid
			case 1:
				e.SetBlock(int(lid)/BlockSize, Block(slices.Repeat([]uint8{port}, BlockSize)))
				for i := range LID(BlockSize) {
					entries[lid/BlockSize*BlockSize+i] = port
				}
			case 2:
				e.Set(lid, NoRoute)
				delete(entries, lid)
				versions = append(versions, version{e.Table(), maps.Clone(entries), top})
			default:
				e.Set(lid, port)
				entries[lid], top = port, max(top, lid)
			}
			maps.DeleteFunc(entries, func(lid LID, _ uint8) bool { return lid > top || top == 0 })
		}
		versions = append(versions, version{e.Table(), entries, top})
	}
	for i, v := range versions[1:] {
		if v.table.Top() != v.top || !maps.Equal(maps.Collect(v.table.Entries()), v.entries) {
			t.Fatalf("version %d differs from its map", i+1)
		}
		var want []int
		for b := range 48 {
			if v.table.Block(b) != versions[i].table.Block(b) {
				want = append(want, b)
			}
		}
		if got := slices.Collect(v.table.ChangedBlocks(versions[i].table)); !slices.Equal(got, want) {
			t.Fatalf("changed blocks %v, want %v", got, want)
		}
	}
}

func TestAnEditThatChangesNothingReturnsTheSameTable(t *testing.T) {
	e := (*Table)(nil).Edit()
	e.Set(70, 3)
	table := e.Table()
	e = table.Edit()
	e.Set(70, 3)
	e.SetTop(70)
	e.SetBlock(1, table.Block(1))
	e.SetBlock(-1, Block{})
	if e.Table() != table || table.Blocks() != 2 || table.Block(-1) != table.Block(900) {
		t.Error("the table was copied, or blocks out of range are not blank")
	}
}

func TestAddresses(t *testing.T) {
	if got := GUID(0xabc).String(); got != "0x0000000000000abc" {
		t.Errorf("got %s", got)
	}
	if LID(0).IsUnicast() || !MaxUnicastLID.IsUnicast() || (MaxUnicastLID + 1).IsUnicast() {
		t.Error("the unicast range is wrong")
	}
}
