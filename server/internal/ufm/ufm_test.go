package ufm

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

type partitions struct {
	pb.PartitionServiceClient
	applied bool
}

func (p partitions) AddMembers(context.Context, *pb.AddMembersRequest, ...grpc.CallOption) (*pb.ChangeResult, error) {
	return &pb.ChangeResult{Revision: 1, Applied: p.applied}, nil
}

func TestOnlyAChangeInForceIsAcknowledged(t *testing.T) {
	for applied, want := range map[bool]int{true: http.StatusOK, false: http.StatusServiceUnavailable} {
		reply, body := httptest.NewRecorder(), strings.NewReader(`{"pkey": "0x10", "guids": ["0002c90300100291"]}`)
		Handler(Config{Partitions: partitions{applied: applied}, Context: (*http.Request).Context}).
			ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/ufmRest/resources/pkeys", body))
		if reply.Code != want {
			t.Errorf("applied %v: got %d %s", applied, reply.Code, reply.Body)
		}
	}
}
