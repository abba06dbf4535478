//go:build unix

package server

import "syscall"

// idleLimit leaves half of the process's files to calls, tokens and databases.
func idleLimit() int {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return maxIdleConnections
	}
	return int(min(files.Cur/2, maxIdleConnections))
}
