package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
)

const connectTimeout = 5 * time.Second

// run makes a command of work that needs the server.
func (c *client) run(work func(ctx context.Context, conn *grpc.ClientConn, args []string) error) runFunc {
	return action(func(cmd *cobra.Command, args []string) error {
		conn, err := c.dial(cmd.Context())
		if err != nil {
			return err
		}
		defer conn.Close()
		err = work(cmd.Context(), conn, args)
		s, fromServer := status.FromError(err)
		switch {
		case err == nil || !fromServer:
			return err
		case cmd.Context().Err() != nil:
			return errors.New("interrupted")
		case s.Code() == codes.Unavailable && conn.GetState() == connectivity.TransientFailure:
			return fmt.Errorf("no server answers gRPC at %s: start one with `heddle serve`, or give its address with --server\n%s", c.Address, s.Message())
		}
		return errors.New(s.Message())
	})
}

type listReply interface {
	proto.Message
	GetNextPageToken() string
}

// allPages joins the pages of a list into one reply.
func allPages[R listReply](fetch func(token string) (R, error)) (R, error) {
	all, err := fetch("")
	for page := all; err == nil && page.GetNextPageToken() != ""; {
		page, err = fetch(page.GetNextPageToken())
		if err == nil {
			proto.Merge(all, page)
		}
	}
	if err == nil {
		m := all.ProtoReflect()
		m.Clear(m.Descriptor().Fields().ByName("next_page_token"))
	}
	return all, err
}

// showAll prints every page of a list as one.
func showAll[R listReply](out *output, draw func(*view.Page, R), fetch func(token string) (R, error)) error {
	list, err := allPages(fetch)
	if err != nil {
		return err
	}
	return show(out, list, draw)
}

// receive handles each item of a stream, to its end.
func receive[T any](stream grpc.ServerStreamingClient[T], handle func(*T) error) error {
	for {
		item, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = handle(item)
		}
		if err != nil {
			return err
		}
	}
}

// completeNodes completes the first few arguments, or with none a flag, with names from the server.
func (c *client) completeNodes(kind pb.NodeType, positions int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
		if positions > 0 && len(args) >= positions {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		conn, err := c.dial(cmd.Context())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer conn.Close()
		ctx, cancel := context.WithTimeout(cmd.Context(), connectTimeout)
		defer cancel()
		list, _ := listNodes(ctx, conn, &moment{}, kind) // with no server there is nothing to offer
		for _, name := range shortNames(list.GetNodes()) {
			if strings.HasPrefix(strings.ToLower(name), strings.ToLower(typed)) {
				names = append(names, name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// shortNames gives each host, and each other node, the shortest name that is its alone. A
// shell is offered only plain text, because any host can choose its description.
func shortNames(nodes []*pb.Node) (names []string) {
	plain := regexp.MustCompile(`^\w[\w .:/-]*$`)
	candidates := func(n *pb.Node) []string {
		return slices.Compact([]string{fabric.HostName(n.GetDescription()), n.GetDescription(), n.GetGuid()})
	}
	uses := map[string]int{}
	for _, n := range nodes {
		for _, name := range candidates(n) {
			uses[strings.ToLower(name)]++
		}
	}
	for _, n := range nodes {
		for _, name := range candidates(n) {
			if (name == n.GetHost() || uses[strings.ToLower(name)] == 1) && plain.MatchString(name) {
				names = append(names, name)
				break
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
