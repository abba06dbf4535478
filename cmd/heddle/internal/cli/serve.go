package cli

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/grpclog"

	api "github.com/heddle-sm/heddle/api/client"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/daemon"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/settings"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/engine"
	"github.com/heddle-sm/heddle/fabric/sim/socket"
	"github.com/heddle-sm/heddle/server"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/store/etcd"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Manage a fabric, and answer for it",
		Long: "Manage a fabric, and answer for it over gRPC and REST.\n\n" +
			"Every flag is also a key of the --config file, and a variable: --data-dir is HEDDLE_DATA_DIR.\n" +
			"A flag outranks a variable, which outranks the file.\n" +
			"SIGHUP reads again the files that settings name. The settings themselves need a restart.",
		Example:           "  heddle serve\n  heddle serve --fabric sim\n  heddle serve --fabric umad:mlx5_0/1 --read-only",
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().SortFlags = false
	o := &daemon.Options{Settings: engine.DefaultSettings(), Retention: store.DefaultRetention()}
	var level slog.Level
	processFlags(cmd.Flags(), o, &level)
	named := routingFlags(cmd, &o.Settings)
	settleHostFlags := hostFlags(cmd.Flags(), o)
	securityFlags(cmd.Flags(), o)
	var asJSON bool
	cmd.Flags().BoolVar(&asJSON, "log-json", false, "log in JSON, and not as key=value")
	keys := subnetFlags(cmd.Flags(), &o.Settings)
	portFlags(cmd.Flags(), &o.Settings)
	settleCongestion := congestionFlags(cmd.Flags(), &o.Settings)
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		if err := settings.Load(cmd.Flags()); err != nil {
			return usageError{err}
		}
		settleHostFlags()
		if err := named.read(&o.Settings); err != nil {
			return err
		}
		if err := cmp.Or(keys.read(&o.Settings), settleCongestion(), o.Validate()); err != nil {
			return usageError{err}
		}
		o.RoutingFiles = named.files()
		o.Described = describeSettings(cmd.Flags())
		o.Out, o.Progress = cmd.OutOrStdout(), progress(cmd)
		if asJSON {
			o.Log = slog.New(slog.NewJSONHandler(view.JSONWriter{To: o.Progress}, &slog.HandlerOptions{Level: level}))
		} else {
			o.Log = slog.New(slog.NewTextHandler(o.Progress, &slog.HandlerOptions{Level: level}))
		}
		// What the library calls an error is mostly a client that went away.
		grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug).Writer()))
		return daemon.Run(cmd.Context(), o)
	})
	return cmd
}

func processFlags(f *pflag.FlagSet, o *daemon.Options, level *slog.Level) {
	f.Var(parsedFlag(&o.Fabric, daemon.ParseFabric, "string", "umad"), "fabric",
		"where the port is: umad, umad:DEVICE/PORT, umad:PORTGUID, ibsim:NAME[/NODE], sim, sim:FILE or sim:SHAPE, or for Omni-Path opasim in place of sim")
	f.Var(parsedFlag(&o.SimSocket, parseSocketName, "string", ""), "sim-socket", "let other programs use the embedded simulator at this `NAME`: ibsim-run's IBSIM_SOCKNAME, or with opasim that of test/omnipath/run")
	f.String(settings.FileFlag, "", "read settings from this YAML `FILE`")
	f.StringVar(&o.DataDir, "data-dir", "", "keep the databases in this `DIR` (default: one for each fabric, printed at the start)")
	f.Var(parsedFlag(&o.HTTPListen, parseListen, "string", "127.0.0.1:7420"), "http-listen", "serve REST on this `ADDRESS`; any but loopback needs TLS, and port 0 picks a free one")
	f.Var(parsedFlag(&o.GRPCListen, parseListen, "string", api.DefaultAddress), "grpc-listen", "serve gRPC on this `ADDRESS`")
	f.BoolVar(&o.Once, "once", false, "bring the fabric up and exit, with 0 only if all of it is up")
	f.BoolVar(&o.ReadOnly, "read-only", false, "observe beside any master, and never change the fabric")
	f.Var(parsedFlag(&o.Retention.MaxBytes, parseSize, "size", humanize.IBytes(uint64(o.Retention.MaxBytes))), "history-size", "keep at most this much history")
	f.DurationVar(&o.Retention.MaxAge, "history-age", o.Retention.MaxAge, "keep history for this long")
	f.BoolVar(&o.PortMetrics, "port-metrics", true, "export every port's counters to Prometheus: eleven series for each")
	f.StringVar(&o.Webhook, "webhook", "", "post each problem that is raised or cleared to this `URL`")
	f.StringVar(&o.WebhookSecret, "webhook-secret", "", "and sign it with this `SECRET`, of at least 16 bytes")
	f.StringVar(&o.Syslog, "syslog", "", "send each to the syslog `DAEMON` too: local, unix:PATH, udp:HOST:PORT or tcp:HOST:PORT")
	f.Var(parsedFlag(level, parseLevel, "string", "info"), "log-level", "log from this `LEVEL` up: debug, info, warn or error")
}

func securityFlags(f *pflag.FlagSet, o *daemon.Options) {
	f.StringVar(&o.TLS.Certificate, "tls-cert", "", "serve TLS on both listeners with the certificate in this `FILE`, which may be replaced while running")
	f.StringVar(&o.TLS.Key, "tls-key", "", "the `FILE` of its key")
	f.StringVar(&o.TLS.ClientCA, "tls-client-ca", "", "require of each client a certificate signed by one in this `FILE`")
	f.Var(parsedFlag(&o.Etcd.Endpoints, func(text string) ([]string, error) { return listItems(text), nil }, "string", ""), "etcd",
		"share partitions and drains with the other SMs through etcd at these `ENDPOINTS`")
	f.StringVar(&o.Etcd.Prefix, "etcd-prefix", etcd.DefaultPrefix, "this fabric's key `PREFIX` in etcd")
	f.StringVar(&o.Etcd.CAFile, "etcd-ca", "", "trust the certificates in this `FILE` to sign etcd's")
	f.StringVar(&o.Etcd.CertFile, "etcd-cert", "", "show etcd the certificate in this `FILE`")
	f.StringVar(&o.Etcd.KeyFile, "etcd-key", "", "the `FILE` of its key")
}

func parseListen(text string) (string, error) {
	address, err := server.ParseAddress(text, true) // whether there is TLS is known only later
	return address.String(), err
}

func parseSocketName(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return text, socket.CheckName(text)
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < humanize.MByte || size > humanize.TiByte {
		return 0, fmt.Errorf("%q is not a size from 1MB to 1TiB", text)
	}
	return int64(size), nil
}

func parseLevel(text string) (level slog.Level, _ error) {
	if err := level.UnmarshalText([]byte(text)); err != nil {
		return 0, fmt.Errorf("%q is not one of debug, info, warn, error", text)
	}
	return level, nil
}

// keyFlags hold keys as they were typed, because a flag that fails to parse is echoed.
type keyFlags struct{ sm, sa, m string }

func subnetFlags(f *pflag.FlagSet, s *engine.Settings) *keyFlags {
	keys := new(keyFlags)
	f.Uint8Var(&s.Priority, "priority", s.Priority, "`N` from 0 to 15: the SM with the highest is master")
	f.DurationVar(&s.MasterTimeout, "master-timeout", s.MasterTimeout, "wait this long for a silent master, unless the fabric shows that it is gone")
	f.StringVar(&keys.sm, "sm-key", "", "the `KEY` that SMs must share to elect one master (default: OpenSM's)")
	f.StringVar(&keys.sa, "sa-key", "", "the `KEY` that lets a subnet administration request see every partition (default: none does)")
	f.StringVar(&keys.m, "m-key", "", "the `KEY` that protects the ports' configuration (default: none)")
	f.Uint8Var(&s.MKeyProtection, "m-key-protection", s.MKeyProtection, "`LEVEL` 0 to 3: from 1 the key is hidden, and from 2 reading needs it too")
	f.DurationVar(&s.MKeyLease, "m-key-lease", s.MKeyLease, "how long a port stays protected without its SM; 0 is for ever")
	f.Var(parsedFlag(&s.SubnetPrefix, parsePrefix, "string", fmt.Sprintf("%#x", s.SubnetPrefix)), "subnet-prefix", "the `PREFIX` of every port's GID")
	f.DurationVar(&s.MADTimeout, "mad-timeout", s.MADTimeout, "wait this long for each of a request's first three attempts; the next gets twice as long, and the rest eight times")
	f.Uint8Var(&s.MADRetries, "mad-retries", s.MADRetries, "send a request `N` more times before giving up")
	f.DurationVar(&s.PollInterval, "poll-interval", s.PollInterval, "light sweep: ask each switch for missed changes this often")
	f.DurationVar(&s.AuditInterval, "audit-interval", s.AuditInterval, "read each switch and its neighbours in full this often")
	f.DurationVar(&s.CounterInterval, "counter-interval", s.CounterInterval, "read every port's counters this often, as master or read-only; 0 reads them only on request")
	f.BoolVar(&s.CableInfo, "cable-info", false, "have the inventory read each cable's part, serial number and temperature, which is unproved")
	f.Var(parsedFlag(&s.ErrorThresholds, parseThresholds, "string", ""), "error-thresholds",
		"`COUNTER=N,…`: the rise in an hour that makes a link a problem; 0 never does (default: 10 for each that blames the link)")
	return keys
}

func parsePrefix(text string) (uint64, error) {
	if gid, err := fabric.ParseGID(strings.TrimSuffix(text, "/64")); err == nil && gid.GUID() == 0 {
		return gid.Prefix(), nil
	}
	if prefix, err := fabric.ParseGUID(text); err == nil && !strings.Contains(text, "::") {
		return uint64(prefix), nil
	}
	return 0, fmt.Errorf("%q is not a subnet prefix: want the form fe80:: or 0xfe80000000000000", text)
}

func (k *keyFlags) read(s *engine.Settings) error {
	return cmp.Or(parseKey("sm-key", k.sm, &s.SMKey), parseKey("sa-key", k.sa, &s.SAKey), parseKey("m-key", k.m, &s.MKey))
}

// parseKey reads a number as OpenSM does, so that one key can be pasted into both.
func parseKey(name, text string, into *uint64) (err error) {
	if text == "" {
		return nil
	}
	*into, err = strconv.ParseUint(text, 0, 64)
	if err != nil {
		return fmt.Errorf("%s is not a 64-bit number: want decimal, or 0x and up to 16 hexadecimal digits", name)
	}
	return nil
}
