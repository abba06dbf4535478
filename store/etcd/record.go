package etcd

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	// etcd takes requests of 1.5 MiB unless it is told otherwise.
	maxValueBytes    = 1500 << 10
	maxUnpackedBytes = 256 << 20
	maxStamps        = 1024
)

// ErrTooLarge means that an Intent does not fit in one value of etcd.
var ErrTooLarge = errors.New("the partitions and drains are too large for etcd")

// A record is one version of the Intent. It is stored as gob, in gzip: the field names are part of the format.
type record struct {
	Intent *fabric.Intent
	// Stamps has a random number for the first version and each of the latest,
	// ending with this one. Revisions alone cannot show that etcd was wiped or
	// rolled back and then written again.
	Stamps []uint64
	// Caveats change without a new version, and are not cached.
	Caveats fabric.IntentCaveats
}

// then returns the version that follows r.
func (r record) then(intent *fabric.Intent) record {
	stamps := append(slices.Clone(r.Stamps), rand.Uint64())
	if len(stamps) > maxStamps {
		stamps = slices.Delete(stamps, 1, 2)
	}
	return record{Intent: intent, Stamps: stamps, Caveats: r.Caveats}
}

func (r record) stamp() uint64 { return r.Stamps[len(r.Stamps)-1] }

// includes reports whether r is the other version, or was made from it.
func (r record) includes(other record) bool {
	forgotten := r.Stamps[0] == other.Stamps[0] && r.Intent.Revision >= other.Intent.Revision+maxStamps-1
	return forgotten || slices.Contains(r.Stamps, other.stamp())
}

// isBlank reports whether nobody has ever asked for anything.
func (r record) isBlank() bool { return r.Intent.Revision == 0 && r.Intent.IsEmpty() }

func (r record) encode() ([]byte, error) {
	var value bytes.Buffer
	compressed := gzip.NewWriter(&value)
	if err := errors.Join(gob.NewEncoder(compressed).Encode(r), compressed.Close()); err != nil {
		return nil, err
	}
	return value.Bytes(), nil
}

func decode(value []byte) (r record, _ error) {
	compressed, err := gzip.NewReader(bytes.NewReader(value))
	if err != nil {
		return record{}, err
	}
	whole, err := io.ReadAll(io.LimitReader(compressed, maxUnpackedBytes)) // to the end, where the checksum is
	if err != nil {
		return record{}, err
	}
	if err := gob.NewDecoder(bytes.NewReader(whole)).Decode(&r); err != nil {
		return record{}, err
	}
	if r.Intent == nil || len(r.Stamps) == 0 {
		return record{}, errors.New("it is incomplete")
	}
	for i := range r.Intent.Partitions {
		if err := r.Intent.Partitions[i].Validate(); err != nil {
			return record{}, err
		}
	}
	return r, nil
}

// lineage is the record without its content, which the cache keeps by itself.
func (r record) lineage() ([]byte, error) {
	return record{Intent: &fabric.Intent{Revision: r.Intent.Revision}, Stamps: r.Stamps}.encode()
}

// cached returns the version that the cache holds, and whether it has ever followed etcd.
func cached(cache Cache) (_ record, followed bool, _ error) {
	lineage, err := cache.IntentLineage()
	if err != nil || len(lineage) == 0 {
		return record{}.then(cache.Intent()), false, err
	}
	r, err := decode(lineage)
	if err != nil {
		return record{}, false, fmt.Errorf("the cached Intent cannot be read: %w", err)
	}
	if r.Intent.Revision != cache.Intent().Revision { // it was changed while running without etcd
		return r.then(cache.Intent()), true, nil
	}
	return record{Intent: cache.Intent(), Stamps: r.Stamps}, true, nil
}

// sameContent compares encodings, to which an empty list and none are alike. It leaves out Revision,
// Confirmed and Audit: they tell how a version came about, which differs between any two that it is asked about.
func sameContent(a, b *fabric.Intent) bool {
	x, errX := record{Intent: &fabric.Intent{Partitions: a.Partitions, Drains: a.Drains, Enable: a.Enable}}.encode()
	y, errY := record{Intent: &fabric.Intent{Partitions: b.Partitions, Drains: b.Drains, Enable: b.Enable}}.encode()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
