package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
	"github.com/heddle-sm/heddle/store"
)

// inDataDir completes a command that works on a server's data folder, and not through its API.
func inDataDir(cmd *cobra.Command, work func(dir string, args []string) error) *cobra.Command {
	dir := cmd.Flags().String("data-dir", os.Getenv("HEDDLE_DATA_DIR"), "the server's `DIR` (default: that of a real fabric); also HEDDLE_DATA_DIR")
	cmd.RunE = action(func(_ *cobra.Command, args []string) (err error) {
		if *dir == "" {
			*dir, err = daemon.DefaultDataDir()
			if err != nil {
				return err
			}
		}
		return work(*dir, args)
	})
	return cmd
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Save a running server's databases, without the M_Keys", Args: arguments(1, 1)}
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	cmd.RunE = clientFlags(cmd).run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		stream, err := pb.NewSnapshotServiceClient(conn).CreateBackup(ctx, &pb.CreateBackupRequest{})
		if err != nil {
			return err
		}
		return saveFile(cmd, stream, args[0])
	})
	return cmd
}

// saveFile writes a new file that only its owner can read.
func saveFile(cmd *cobra.Command, stream grpc.ServerStreamingClient[pb.Chunk], path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	progress(cmd).During("saving", func() { err = receiveFile(stream, file) })
	err = cmp.Or(err, file.Sync(), file.Close())
	if err != nil {
		_ = os.Remove(path) // or half a file could pass for a whole one
	}
	return err
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Put a backup into a data folder that has no databases", Args: arguments(1, 1)}
	return inDataDir(cmd, func(dir string, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		if err := errors.Join(store.Restore(dir, file), file.Close()); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "Restored into", dir)
		return err
	})
}
