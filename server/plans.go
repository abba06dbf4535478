package server

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/cabling"
)

const planTimeout = time.Minute

// A planPiece is one message of a request that carries a cabling plan.
type planPiece interface {
	proto.Message
	GetPlan() []byte
	GetPlanName() string
}

func planName(given string) string { return fabric.Printable(cmp.Or(given, "plan")) }

// openPlan returns the text of the plan, as it arrives. The caller must call done.
func openPlan[P planPiece](first P, next func() (P, error)) (_ io.Reader, done func()) {
	// Recv has no deadline of its own. It fails, and so the goroutine ends, when the call returns.
	text, sender := io.Pipe()
	go func() { sender.CloseWithError(receivePlan(first, next, sender)) }()
	late := time.AfterFunc(planTimeout, func() {
		sender.CloseWithError(status.Errorf(codes.DeadlineExceeded, "the plan did not arrive within %v", planTimeout))
	})
	return text, func() {
		late.Stop()
		text.Close()
	}
}

// optionalPlan returns nil if the request has neither a plan nor a name for one.
func optionalPlan[P planPiece](first P, next func() (P, error)) (*cabling.Plan, error) {
	arriving, done := openPlan(first, next)
	defer done()
	text := bufio.NewReader(arriving)
	_, err := text.Peek(1)
	if errors.Is(err, io.EOF) && first.GetPlanName() == "" {
		return nil, nil
	}
	plan, err := cabling.ReadPlan(planName(first.GetPlanName()), text)
	return &plan, withCode(err, codes.InvalidArgument)
}

// receivePlan writes the plan's pieces, and returns io.EOF after the last.
func receivePlan[P planPiece](first P, next func() (P, error), text io.Writer) (err error) {
	for piece := first; err == nil; piece, err = next() {
		if name, ok := changedField(first, piece); ok {
			return invalid("%s differs from that of the first message, which is the one that counts", name)
		}
		if len(piece.GetPlan()) == 0 {
			continue
		}
		if _, err := text.Write(piece.GetPlan()); err != nil {
			return err
		}
	}
	return err
}

// changedField returns a field other than the plan that a later message sets to something new.
func changedField(first, later proto.Message) (name protoreflect.Name, ok bool) {
	for field, value := range later.ProtoReflect().Range {
		if field.Name() != "plan" && !value.Equal(first.ProtoReflect().Get(field)) {
			return field.Name(), true
		}
	}
	return "", false
}
