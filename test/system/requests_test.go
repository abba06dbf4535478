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
