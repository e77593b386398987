package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// maxImages bounds what is remembered. A config may have 4 MB, so only what a pod needs of it is kept.
const maxImages = 1024

// images turns the hash that the ledger pins into the digest that a node pulls. It remembers the answers, so that a
// node that has an image can start it while the registry is away.
type images struct {
	repository string
	transport  remote.Option

	mu    sync.Mutex
	known map[imageKey]podImage
}

// imageKey has the reference too, so that nobody's manifest takes the place of another's with the same config.
type imageKey struct{ reference, hash string }

func (i *images) find(ctx context.Context, key imageKey) (podImage, error) {
	i.mu.Lock()
	found, known := i.known[key]
	i.mu.Unlock()
	if known {
		return found, nil
	}
	pinned, err := image.Pin(ctx, key.reference, key.hash, i.repository, i.transport)
	if err != nil {
		return podImage{}, &runtime.StartError{Code: imageCode(err), Err: err}
	}
	found, err = describe(pinned)
	if err != nil {
		return podImage{}, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.known == nil || len(i.known) >= maxImages {
		i.known = map[imageKey]podImage{}
	}
	i.known[key] = found
	return found, nil
}

func (i *images) forget(key imageKey) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.known, key)
}

func imageCode(err error) string {
	switch {
	case errors.Is(err, docker.ErrHashMismatch):
		return runtime.CodeHashMismatch
	case errors.Is(err, docker.ErrRegistry) && problem.StatusOf(err) != http.StatusForbidden:
		return runtime.CodeRegistryUnreachable
	default:
		return runtime.CodeImageNotFound
	}
}
