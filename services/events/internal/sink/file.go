package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// StandardOutput is the path that means the process's own output.
const StandardOutput = "-"

// file appends a JSON line for each message.
type file struct {
	path string
	out  *os.File
	// regular is nil for a pipe or a terminal, which can be neither synced nor rotated.
	regular os.FileInfo
}

func openFile(path string) (Sink, error) {
	f := &file{path: path}
	if err := f.open(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) open() (err error) {
	f.regular = nil
	if f.path == StandardOutput {
		// With a descriptor of its own, a closed pipe is an error and not the end of the process.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		descriptor, err := syscall.Dup(syscall.Stdout)
		if err == nil {
			syscall.CloseOnExec(descriptor)
			f.out = os.NewFile(uintptr(descriptor), "standard output")
		}
		return err
	}
	// Without O_NONBLOCK, opening a pipe waits for its reader, and nothing can interrupt that.
	f.out, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if errors.Is(err, syscall.ENXIO) {
		return fmt.Errorf("nothing reads the pipe %s", f.path)
	} else if err != nil {
		return err
	}
	info, err := f.out.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.regular, err = info, errors.Join(f.endLastLine(info.Size()), syncFolder(filepath.Dir(f.path)))
	}
	if err != nil {
		f.Close()
	}
	return err
}

// endLastLine removes the part of a message that a crash left. Any other text is kept.
func (f *file) endLastLine(size int64) error {
	in, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	buffer, start := make([]byte, 64<<10), size
	for newline := -1; start > 0 && newline < 0; start += int64(newline + 1) {
		window := buffer[:min(start, int64(len(buffer)))]
		start -= int64(len(window))
		if _, err := in.ReadAt(window, start); err != nil {
			return err
		}
		newline = bytes.LastIndexByte(window, '\n')
	}
	if start == size {
		return nil
	}
	opening := buffer[:min(size-start, int64(len(message.ItemPrefix)))]
	if _, err := in.ReadAt(opening, start); err != nil {
		return err
	}
	if bytes.HasPrefix([]byte(message.ItemPrefix), opening) {
		return f.out.Truncate(start)
	}
	_, err = f.out.WriteString("\n")
	return err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (f *file) Limit() feed.Limit { return bulkLimit }

func (f *file) Send(ctx context.Context, items []message.Item) (int64, error) {
	if f.rotated() {
		f.Close()
		if err := f.open(); err != nil {
			return 0, err
		}
	}
	if len(items) == 0 {
		return 0, nil
	}
	var lines []byte
	for i := range items {
		lines = append(items[i].Append(lines), '\n')
	}
	written := make(chan error, 1)
	go func() { // a full pipe must not hold up a shutdown
		_, err := f.out.Write(lines)
		if err == nil && f.regular != nil {
			err = f.out.Sync()
		}
		written <- err
	}()
	select {
	case err := <-written:
		return 0, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (f *file) rotated() bool {
	if f.regular == nil {
		return false
	}
	info, err := os.Stat(f.path)
	return err != nil || !os.SameFile(info, f.regular)
}

func (f *file) Close() { _ = f.out.Close() } // whatever counted as delivered has been synced
