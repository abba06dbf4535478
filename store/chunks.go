package store

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// A snapshot's compressed stream is cut into chunks and committed in batches,
// so that no more than one batch of it is ever in memory.
const (
	chunkSize = 256 << 10
	batchSize = 16 * chunkSize
)

func chunkKey(generation uint64, index uint32) []byte {
	return binary.BigEndian.AppendUint32(number(generation), index)
}

type chunkWriter struct {
	file       *file
	generation uint64
	next       uint32
	batch      []byte
	written    int64
}

func (w *chunkWriter) Write(data []byte) (int, error) {
	w.batch = append(w.batch, data...)
	w.written += int64(len(data))
	if len(w.batch) < batchSize {
		return len(data), nil
	}
	return len(data), w.file.update(w.flush)
}

func (w *chunkWriter) flush(tx *bolt.Tx) error {
	b := appendOnly(tx, chunksBucket)
	if w.next == 0 { // clear what a failed or killed write left behind
		if err := b.deleteWhile(number(w.generation), func(_, _ []byte) bool { return true }); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(w.batch, chunkSize) {
		if err := b.put(chunkKey(w.generation, w.next), chunk); err != nil {
			return err
		}
		w.next++
	}
	w.batch = w.batch[:0]
	return nil
}

// appendOnly returns a bucket whose pages are filled to the brim, as suits keys that only rise.
func appendOnly(tx *bolt.Tx, name string) bucket {
	b := bucketOf(tx, name)
	b.FillPercent = 1
	return b
}

// A chunkReader takes a transaction for each chunk: a long one would hold the writer up.
type chunkReader struct {
	file       *file
	generation uint64
	next       uint32
	chunk      bytes.Buffer
}

func (r *chunkReader) Read(into []byte) (int, error) {
	if r.chunk.Len() == 0 {
		if err := r.file.view(r.fetch); err != nil {
			return 0, err
		}
		if r.chunk.Len() == 0 {
			return 0, io.EOF
		}
	}
	return r.chunk.Read(into)
}

func (r *chunkReader) fetch(tx *bolt.Tx) error {
	chunk, err := bucketOf(tx, chunksBucket).get(chunkKey(r.generation, r.next))
	r.chunk.Write(chunk)
	r.next++
	return err
}
