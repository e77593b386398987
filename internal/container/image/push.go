package image

import (
	"context"
	"errors"
	"fmt"

	"github.com/distribution/reference"

	"github.com/indenture/indenture/internal/container/docker"
)

// Push uploads an image of the engine's, and returns it named by its digest there, which no later
// push can move. Where repository has no tag, the image's hash gives one.
func Push(ctx context.Context, engine *docker.Client, image Image, repository string) (Image, error) {
	named, err := reference.ParseNormalizedNamed(repository)
	if err != nil {
		return Image{}, fmt.Errorf("%w: %q is not a repository such as registry.example/team/name: %w", ErrInvalid,
			repository, err)
	}
	if reference.IsNameOnly(named) {
		repository += ":" + shortHash(image.Hash)
	}
	if err := engine.Tag(ctx, image.Reference, repository); err != nil {
		return Image{}, err
	}
	image.Reference, err = engine.Push(ctx, repository)
	if errors.Is(err, docker.ErrRegistry) {
		err = fmt.Errorf("%w; a private one needs `docker login %s`", err, reference.Domain(named))
	}
	return image, err
}
