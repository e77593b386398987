//go:build !linux

package pgserver

import "syscall"

func reachable(folder string) string { return folder }

// endWithParent does nothing here: the next start ends the orphan.
func endWithParent(*syscall.SysProcAttr) {}
