//go:build !linux

package peers

import "os/exec"

func dieWithParent(*exec.Cmd) {}
