package etcd

import (
	"bytes"
	"fmt"
	"maps"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestRecordsKeepTheirKeysAndMayOutgrowATransaction(t *testing.T) {
	s := open(t, configFor(t, peers.StartEtcdCluster(t, 1)[0]))
	want := map[string][]byte{}
	for i := range 200 {
		want[fmt.Sprint("part/", i)] = bytes.Repeat([]byte{byte(i)}, 100*(i+1))
	}
	for _, records := range []map[string][]byte{want, {"head": {7}, "part/3": nil}} {
		if err := s.Records().SaveRecords(t.Context(), records); err != nil {
			t.Fatal(err)
		}
	}
	delete(want, "part/3")
	if got := must(s.Records().Records(t.Context(), "part/")); !maps.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("read %d records, which are not the %d that were saved", len(got), len(want))
	}
	if stored := must(s.client.Get(t.Context(), "/heddle/records/head")).Kvs; len(stored) != 1 || !bytes.Equal(stored[0].Value, []byte{7}) {
		t.Errorf("etcd holds %v", stored)
	}
}
