// Package filelock holds advisory locks that the kernel releases when their last holder ends, so
// that a lock is proof of a living process and kill -9 leaves nothing stale.
package filelock

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// ErrHeld means that another holder has the lock.
var ErrHeld = errors.New("locked by another process")

const pollInterval = 10 * time.Millisecond

// Acquire locks path, which it creates if need be, and waits as long as patience for another holder
// to let go. The lock lasts until the file is closed, here and in every child that was given it.
func Acquire(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		err = try(file, syscall.LOCK_EX)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, ErrHeld) || ctx.Err() != nil || !time.Now().Before(deadline) {
			return nil, errors.Join(err, ctx.Err(), file.Close())
		}
	}
}

// Held reports whether some process holds the lock on path.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return errors.Is(try(file, syscall.LOCK_SH), ErrHeld)
}

func try(file *os.File, mode int) error {
	err := syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrHeld
	}
	return err
}
