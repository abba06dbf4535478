package system

import (
	"net/http"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func TestAMisplacedFieldChangesNothing(t *testing.T) {
	t.Parallel()
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	token := addToken(t, h, "operator")
	expect := func(verb, path, body string, want int) string {
		t.Helper()
		code, reply := rest(t, h, token, verb, path, body)
		if code != want {
			t.Fatalf("%s %s %s: got %d %s, want %d", verb, path, body, code, reply, want)
		}
		return reply
	}
	expect(http.MethodPut, "/v1/partitions/0x10", `{"name":"blue","members":[{"host":"node00001"}]}`, http.StatusOK)
	read := expect(http.MethodGet, "/v1/partitions/0x10", "", http.StatusOK)
	for _, spelling := range []string{"0x10", "0x8010", "blue"} {
		expect(http.MethodPut, "/v1/partitions/"+spelling, read, http.StatusOK)
	}

	expect(http.MethodDelete, "/v1/partitions/0x10", `{"dryRun":true}`, http.StatusBadRequest)
	expect(http.MethodDelete, "/ufmRest/resources/pkeys/0x10?dryRun=true", "", http.StatusBadRequest)
	expect(http.MethodPut, "/v1/partitions/blue", `{"pkey":"0x20"}`, http.StatusBadRequest)
	expect(http.MethodPut, "/v1/partitions/0x10", `{"pkey":"red"}`, http.StatusBadRequest)
	expect(http.MethodDelete, "/v1/partitions/0x10?dryRun=true", "", http.StatusOK)
	if now := expect(http.MethodGet, "/v1/partitions/0x10", "", http.StatusOK); !strings.Contains(now, "node00001") {
		t.Errorf("the partition is now %s", now)
	}
}

func TestARevisionIsAPreconditionOverREST(t *testing.T) {
	t.Parallel()
	h := peers.StartHeddle(t, "--fabric", "sim")
	h.AwaitUp(t)
	token := addToken(t, h, "operator")
	for _, c := range []struct {
		verb, path, body string
		code             int
		reply            string
	}{
		{http.MethodPut, "/v1/partitions/0x10", `{"members":[{"host":"node[00001-00002]"}],"ifRevision":0}`, http.StatusOK, "revision"},
		{http.MethodPut, "/v1/partitions/0x10", `{"ifRevision":0}`, http.StatusConflict, "at revision 1, not 0"},
		{http.MethodPost, "/v1/partitions/0x10:addMembers", `{"ifRevision":0}`, http.StatusConflict, "not 0"},
		{http.MethodPost, "/v1/partitions/0x10:removeMembers", `{"ifRevision":2}`, http.StatusConflict, "not 2"},
		{http.MethodDelete, "/v1/partitions/0x10?ifRevision=0", "", http.StatusConflict, "not 0"},
		{http.MethodPost, "/v1/drains", `{"target":"leaf0002/8","ifRevision":0}`, http.StatusConflict, "not 0"},
		{http.MethodDelete, "/v1/drains/leaf0002/8?ifRevision=0", "", http.StatusConflict, "not 0"},
		{http.MethodPost, "/v1/ports:enable", `{"target":"leaf0002/8","ifRevision":0}`, http.StatusConflict, "not 0"},
		{http.MethodGet, "/v1/partitions/0x10", "", http.StatusOK, `"node00002"`},
		{http.MethodDelete, "/v1/partitions/0x10?ifRevision=1", "", http.StatusOK, "revision"},
		{http.MethodGet, "/v1/events?tail=5", "", http.StatusOK, `"delete_partition"`},
	} {
		if code, reply := rest(t, h, token, c.verb, c.path, c.body); code != c.code || !strings.Contains(reply, c.reply) {
			t.Errorf("%s %s %s: got %d %s, want %d and %s", c.verb, c.path, c.body, code, reply, c.code, c.reply)
		}
	}
}
