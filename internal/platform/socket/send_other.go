//go:build !linux

package socket

import "syscall"

// send returns how much the socket took. Go keeps its sockets from blocking.
func send(fd uintptr, wire []byte) int {
	taken, _ := syscall.Write(int(fd), wire)
	return max(taken, 0)
}
