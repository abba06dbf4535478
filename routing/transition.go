package routing

// Transition gives the stages in which to write desired over current. Write each
// stage's changed blocks in any order, and wait for every reply before the next.
// A stage holds only the switches that it changes.
func Transition(_ *Graph, current, desired Tables) []Tables {
	blanked, last := Tables{}, Tables{}
	for guid, want := range desired {
		have := current[guid]
		e, changed := have.Edit(), have.Top() != want.Top()
		for b := range want.ChangedBlocks(have) {
			changed = true
			for i := range BlockSize {
				if lid := LID(b*BlockSize + i); have.Port(lid) != want.Port(lid) {
					e.Set(lid, NoRoute)
				}
			}
		}
		if have != nil && e.Table() != have {
			blanked[guid] = e.Table()
		}
		if changed {
			last[guid] = want
		}
	}
	var stages []Tables
	for _, stage := range []Tables{blanked, last} {
		if len(stage) > 0 {
			stages = append(stages, stage)
		}
	}
	return stages
}
