package ufm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/server/internal/strict"
)

const guidsData = "guids_data"

// bare is for a route that takes no body, and no parameter but those named.
func bare(serve route, parameters ...string) route {
	return func(ctx context.Context, r *http.Request) (any, error) {
		if err := cmp.Or(strict.Only(r, parameters...), strict.NoBody(r)); err != nil {
			return nil, err
		}
		return serve(ctx, r)
	}
}

func withGUIDsData(serve route) route {
	return bare(func(ctx context.Context, r *http.Request) (any, error) {
		values, given := r.URL.Query()[guidsData]
		value := strings.ToLower(strings.Join(values, ","))
		if given && value != "true" && value != "false" {
			return nil, status.Errorf(codes.InvalidArgument, "%s is %.20q: want true or false, once", guidsData, value)
		}
		return serve(ctx, r)
	}, guidsData)
}

func wantsGUIDs(r *http.Request) bool { return strings.EqualFold(r.URL.Query().Get(guidsData), "true") }

// An edit is the body of a request that changes a partition.
type edit struct {
	PKey       string   `json:"pkey"`
	GUIDs      []string `json:"guids"`
	Index0     *bool    `json:"index0"`
	IPOverIB   *bool    `json:"ip_over_ib"`
	Membership string   `json:"membership"` // full unless it is given
}

func withBody(apply func(context.Context, edit) (*pb.ChangeResult, error)) route {
	return func(ctx context.Context, r *http.Request) (any, error) {
		if err := strict.Only(r); err != nil {
			return nil, err
		}
		e, err := readEdit(r.Body)
		if err != nil {
			return nil, status.Errorf(codes.InvalidArgument, "the body: %.200v", err)
		}
		e.Membership = strings.ToLower(e.Membership)
		if e.Membership != "" && e.Membership != "full" && e.Membership != "limited" {
			return nil, status.Errorf(codes.InvalidArgument, "membership is %.20q: want full or limited", e.Membership)
		}
		return done(apply(ctx, e))
	}
}

func readEdit(body io.Reader) (e edit, _ error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return e, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&e); err != nil {
		return e, err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return e, errors.New("there is text after its end")
	}
	return e, refuseRepeats(text)
}

// refuseRepeats checks a valid object. Decoding keeps only the last of two fields whose names differ at most in case.
func refuseRepeats(object []byte) error {
	decoder, seen := json.NewDecoder(bytes.NewReader(object)), map[string]bool{}
	_, err := decoder.Token() // the brace
	for err == nil && decoder.More() {
		token, _ := decoder.Token()
		name := strings.ToLower(fmt.Sprint(token))
		if seen[name] {
			return fmt.Errorf("%q is given twice", name)
		}
		seen[name] = true
		err = decoder.Decode(new(json.RawMessage))
	}
	return err
}
