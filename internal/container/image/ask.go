package image

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
)

// Limits of a container that is asked about its image.
const (
	askMemoryBytes = 1 << 30
	askProcesses   = 256
	askOutputBytes = 1 << 20
)

// ask runs a sandbox as confined as a contract, until it exits or its time is up.
func ask(
	ctx context.Context, engine *docker.Client, timeout time.Duration, sandbox docker.Sandbox,
) (stdout, stderr tail, err error) {
	sandbox.MemoryBytes, sandbox.Processes, sandbox.LogBytes = askMemoryBytes, askProcesses, askOutputBytes
	id, _, err := engine.Create(ctx, sandbox)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = engine.Remove(context.WithoutCancel(ctx), id) }()
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	var out, complaints tail
	ended, err := engine.Attach(waiting, id, &out, &complaints)
	if err != nil {
		return nil, nil, err
	}
	if err := engine.Start(waiting, id); err != nil {
		return nil, nil, err
	}
	<-ended
	return out, complaints, ctx.Err()
}

// tail keeps the last askOutputBytes that are written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-askOutputBytes):]
	return len(data), nil
}
