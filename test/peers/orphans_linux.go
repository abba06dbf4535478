package peers

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers a test binary that is killed before it can clean up.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
