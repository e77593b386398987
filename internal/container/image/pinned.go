package image

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/indenture/indenture/internal/container/docker"
)

// Pinned is an image in a registry, for a system that pulls by the digest of the manifest.
type Pinned struct {
	// Reference is repository@digest, of one platform's manifest.
	Reference string
	Config    *v1.ConfigFile
	hash      string
}

// Describe reads what a ledger on a cluster registers of the image that was asked for by reference. No engine keeps the
// image there, so a registry's tag, which the next push would move, gives way to the digest.
func (p Pinned) Describe(reference string) (Image, error) {
	if !IsLocal(reference) && !strings.Contains(reference, "@") {
		reference = p.Reference
	}
	return describe(reference, p.hash, p.Config.Config.Labels)
}

// Pin finds the manifest whose config has the hash that the ledger pins, or any if hash is empty. It needs no
// engine. An image that names no registry is looked for under repository, unless that is empty.
func Pin(ctx context.Context, reference, hash, repository string, options ...remote.Option) (Pinned, error) {
	source := reference
	if repository != "" {
		source = relocate(reference, repository)
	}
	if IsLocal(source) {
		return Pinned{}, notPushed(reference)
	}
	found, err := lookUp(ctx, source, options)
	switch {
	case errors.Is(err, docker.ErrImageNotFound) && source != reference:
		return Pinned{}, fmt.Errorf("%w (nor can %s be read)", notPushed(reference), source)
	case err != nil:
		return Pinned{}, err
	case found.hash != hash && hash != "":
		return Pinned{}, fmt.Errorf("%w: %s is %s, not the registered %s", docker.ErrHashMismatch, source,
			found.hash, hash)
	case found.Config.OS != "linux" || found.Config.Architecture != runtime.GOARCH:
		return Pinned{}, fmt.Errorf("%w: %s is for %.20s/%.20s, and contracts run on linux/%s here",
			docker.ErrImageNotFound, source, found.Config.OS, found.Config.Architecture, runtime.GOARCH)
	}
	return found, nil
}

func notPushed(reference string) error {
	return fmt.Errorf("%w: %s is in no registry, so a cluster cannot pull it; deploy it with --push",
		docker.ErrImageNotFound, reference)
}

// relocate turns indenture.local/NAME:TAG into REPOSITORY/NAME:TAG, and leaves any other reference as it is.
func relocate(reference, repository string) string {
	if rest, local := strings.CutPrefix(reference, docker.LocalDomain+"/"); local {
		return strings.TrimRight(repository, "/") + "/" + rest
	}
	return reference
}

// CheckRepository fails unless local images can be kept under repository. It must spell out its registry, so that
// a slip sends nothing to a public one.
func CheckRepository(repository string) error {
	if !namesRegistry(relocate(LocalTag("name", "0"), repository)) {
		return fmt.Errorf("%w: %.200q is not a repository such as registry.example/team", ErrInvalid, repository)
	}
	return nil
}

// PushBinary puts the image of OfBinary where Pin looks for it. It needs no engine.
func PushBinary(ctx context.Context, binary Binary, repository string, options ...remote.Option) (Image, error) {
	if err := CheckRepository(repository); err != nil {
		return Image{}, err
	}
	if !isStatic(binary.Path, runtime.GOARCH) {
		return Image{}, fmt.Errorf("%s is %w; use a Linux build made with CGO_ENABLED=0", binary.Path, ErrNotStatic)
	}
	described, built, err := assemble(binary, runtime.GOARCH)
	if err != nil {
		return Image{}, err
	}
	target, err := name.NewTag(relocate(described.Reference, repository))
	if err != nil {
		return Image{}, err
	}
	options = append([]remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)},
		options...)
	if err := remote.Write(target, built, options...); err != nil {
		return Image{}, fmt.Errorf("%w: push %s: %w", docker.ErrRegistry, target, err)
	}
	return described, nil
}
