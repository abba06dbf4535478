package etcd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

var (
	// ErrConflict means that another SM changed the Intent first.
	ErrConflict = errors.New("another manager changed the partitions or drains first")
	// ErrDiverged means that etcd and this SM each have an Intent that the other does not know.
	ErrDiverged = errors.New("etcd and this manager have different partitions or drains")
)

// reconcile brings etcd and this SM to the later of their two versions. The caller holds mu.
func (s *Intents) reconcile(ctx context.Context) (err error) {
	const attempts = 5
	for range attempts {
		err = s.compare(ctx)
		if !errors.Is(err, ErrConflict) {
			break
		}
	}
	return err
}

func (s *Intents) compare(ctx context.Context) error {
	var reply *clientv3.GetResponse
	err := s.request(ctx, func(ctx context.Context) (err error) {
		reply, err = s.client.Get(ctx, s.key)
		return err
	})
	if err != nil {
		return err
	}
	s.modified = 0
	if len(reply.Kvs) == 0 {
		return s.restore(ctx)
	}
	value := reply.Kvs[0].Value
	s.modified = reply.Kvs[0].ModRevision
	if s.value != nil && bytes.Equal(value, s.value) {
		s.adopt(s.current, value)
		return nil
	}
	ours := s.current
	switch theirs, err := decode(value); {
	case err != nil:
		return fmt.Errorf("etcd's key %s is not an Intent (%w): delete it, or choose another prefix", s.key, err)
	case theirs.stamp() == ours.stamp():
		ours.Caveats = theirs.Caveats
		s.adopt(ours, value)
	case theirs.includes(ours), ours.isBlank():
		s.adopt(theirs, value)
	case ours.includes(theirs), theirs.isBlank():
		return s.restore(ctx)
	case ours.Intent.IsEmpty(), sameContent(ours.Intent, theirs.Intent):
		s.adopt(theirs, value)
	default:
		return fmt.Errorf("%w: revision %d there (partitions: %d, drains: %d) does not follow from revision %d here (partitions: %d, drains: %d). "+
			"To keep etcd's, start this manager with its state.db moved away. To keep this one's, stop the others and delete the key %s", ErrDiverged,
			theirs.Intent.Revision, len(theirs.Intent.Partitions), len(theirs.Intent.Drains),
			ours.Intent.Revision, len(ours.Intent.Partitions), len(ours.Intent.Drains), s.key)
	}
	return nil
}

// restore gives this SM's version to an etcd that is new, wiped or rolled back. Another SM may have had a later one.
func (s *Intents) restore(ctx context.Context) error {
	restored := s.current
	restored.Caveats.Unconfirmed = !restored.isBlank()
	err := s.publish(ctx, restored)
	if err == nil && !s.current.isBlank() {
		s.log.Warn("etcd had no Intent, or an earlier one, and was given this manager's", "key", s.key, "revision", s.current.Intent.Revision)
	}
	return err
}

// publish stores r, unless the key has changed since it was last read.
func (s *Intents) publish(ctx context.Context, r record) error {
	value, err := r.encode()
	if err != nil {
		return err
	}
	if len(value) > maxValueBytes {
		return fmt.Errorf("%w: they take %d KiB, and the limit is %d", ErrTooLarge, len(value)>>10, maxValueBytes>>10)
	}
	var reply *clientv3.TxnResponse
	err = s.request(ctx, func(ctx context.Context) (err error) {
		reply, err = s.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(s.key), "=", s.modified)).Then(clientv3.OpPut(s.key, string(value))).Commit()
		return err
	})
	switch {
	case err != nil && (strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "larger than max")):
		return fmt.Errorf("%w: they take %d KiB, which is over its --max-request-bytes", ErrTooLarge, len(value)>>10)
	case err != nil:
		return err
	case !reply.Succeeded:
		return ErrConflict
	}
	s.adopt(r, value)
	return nil
}

// adopt puts in force a version that etcd holds. If the cache cannot take it, the next poll tries again.
func (s *Intents) adopt(r record, value []byte) {
	if r.stamp() != s.cachedStamp {
		lineage, err := r.lineage()
		if err == nil {
			err = s.cache.CacheIntent(r.Intent, lineage)
		}
		if err == nil {
			s.cachedStamp = r.stamp()
		} else if !s.cacheFailed {
			s.log.Error("the Intent is in etcd but cannot be cached: a start without etcd would enforce an earlier one", "error", err)
		}
		s.cacheFailed = err != nil
	}
	s.current, s.value = r, value
	s.known.Store(&r)
}
