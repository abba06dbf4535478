// Package strict refuses the parts of an HTTP request that its route would not
// read. A dry run that is asked for in the wrong place must not become a change.
package strict

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Query returns the parameters. Unlike URL.Query, it drops no malformed one.
func Query(r *http.Request) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the query is malformed: %v", err)
	}
	return query, nil
}

// Only refuses every parameter but those named.
func Only(r *http.Request, names ...string) error {
	query, err := Query(r)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(names, name) {
			return Unknown(name, names)
		}
	}
	return err
}

// Unknown is the refusal of a parameter.
func Unknown(name string, known []string) error {
	takes := "none"
	if len(known) > 0 {
		takes = strings.Join(known, ", ")
	}
	return status.Errorf(codes.InvalidArgument, "unknown query parameter %.64q: this route takes %s", name, takes)
}

// TakesBody reports whether the routes of the request's method read a body.
func TakesBody(r *http.Request) bool {
	return r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch
}

// NoBody refuses a body, unless it says nothing: some clients send {} with every request.
func NoBody(r *http.Request) error {
	const quoted = 64
	start, err := io.ReadAll(io.LimitReader(r.Body, quoted))
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "the body: %v", err)
	}
	content := string(bytes.Join(bytes.Fields(start), nil))
	if len(start) < quoted && (content == "" || content == "{}" || content == "null") {
		return nil
	}
	return status.Errorf(codes.InvalidArgument, "%s takes no body, and was sent %q: give its fields, if it has any, as query parameters", r.Method, start)
}
