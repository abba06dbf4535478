package sa

import (
	"cmp"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// maxMultiPaths is the most that NumbPath can ask for.
const maxMultiPaths = 127

// multiPaths answers a MultiPathRecord with PathRecords. NumbPath bounds the whole reply,
// so each pair of ports gives a path before any gives a second, and early pairs share no port.
func multiPaths(q *query) mad.Status {
	asked, status := q.mad.MultiPath()
	if status != 0 {
		return status
	}
	q.want, q.mask = asked.Path, asked.Mask|mad.PathSGID|mad.PathDGID
	if !q.want.IsWellFormed(q.mask) {
		return mad.StatusRequestInvalid
	}
	for _, gid := range slices.Concat(asked.Sources, asked.Destinations) {
		if e, ok := q.byGID(gid); !ok || !q.sees(e) {
			return mad.StatusInvalidGID
		}
	}
	count, _ := q.given(mad.PathNumbPath)
	wanted := cmp.Or(int(count), maxMultiPaths)
	var byPair [][]mad.Record
	for i, j := range offsets(len(asked.Sources), len(asked.Destinations)) {
		byPair = append(byPair, q.firstPaths(asked.Sources[i], asked.Destinations[j], wanted))
	}
	for round := range wanted {
		for pair, paths := range byPair {
			if round < len(paths) && q.records < wanted {
				q.add(paths[(pair+round)%len(paths)]) // pairs start at different LIDs, and so take different routes
			}
		}
	}
	return 0
}

// firstPaths returns up to count of the paths between two known ports.
func (q *query) firstPaths(source, destination fabric.GID, count int) (paths []mad.Record) {
	q.want.SetGID(mad.PathSGID, source)
	q.want.SetGID(mad.PathDGID, destination)
	from, hasSource := q.byGID(source)
	to, hasDestination := q.byGID(destination)
	if !hasSource || !hasDestination { // an alias was deleted meanwhile
		return nil
	}
	q.tracePaths(from, to, func(r mad.Record) bool {
		paths = append(paths, q.layout.View(slices.Clone(r.Bytes)))
		return len(paths) < count
	})
	return paths
}
