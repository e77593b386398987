package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/indenture/indenture/internal/container/docker"
)

const (
	registryTimeout = 20 * time.Second
	maxConfigBytes  = 4 << 20
)

// Resolve reads the image that reference names now: from the engine, or else from the image's
// registry, with the credentials of Docker's usual config and without fetching a layer. Its errors
// are ErrInvalid and those of package docker.
func Resolve(ctx context.Context, engine *docker.Client, reference string, options ...remote.Option) (Image, error) {
	found, err := engine.Inspect(ctx, reference)
	switch {
	case err == nil:
		return keep(ctx, engine, reference, found)
	case IsLocal(reference):
		return Image{}, err
	default:
		return fetch(ctx, reference, options)
	}
}

// Confirm reads the image with a known hash. It fails with docker.ErrHashMismatch if reference
// names other content. Only a registry that reference spells out is asked.
func Confirm(
	ctx context.Context, engine *docker.Client, reference, hash string, options ...remote.Option,
) (Image, error) {
	var image Image
	found, err := engine.Inspect(ctx, reference)
	// A tag that came from a registry may have moved there since.
	if settled := err == nil && (found.Hash == hash || !found.Pulled); !settled && namesRegistry(reference) {
		image, err = fetch(ctx, reference, options)
	} else if err == nil {
		image, err = keep(ctx, engine, reference, found)
	}
	if err != nil {
		if held, heldErr := engine.ByHash(ctx, hash); heldErr == nil {
			return keep(ctx, engine, reference, held)
		}
	} else if image.Hash != hash {
		return Image{}, fmt.Errorf("%w: %s is %s, not %s", docker.ErrHashMismatch, reference, image.Hash, hash)
	}
	return image, err
}

// keep describes an image of the engine's that is about to be registered, and whose tag may move before its first call.
func keep(ctx context.Context, engine *docker.Client, reference string, held docker.Image) (Image, error) {
	if err := engine.Keep(ctx, held); err != nil {
		return Image{}, err
	}
	return describe(reference, held.Hash, held.Labels)
}

// IsLocal reports whether a reference names an image of one engine, and so of no registry.
func IsLocal(reference string) bool {
	return strings.HasPrefix(reference, docker.LocalDomain+"/") || strings.HasPrefix(reference, "sha256:")
}

func namesRegistry(reference string) bool {
	parsed, err := name.ParseReference(reference, name.WithDefaultRegistry(""))
	return err == nil && parsed.Context().RegistryStr() != "" && !IsLocal(reference)
}

func fetch(ctx context.Context, reference string, options []remote.Option) (Image, error) {
	found, err := lookUp(ctx, reference, options)
	if err != nil {
		return Image{}, err
	}
	return describe(reference, found.hash, found.Config.Config.Labels)
}

// lookUp reads an image's manifest and config, for this machine's processor.
func lookUp(ctx context.Context, reference string, options []remote.Option) (Pinned, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return Pinned{}, fmt.Errorf("%w: %.200q is not a reference such as registry.example/team/name:tag", ErrInvalid,
			reference)
	}
	ctx, cancel := context.WithTimeout(ctx, registryTimeout)
	defer cancel()
	found, err := remote.Image(parsed, append([]remote.Option{
		remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
	}, options...)...)
	if err != nil {
		return Pinned{}, registryError(reference, err)
	}
	manifest, err := found.Manifest()
	if err != nil {
		return Pinned{}, registryError(reference, err)
	}
	if size := manifest.Config.Size; size < 0 || size > maxConfigBytes {
		return Pinned{}, fmt.Errorf("%w: the config of %s has %d bytes, and the limit is %d", ErrInvalid, reference,
			size, maxConfigBytes)
	}
	// An engine or a node would fetch such an address from its own network, where no guard is.
	for _, part := range append(manifest.Layers, manifest.Config) {
		if len(part.URLs) > 0 {
			return Pinned{}, fmt.Errorf("%w: the manifest of %s has urls for a layer or the config; "+
				"push all of the image to its registry", ErrInvalid, reference)
		}
	}
	config, err := found.ConfigFile()
	if err != nil {
		return Pinned{}, registryError(reference, err)
	}
	digest, err := found.Digest()
	if err != nil {
		return Pinned{}, registryError(reference, err)
	}
	return Pinned{
		Reference: parsed.Context().Digest(digest.String()).Name(), Config: config,
		hash: manifest.Config.Digest.String(),
	}, nil
}

// registryError leaves out the body of the answer, which is not the caller's to read.
func registryError(reference string, err error) error {
	answer, answered := errors.AsType[*transport.Error](err)
	switch {
	case !answered:
		return fmt.Errorf("%w: %s: %w", docker.ErrRegistry, reference, err)
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w: the registry of %s refuses to show it; a private one needs `docker login` where the "+
			"ledger runs", docker.ErrImageNotFound, reference)
	case answer.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%w: neither the engine nor its registry has %s", docker.ErrImageNotFound, reference)
	default:
		return fmt.Errorf("%w: %s: it answered with status %d", docker.ErrRegistry, reference, answer.StatusCode)
	}
}
