package server

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/store"
)

func interceptCall(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	reply, err := handle(ctx, request)
	return reply, withCode(err, codes.Internal)
}

func interceptStream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return withCode(handle(service, stream), codes.Internal)
}

// withCode gives an error the gRPC code of its cause, so that none arrives as Unknown.
func withCode(err error, otherwise codes.Code) error {
	if _, coded := status.FromError(err); coded {
		return err
	}
	code := otherwise
	switch {
	case errors.Is(err, fabric.ErrUnknownName), errors.Is(err, store.ErrNoSnapshot), errors.Is(err, engine.ErrNotFound):
		code = codes.NotFound
	case errors.Is(err, fabric.ErrAmbiguousName), errors.Is(err, fabric.ErrInvalidName), errors.Is(err, fabric.ErrLoopSettings),
		errors.Is(err, engine.ErrInvalid):
		code = codes.InvalidArgument
	case errors.Is(err, fabric.ErrLoopTestRefused), errors.Is(err, engine.ErrRefused):
		code = codes.FailedPrecondition
	case errors.Is(err, engine.ErrStale):
		code = codes.Aborted
	case errors.Is(err, store.ErrDamaged):
		code = codes.DataLoss
	case errors.Is(err, engine.ErrUnavailable):
		code = codes.Unavailable
	case errors.Is(err, context.Canceled):
		code = codes.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	}
	return status.Error(code, err.Error())
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

func panicked(log *slog.Logger, fault any) error {
	log.Error("a request panicked", "panic", fault, "stack", string(debug.Stack()))
	return status.Error(codes.Internal, "the request hit a bug in Heddle: the server's log has the details")
}
