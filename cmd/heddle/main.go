// Heddle is an InfiniBand subnet manager, and the client of its API.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
