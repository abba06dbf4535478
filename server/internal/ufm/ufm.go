// Package ufm serves the partition routes of NVIDIA's UFM, as ib-kubernetes and
// OpenStack's networking-mlnx-baremetal call them. It is a client of the partition
// service, and so passes the same access check as any other.
package ufm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// Config is what the routes are served from.
type Config struct {
	Partitions pb.PartitionServiceClient
	Status     pb.StatusServiceClient
	// Context returns the context in which to make a request's calls.
	Context func(*http.Request) context.Context
}

type route func(context.Context, *http.Request) (reply any, _ error)

// Handler serves the routes under /ufmRest.
func Handler(c Config) http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]route{
		"GET /app/ufm_version":                         bare(c.version),
		"GET /resources/pkeys":                         withGUIDsData(c.list),
		"GET /resources/pkeys/{pkey}":                  withGUIDsData(c.get),
		"POST /resources/pkeys":                        withBody(c.add),
		"PUT /resources/pkeys":                         withBody(c.replace),
		"DELETE /resources/pkeys/{pkey}":               bare(c.delete),
		"DELETE /resources/pkeys/{pkey}/guids/{guids}": bare(c.removeListed),
		"POST /actions/remove_guids_from_pkey":         withBody(c.remove),
	} {
		pattern = strings.Replace(pattern, " ", " /ufmRest", 1)
		mux.Handle(pattern, c.handle(serve))
		mux.Handle(pattern+"/{$}", c.handle(serve))
	}
	return mux
}

func (c Config) handle(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, token, basic := r.BasicAuth(); basic {
			r.Header.Set("Authorization", "Bearer "+token)
		}
		w.Header().Set("Content-Type", "application/json")
		reply, err := serve(c.Context(r), r)
		if err != nil {
			// With no challenge, so that a browser never keeps the token and sends it unasked.
			w.WriteHeader(runtime.HTTPStatusFromCode(status.Code(err)))
			reply = map[string]string{"error": status.Convert(err).Message()}
		}
		text, _ := json.Marshal(reply)                           // it holds only strings and booleans
		_, _ = w.Write(append(fabric.PrintableJSON(text), '\n')) // the client has gone
	}
}

// done fails unless the change is in force: these clients hand a host to its tenant on any success, and retry on a failure.
func done(result *pb.ChangeResult, err error) (any, error) {
	if err == nil && !result.GetApplied() {
		err = status.Errorf(codes.Unavailable, "the change is stored, but the fabric has not confirmed it: %s", result.GetReason())
	}
	return struct{}{}, err
}

// key spells out that UFM's keys are hexadecimal, with or without 0x.
func key(text string) string { return "0x" + strings.TrimPrefix(strings.ToLower(text), "0x") }

func (e edit) members() (members []*pb.Member) {
	for _, guid := range e.GUIDs {
		members = append(members, &pb.Member{Guid: guid, Full: e.Membership != "limited"})
	}
	return members
}

func (c Config) add(ctx context.Context, e edit) (*pb.ChangeResult, error) {
	return c.Partitions.AddMembers(ctx, &pb.AddMembersRequest{Pkey: key(e.PKey), Members: e.members(), Index0: e.Index0, Ipoib: e.IPOverIB})
}

func (c Config) replace(ctx context.Context, e edit) (*pb.ChangeResult, error) {
	return c.Partitions.SetPartition(ctx, &pb.SetPartitionRequest{
		Pkey: key(e.PKey), Members: e.members(), Index0: e.Index0 != nil && *e.Index0, Ipoib: e.IPOverIB == nil || *e.IPOverIB,
	})
}

func (c Config) remove(ctx context.Context, e edit) (*pb.ChangeResult, error) {
	if e.Index0 != nil || e.IPOverIB != nil || e.Membership != "" {
		return nil, status.Error(codes.InvalidArgument, "removing GUIDs takes only pkey and guids: leave out index0, ip_over_ib and membership")
	}
	return c.Partitions.RemoveMembers(ctx, &pb.RemoveMembersRequest{Pkey: key(e.PKey), Members: e.members()})
}

func (c Config) removeListed(ctx context.Context, r *http.Request) (any, error) {
	return done(c.remove(ctx, edit{PKey: r.PathValue("pkey"), GUIDs: strings.Split(r.PathValue("guids"), ",")}))
}

func (c Config) delete(ctx context.Context, r *http.Request) (any, error) {
	return done(c.Partitions.DeletePartition(ctx, &pb.DeletePartitionRequest{Pkey: key(r.PathValue("pkey"))}))
}

func (c Config) version(ctx context.Context, _ *http.Request) (any, error) {
	s, err := c.Status.GetStatus(ctx, &pb.GetStatusRequest{})
	return map[string]string{"ufm_release_version": "heddle-" + s.GetVersion()}, err
}

type partition struct {
	Name     string   `json:"partition"`
	IPOverIB bool     `json:"ip_over_ib"`
	GUIDs    []member `json:"guids,omitzero"`
}

type member struct {
	GUID       string `json:"guid"`
	Membership string `json:"membership"`
	Index0     bool   `json:"index0"`
}

// describe leaves out the members that are named by host or by set, which UFM has no form for.
func describe(p *pb.Partition, withGUIDs bool) partition {
	out := partition{Name: p.GetName(), IPOverIB: p.GetIpoib()}
	if !withGUIDs {
		return out
	}
	out.GUIDs = []member{}
	for _, m := range p.GetMembers() {
		if guid, named := strings.CutPrefix(m.GetGuid(), "0x"); named {
			out.GUIDs = append(out.GUIDs, member{guid, map[bool]string{true: "full", false: "limited"}[m.GetFull()], p.GetIndex0()})
		}
	}
	return out
}

func (c Config) get(ctx context.Context, r *http.Request) (any, error) {
	p, err := c.Partitions.GetPartition(ctx, &pb.GetPartitionRequest{Pkey: key(r.PathValue("pkey"))})
	return describe(p, wantsGUIDs(r)), err
}

func (c Config) list(ctx context.Context, r *http.Request) (any, error) {
	const everyPartition = 5000 // more than there can be
	list, err := c.Partitions.ListPartitions(ctx, &pb.ListPartitionsRequest{PageSize: everyPartition})
	byKey := map[string]partition{}
	for _, p := range list.GetPartitions() {
		byKey[fmt.Sprint("0x", strings.TrimLeft(p.GetPkey(), "0x"))] = describe(p, true)
	}
	if wantsGUIDs(r) {
		return byKey, err
	}
	return slices.Sorted(maps.Keys(byKey)), err
}
