package mad

// The components of a MultiPathRecord that no PathRecord has.
const (
	multiSourceCount      Mask = 1 << 19
	multiDestinationCount Mask = 1 << 20
)

// multiPathRecord is the part of a MultiPathRecord before its GIDs.
var multiPathRecord = newLayout(nil, []int{1, 3, 20, 8, 8, 1, 7, 16, 12, 4, 2, 6, 2, 6, 2, 6, 8, 2, 6, 8, 8, 56})

// multiPathAsPath has, for each component of a MultiPathRecord, the PathRecord's of the same meaning.
var multiPathAsPath = [...]Mask{
	PathRawTraffic, 0, PathFlowLabel, PathHopLimit, PathTClass, PathReversible, PathNumbPath, PathPKey, PathQoSClass, PathSL,
	PathMTUSelector, PathMTU, PathRateSelector, PathRate, PathLifetimeSelector, PathLifetime, PathServiceIDHigh, 21: PathServiceIDLow,
}

// A MultiPath asks for paths from any of some ports to any of some others.
type MultiPath struct {
	// Path and Mask are what it asks of each, as a query for one path would put it.
	Path                  Record
	Mask                  Mask
	Sources, Destinations [][16]byte
}

// MultiPath decodes a MultiPathRecord whose GIDs fit one datagram, as eleven do.
func (m *MAD) MultiPath() (MultiPath, Status) {
	const gidSize = 16
	r, mask, rest := m.Record(multiPathRecord), m.ComponentMask(), m[SAHeaderSize+multiPathRecord.Size():]
	sources, destinations := int(r.Get(multiSourceCount)), int(r.Get(multiDestinationCount))
	switch {
	case !mask.Has(multiSourceCount | multiDestinationCount):
		return MultiPath{}, StatusInsufficientComponents
	case sources == 0 || destinations == 0:
		return MultiPath{}, StatusRequestInvalid
	case (sources+destinations)*gidSize > len(rest):
		return MultiPath{}, StatusNoResources
	}
	gids := make([][gidSize]byte, sources+destinations)
	for i := range gids {
		copy(gids[i][:], rest[i*gidSize:])
	}
	asked := MultiPath{Path: PathRecord.New(), Sources: gids[:sources], Destinations: gids[sources:]}
	for i, component := range multiPathAsPath {
		if component != 0 && mask.Has(1<<i) {
			asked.Mask |= component
			asked.Path.Set(component, r.Get(1<<i))
		}
	}
	return asked, 0
}
