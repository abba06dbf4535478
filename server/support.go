package server

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const (
	bundledEvents     = 5000
	bundledLFTEntries = 4 << 20 // the largest fabrics' tables would be gigabytes of text
)

// Support is what only the program can add to a support bundle. Neither part may hold a key.
type Support struct {
	Settings  string
	WritePcap func(io.Writer) error // nil if no packets are kept
}

type supportService struct {
	pb.UnimplementedSupportServiceServer
	source
	Support
	status *statusService
	turn   turn
}

// A bundled is one file of a bundle.
type bundled struct {
	name  string
	write func(io.Writer) error
}

func (s *supportService) CreateSupportBundle(_ *pb.CreateSupportBundleRequest, stream grpc.ServerStreamingServer[pb.Chunk]) error {
	if err := s.turn.take(stream.Context()); err != nil {
		return err
	}
	defer s.turn.giveBack()
	return sendFile(stream, s.latestGeneration(), func(w io.Writer) error { return writeBundle(w, s.contents(stream.Context())) })
}

// contents starts with the packets, which are the first to be overwritten.
func (s *supportService) contents(ctx context.Context) (all []bundled) {
	if s.WritePcap != nil {
		all = append(all, bundled{"packets.pcap", s.WritePcap})
	}
	all = append(all,
		bundledText("version.txt", fmt.Sprintf("heddle %s %s %s/%s\n", s.status.version, runtime.Version(), runtime.GOOS, runtime.GOARCH)),
		bundledText("settings.yaml", s.Settings),
		bundledReply("status.json", func() (proto.Message, error) { return s.status.GetStatus(ctx, &pb.GetStatusRequest{}) }),
		bundledReply("events.json", s.recentEvents),
	)
	if snapshot := s.manager.Snapshot(); snapshot != nil {
		all = append(all,
			bundled{"topology.ibnetdiscover", func(w io.Writer) error { return files.WriteTopology(w, snapshot.Topology) }},
			bundled{"lfts.txt", func(w io.Writer) error { return writeLFTs(w, snapshot) }},
		)
	}
	return all
}

func bundledText(name, text string) bundled {
	return bundled{name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func bundledReply(name string, ask func() (proto.Message, error)) bundled {
	return bundled{name, func(w io.Writer) error {
		reply, err := ask()
		if err != nil {
			return err
		}
		format := JSON()
		format.Multiline = true
		_, err = fmt.Fprintln(w, format.Format(reply))
		return err
	}}
}

func (s *supportService) recentEvents() (proto.Message, error) {
	last, _ := s.history.LastEvent()
	events, err := s.history.Events(last-min(last, bundledEvents), bundledEvents)
	reply := &pb.ListEventsResponse{Generation: s.latestGeneration(), LastSequence: last}
	for _, e := range events {
		reply.Events = append(reply.Events, event(e))
	}
	return reply, err
}

func writeLFTs(w io.Writer, snapshot *fabric.Snapshot) error {
	entries := 0
	for _, n := range snapshot.Topology.Nodes() {
		table := snapshot.Tables[n.GUID]
		if table == nil {
			continue
		}
		entries += int(table.Top())
		if entries > bundledLFTEntries {
			return fmt.Errorf("it stops before %s, at the limit of %d entries", n.Name(), bundledLFTEntries)
		}
		if err := files.WriteTable(w, snapshot.Topology, n, table); err != nil {
			return err
		}
	}
	return nil
}

// writeBundle goes on past a file that fails, and names it: a bundle is wanted most when something is broken.
func writeBundle(w io.Writer, contents []bundled) error {
	archive := zip.NewWriter(w)
	add := func(file bundled) error {
		into, err := archive.CreateHeader(&zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		return file.write(into)
	}
	var missing error
	for _, file := range contents {
		if err := add(file); err != nil {
			missing = errors.Join(missing, fmt.Errorf("%s: %w", file.name, err))
		}
	}
	if missing != nil {
		if err := add(bundledText("incomplete.txt", missing.Error()+"\n")); err != nil {
			return err
		}
	}
	return archive.Close()
}
