package server

import (
	"context"
	"time"

	"google.golang.org/grpc"
)

// A watchdog ends a call whose client has stopped sending or reading. gRPC would
// wait for ever, and the call would keep its place in the gate, and any turn.
// It runs only while the call is waiting for its client.
type watchdog struct{ *time.Timer }

type watchdogKey struct{}

// withWatchdog starts the wait for a call's request. Only the context that the gate returns can interrupt a read or a write.
func withWatchdog(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	dog := watchdog{time.AfterFunc(readTimeout, cancel)}
	context.AfterFunc(ctx, func() { dog.Stop() })
	return context.WithValue(ctx, watchdogKey{}, dog)
}

func stopWatchdog(ctx context.Context) watchdog {
	dog := ctx.Value(watchdogKey{}).(watchdog)
	dog.Stop()
	return dog
}

func watchCall(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	stopWatchdog(ctx)
	return handle(ctx, request)
}

func watchStream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return handle(service, watchedStream{stream, stopWatchdog(stream.Context())})
}

type watchedStream struct {
	grpc.ServerStream
	dog watchdog
}

func (s watchedStream) SendMsg(message any) error { return s.watch(s.ServerStream.SendMsg, message) }

func (s watchedStream) RecvMsg(message any) error { return s.watch(s.ServerStream.RecvMsg, message) }

func (s watchedStream) watch(transfer func(any) error, message any) error {
	s.dog.Reset(stallTimeout)
	defer s.dog.Stop()
	return transfer(message)
}
