// Package childproc ties a child process to the life of this one.
package childproc

import "syscall"

// Tied puts a child in a process group of its own, so that Ctrl-C reaches only the parent, which
// stops its children in order. On Linux the child gets the signal if the parent is killed.
func Tied(signal syscall.Signal) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	endWithParent(attributes, signal)
	return attributes
}
