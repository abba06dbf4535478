package daemon

import "runtime/debug"

// release is set by the linker when a package is built.
var release string

// Version returns the release's version, or else what the Go tool recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	} else if release == "" {
		return "development"
	}
	return release
}
