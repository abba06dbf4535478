package cli

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 1, 9, 30, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"03:12":                "2026-03-01T02:12:00Z",
		"23:00":                "2026-02-28T22:00:00Z",
		"90m":                  "2026-03-01T07:00:00Z",
		"2026-02-01":           "2026-01-31T23:00:00Z",
		"2026-02-01 03:12":     "2026-02-01T02:12:00Z",
		"2026-02-01 03:12:05":  "2026-02-01T02:12:05.999999999Z",
		"2026-02-01T03:12:05Z": "2026-02-01T03:12:05Z",
	} {
		if got, err := parseTime(text, now); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
	if got, err := parseTime("01/02/2026", now); err == nil {
		t.Errorf("an ambiguous date was read as %v", got)
	}
}

func TestNoFlagShowsAParsersError(t *testing.T) {
	var try func(*cobra.Command)
	try = func(c *cobra.Command) {
		c.Flags().VisitAll(func(f *pflag.Flag) {
			for _, value := range []string{"2q!", "99999999999999999999999"} {
				err := c.Flags().Set(f.Name, value)
				if text := fmt.Sprint(explainFlag(c, err)); strings.Contains(text, "strconv.") || strings.Contains(text, ": time: ") {
					t.Errorf("%s: %s", c.CommandPath(), text)
				}
			}
		})
		for _, sub := range c.Commands() {
			try(sub)
		}
	}
	try(newRoot())
}

func TestCompletionOffersOnlyPlainUniqueNames(t *testing.T) {
	var nodes []*pb.Node
	for i, description := range []string{"a mlx5_0", "b mlx5_0", "b mlx5_1", "$(date)", "twin", "Twin", ""} {
		nodes = append(nodes, &pb.Node{Guid: fmt.Sprint("0x", i), Description: description})
	}
	if got, want := shortNames(nodes), []string{"0x3", "0x4", "0x5", "0x6", "a", "b mlx5_0", "b mlx5_1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPagesAreJoined(t *testing.T) {
	pages := map[string]*pb.ListNodesResponse{
		"":  {Nodes: []*pb.Node{{Guid: "1"}}, NextPageToken: "b"},
		"b": {Nodes: []*pb.Node{{Guid: "2"}}, NextPageToken: "c"},
		"c": {Nodes: []*pb.Node{{Guid: "3"}}},
	}
	got, err := allPages(func(token string) (*pb.ListNodesResponse, error) { return pages[token], nil })
	if want := (&pb.ListNodesResponse{Nodes: []*pb.Node{{Guid: "1"}, {Guid: "2"}, {Guid: "3"}}}); err != nil || !proto.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheManualNamesEveryCommandAndSetting(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	require := func(name string) {
		if !bytes.Contains(manual, []byte("`"+name)) {
			t.Errorf("docs/cli.md does not mention %s", name)
		}
	}
	for _, cmd := range newRoot().Commands() {
		require(cmd.Name())
	}
	serveCommand().Flags().VisitAll(func(f *pflag.Flag) { require(f.Name + "`") })
}

func TestTheLocalTokenGoesOnlyToTheFoldersServer(t *testing.T) {
	for _, c := range []struct {
		listening, reached string
		want               bool
	}{
		{"127.0.0.1:7421\n", "127.0.0.1:7421", true},
		{"[::]:7421\n", "127.0.0.1:7421", true},
		{"127.0.0.1:7421\n", "[::1]:7421", false},
		{"127.0.0.1:7421\n", "127.0.0.1:7422", false},
		{"", "", false},
	} {
		if listensAt(c.listening, c.reached) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
