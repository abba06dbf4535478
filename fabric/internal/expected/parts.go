package expected

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/heddle-sm/heddle/fabric"
)

// PartCount is how many parts a Fabric is stored in, so that one host's reboot rewrites a few kilobytes.
const PartCount = 64

const maxPartBytes = 64 << 20

// Parts is a Fabric in the pieces that it is stored in, each in GUID order.
type Parts [PartCount][]*fabric.ExpectedNode

// partOf is part of the stored format. It mixes the bits, since GUIDs come in strides.
func partOf(guid fabric.GUID) int { return int(uint64(guid) * 0x9e3779b97f4a7c15 >> 58) }

// Split returns the parts. One that has not changed has the same pointers as before.
func (f *Fabric) Split() *Parts {
	parts := new(Parts)
	for guid, n := range f.nodes {
		parts[partOf(guid)] = append(parts[partOf(guid)], n)
	}
	for _, part := range parts {
		slices.SortFunc(part, func(a, b *fabric.ExpectedNode) int { return cmp.Compare(a.GUID, b.GUID) })
	}
	return parts
}

// Join is the reverse of Split.
func (p *Parts) Join() *Fabric {
	nodes := map[fabric.GUID]*fabric.ExpectedNode{}
	for _, part := range p {
		for _, n := range part {
			nodes[n.GUID] = n
		}
	}
	return newFabric(nodes)
}

// compressors are a megabyte each.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// EncodePart returns gob in gzip, so the names in fabric.ExpectedNode are part of the format. An empty part has no bytes.
func EncodePart(part []*fabric.ExpectedNode) ([]byte, error) {
	if len(part) == 0 {
		return nil, nil
	}
	var encoded bytes.Buffer
	compressed, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressed)
	compressed.Reset(&encoded)
	err := errors.Join(gob.NewEncoder(compressed).Encode(part), compressed.Close())
	return encoded.Bytes(), err
}

// DecodePart is the reverse of EncodePart.
func DecodePart(encoded []byte) (part []*fabric.ExpectedNode, _ error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	compressed, err := gzip.NewReader(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(io.LimitReader(compressed, maxPartBytes)).Decode(&part); err != nil {
		return nil, err
	}
	for _, n := range part {
		if len(n.Ports) < 2 || len(n.Ports) > fabric.MaxPorts+1 {
			return nil, fmt.Errorf("%v has %d ports", n.GUID, len(n.Ports)-1)
		}
	}
	return part, nil
}
