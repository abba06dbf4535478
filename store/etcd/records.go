package etcd

import (
	"context"
	"maps"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// maxOperations is etcd's default for one transaction.
const maxOperations = 128

// Records are the engine's shared records, one key each. They use the connection of an Intents.
type Records struct {
	client *clientv3.Client
	prefix string
}

// Records returns those of the same fabric.
func (s *Intents) Records() *Records {
	return &Records{client: s.client, prefix: strings.TrimSuffix(s.key, "intent") + "records/"}
}

// Records returns those whose names start with the prefix, as a quorum has them.
func (r *Records) Records(ctx context.Context, prefix string) (map[string][]byte, error) {
	records := map[string][]byte{}
	err := request(ctx, r.client, func(ctx context.Context) error {
		reply, err := r.client.Get(ctx, r.prefix+prefix, clientv3.WithPrefix())
		if err != nil {
			return err
		}
		for _, kv := range reply.Kvs {
			records[string(kv.Key[len(r.prefix):])] = kv.Value
		}
		return nil
	})
	return records, err
}

// SaveRecords updates those records alone. An empty value removes one. More than one
// transaction can take are written in several, the first names last.
func (r *Records) SaveRecords(ctx context.Context, records map[string][]byte) error {
	var batch []clientv3.Op
	size := 0
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(records))) {
		value := records[name]
		if len(batch) == maxOperations || size+len(value) > maxValueBytes/2 {
			if err := r.commit(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		op := clientv3.OpPut(r.prefix+name, string(value))
		if len(value) == 0 {
			op = clientv3.OpDelete(r.prefix + name)
		}
		batch, size = append(batch, op), size+len(value)
	}
	return r.commit(ctx, batch)
}

func (r *Records) commit(ctx context.Context, batch []clientv3.Op) error {
	return request(ctx, r.client, func(ctx context.Context) error {
		_, err := r.client.Txn(ctx).Then(batch...).Commit()
		return err
	})
}
