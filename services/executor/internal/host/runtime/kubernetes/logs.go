package kubernetes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"
)

// copyLog copies a container's log until it has been read to its end after ended is closed, or until ctx ends.
// Kubernetes keeps standard output and standard error as one stream.
func (r *Runtime) copyLog(ctx context.Context, pod, container string, output io.Writer, ended <-chan struct{}) {
	query := url.Values{"container": {container}, "follow": {"true"}, "timestamps": {"true"}}
	var newest time.Time
	for {
		if !newest.IsZero() {
			query.Set("sinceTime", newest.Format(time.RFC3339))
		}
		stream, err := r.config.API.Open(ctx, http.MethodGet, r.pods+"/"+pod+"/log?"+query.Encode(), nil)
		if err == nil {
			newest, err = copyLines(output, stream, newest)
			_ = stream.Close()
		}
		// A stream also ends when the node restarts, so only the pod's status says that the log is complete.
		retry, complete := time.After(apiRetry), ended
		if err != nil {
			complete = nil
		}
		select {
		case <-complete:
			return
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

// copyLines takes the time off the front of each line, and returns the newest. It skips the lines up to
// copied, which a stream that was opened again repeats.
func copyLines(output io.Writer, stream io.Reader, copied time.Time) (newest time.Time, err error) {
	newest = copied
	lines, startsLine, repeated := bufio.NewReader(stream), true, false
	for {
		piece, err := lines.ReadSlice('\n')
		if startsLine {
			stamp, text, _ := bytes.Cut(piece, []byte(" "))
			at, stampErr := time.Parse(time.RFC3339Nano, string(stamp))
			repeated = stampErr == nil && !at.After(copied)
			if stampErr == nil {
				piece = text
			}
			if stampErr == nil && at.After(newest) {
				newest = at
			}
		}
		if !repeated {
			_, _ = output.Write(piece) // a contract's log takes everything
		}
		startsLine = err == nil
		if errors.Is(err, io.EOF) {
			return newest, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return newest, err
		}
	}
}
