package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	defaultPageSize = 1000
	maxPageSize     = 5000
)

type listRequest interface {
	proto.Message
	GetPageSize() int32
	GetPageToken() string
}

type pagedRequest interface {
	listRequest
	moment
}

// current is a request for a list that has no history.
type current struct{ listRequest }

func (current) GetGeneration() uint64         { return 0 }
func (current) GetAt() *timestamppb.Timestamp { return nil }

// A cursor is where a page starts. Its token is good only for the same list with
// the same filters.
type cursor struct {
	place
	size int
}

type place struct {
	Request    uint32 // a checksum of the request, without its paging
	Generation uint64
	Position   uint64 // what it counts is up to the list; zero on the first page
}

func newCursor(r pagedRequest) (cursor, error) {
	if r.GetPageSize() < 0 {
		return cursor{}, invalid("page_size is %d: want 0 to %d", r.GetPageSize(), maxPageSize)
	}
	c := cursor{place{Request: fingerprint(r)}, min(cmp.Or(int(r.GetPageSize()), defaultPageSize), maxPageSize)}
	if r.GetPageToken() == "" {
		return c, checkMoment(r)
	}
	want := c.Request
	raw, err := base64.RawURLEncoding.DecodeString(r.GetPageToken())
	if err == nil {
		_, err = binary.Decode(raw, binary.BigEndian, &c.place)
	}
	if err != nil || c.Request != want {
		return cursor{}, invalid("page_token is not from this list: repeat the request with the token of its previous page")
	}
	return c, nil
}

func fingerprint(r pagedRequest) uint32 {
	filters := proto.Clone(r).ProtoReflect()
	kind := filters.Descriptor()
	filters.Clear(kind.Fields().ByName("page_size"))
	filters.Clear(kind.Fields().ByName("page_token"))
	// It cannot fail: the request has just been decoded.
	wire, _ := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(kind.Name()), filters.Interface())
	return crc32.ChecksumIEEE(wire)
}

func (c cursor) token(position uint64) string {
	raw, _ := binary.Append(nil, binary.BigEndian, place{c.Request, c.Generation, position}) // fails only for types of no fixed size
	return base64.RawURLEncoding.EncodeToString(raw)
}

// page opens a list of one snapshot's contents: the same snapshot on every page.
func (s source) page(ctx context.Context, r pagedRequest) (cursor, *fabric.Snapshot, error) {
	c, err := newCursor(r)
	if err != nil {
		return c, nil, err
	}
	if c.Generation != 0 {
		snapshot, err := s.generation(ctx, c.Generation)
		return c, snapshot, err
	}
	snapshot, err := s.snapshot(ctx, r)
	if err == nil {
		c.Generation = snapshot.Generation
	}
	return c, snapshot, err
}

// cut returns the cursor's page of items, and the token of the next page.
func cut[T any](c cursor, items []T) (page []T, next string) {
	rest := items[min(c.Position, uint64(len(items))):]
	if len(rest) <= c.size {
		return rest, ""
	}
	return rest[:c.size], c.token(c.Position + uint64(c.size))
}
