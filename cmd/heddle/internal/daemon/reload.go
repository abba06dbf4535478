package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/server"
)

// hostFiles returns those that are named, of the files that hosts feel.
func (o *Options) hostFiles() []engine.File {
	return slices.Concat(
		input.Setting(engine.PartitionsSetting, o.PartitionsFile, o.readPartitions, func(s *engine.Settings, p []fabric.Partition) { s.Partitions = p }),
		input.Setting("qos-policy", o.QoSPolicyFile, input.QoSPolicy, func(s *engine.Settings, p *fabric.QoSPolicy) { s.QoSPolicy = p }),
		input.Setting("avoid-ports", o.AvoidPortsFile, input.Ports, func(s *engine.Settings, ports []fabric.PortID) { s.AvoidPorts = ports }),
		input.Setting("lids", o.LIDsFile, input.LIDs, func(s *engine.Settings, lids map[fabric.GUID]fabric.LID) { s.LIDs = lids }),
	)
}

func (o *Options) readPartitions(path string) ([]fabric.Partition, error) {
	file, err := input.Partitions(path, o.PartitionSLs)
	for _, note := range file.Notes {
		o.Log.Warn(note)
	}
	return file.Partitions, err
}

// files returns every file that a setting names. Tokens are not among them, since they are read at each use.
func (o *Options) files(listeners server.Listeners, d data) []engine.File {
	files := slices.Concat(o.hostFiles(), o.RoutingFiles)
	if path := o.TLS.Certificate; path != "" {
		files = append(files, engine.File{Setting: "TLS", Path: path, Read: func(*engine.Settings) error { return listeners.ReloadTLS() }})
	}
	if path := cmp.Or(o.Etcd.CertFile, o.Etcd.CAFile); path != "" && d.shared != nil && d.tokens != nil {
		files = append(files, engine.File{Setting: "etcd", Path: path, Read: func(*engine.Settings) error { return cmp.Or(d.shared.ReloadTLS(), d.tokens.ReloadTLS()) }})
	}
	return files
}

// reloadOn reads the files again at each signal, until ctx ends.
func reloadOn(ctx context.Context, hangUp <-chan os.Signal, manager *engine.Engine, files []engine.File, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUp:
			if err := manager.Reload(engine.WithCaller(ctx, "SIGHUP"), files...); err != nil {
				log.Error("the last good content stays in force", "error", err)
			} else {
				log.Info("reloaded", "files", len(files))
			}
		}
	}
}
