//go:build !unix

package server

func idleLimit() int { return maxIdleConnections }
