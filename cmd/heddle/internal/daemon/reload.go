package daemon

import (
	"context"
	"os"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
)

func (o *Options) readPartitions() ([]fabric.Partition, error) {
	return input.Partitions(o.PartitionsFile)
}

// reloadOn reads the partitions file again at each signal, until ctx ends.
func reloadOn(ctx context.Context, hangUp <-chan os.Signal, manager *engine.Engine, o *Options) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUp:
			if err := manager.ReloadPartitions(o.readPartitions); err != nil {
				o.Log.Error("the last good partitions stay in force", "error", err)
			} else {
				o.Log.Info("reloaded", "partitions", o.PartitionsFile)
			}
		}
	}
}
