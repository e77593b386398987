package socket

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// send returns how much the socket took. The call cannot block, so the runtime is not told of it:
// during thousands in a row it would keep handing the goroutine's processor to other threads.
func send(fd uintptr, wire []byte) int {
	taken, _, errno := unix.RawSyscall6(unix.SYS_SENDTO,
		fd, uintptr(unsafe.Pointer(unsafe.SliceData(wire))), uintptr(len(wire)), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0,
		0)
	if errno != 0 {
		return 0
	}
	return int(taken)
}
