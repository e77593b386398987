//go:build !linux

package pgserver

func reachable(folder string) string { return folder }
