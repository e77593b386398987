package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

var (
	// The engine passes most of a registry's refusals on as text under status 500.
	registryRefusal = regexp.MustCompile(
		`(?i)manifest unknown|not found|no matching manifest|denied|unauthorized|no basic auth credentials`)
	pushedDigest = regexp.MustCompile(`digest: (sha256:[0-9a-f]{64})`)
	loadedImage  = regexp.MustCompile(`Loaded image(?: ID)?: (\S+)`)
)

// LocalDomain begins the names of images that were built on this machine. No registry is asked for them.
const LocalDomain = "indenture.local"

// Pull fetches an image with the credentials of Docker's usual config. An image that the
// registry lacks or will not show is ErrImageNotFound.
func (c *Client) Pull(ctx context.Context, source string) (Image, error) {
	named, err := reference.ParseNormalizedNamed(source)
	if err != nil || named.Name() == "docker.io/library/sha256" || reference.Domain(named) == LocalDomain {
		return Image{}, fmt.Errorf("%w: the engine has no %s, and that names nothing in a registry", ErrImageNotFound,
			source)
	}
	login, err := credentials(ctx, named)
	if err != nil {
		return Image{}, err
	}
	stream, err := c.api.ImagePull(ctx, source, image.PullOptions{RegistryAuth: login})
	if err == nil {
		_, err = follow(stream, nil)
	}
	err = classify(err)
	switch {
	case err == nil:
		return c.Inspect(ctx, source)
	case errors.Is(err, ErrUnreachable):
		return Image{}, err
	case errdefs.IsNotFound(err) || registryRefusal.MatchString(err.Error()):
		return Image{}, fmt.Errorf("%w: pull %s (a private one needs `docker login`): %w", ErrImageNotFound, source,
			err)
	default:
		return Image{}, fmt.Errorf("%w: pull %s: %w", ErrRegistry, source, err)
	}
}

// Push uploads a tag of the engine's to the registry that it names, and returns repository@digest.
func (c *Client) Push(ctx context.Context, tag string) (string, error) {
	named, err := reference.ParseNormalizedNamed(tag)
	if err != nil {
		return "", fmt.Errorf("image name %q: %w", tag, err)
	}
	login, err := credentials(ctx, named)
	if err != nil {
		return "", err
	}
	var digests []string
	stream, err := c.api.ImagePush(ctx, tag, image.PushOptions{RegistryAuth: login})
	if err == nil {
		digests, err = follow(stream, pushedDigest)
	}
	err = classify(err)
	switch {
	case errors.Is(err, ErrUnreachable):
		return "", err
	case err != nil:
		return "", fmt.Errorf("%w: push %s: %w", ErrRegistry, tag, err)
	case len(digests) == 0:
		return "", fmt.Errorf("push %s: the engine reported no digest", tag)
	}
	return reference.FamiliarName(named) + "@" + digests[len(digests)-1], nil
}

// Load gives the engine an archive as `docker save` writes it, and returns the images in it.
func (c *Client) Load(ctx context.Context, archive io.Reader) ([]Image, error) {
	response, err := c.api.ImageLoad(ctx, archive, client.ImageLoadWithQuiet(true))
	if err != nil {
		return nil, classify(err)
	}
	names, err := follow(response.Body, loadedImage)
	if err != nil {
		return nil, fmt.Errorf("load an image: %w", classify(err))
	}
	images := make([]Image, len(names))
	for i, loaded := range names {
		images[i], err = c.Inspect(ctx, loaded)
		if err != nil {
			return nil, err
		}
	}
	return images, nil
}

// Save streams images as one archive. Those named by id are saved without their tags.
func (c *Client) Save(ctx context.Context, references ...string) (io.ReadCloser, error) {
	archive, err := c.api.ImageSave(ctx, references)
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("%w: %w", ErrImageNotFound, err)
	}
	return archive, classify(err)
}

func credentials(ctx context.Context, named reference.Named) (string, error) {
	host, err := name.NewRegistry(reference.Domain(named))
	if err != nil {
		return "", err
	}
	authenticator, err := authn.Resolve(ctx, authn.DefaultKeychain, host)
	if err != nil {
		return "", fmt.Errorf("credentials for %s in Docker's config: %w", host, err)
	}
	login, err := authn.Authorization(ctx, authenticator)
	if err != nil {
		return "", fmt.Errorf("credentials for %s in Docker's config: %w", host, err)
	}
	return registry.EncodeAuthConfig(registry.AuthConfig{
		Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken,
		RegistryToken: login.RegistryToken,
	})
}

// follow reads a progress stream to its end, where a failure shows although the status was 200.
// It returns what the first group of wanted matched.
func follow(stream io.ReadCloser, wanted *regexp.Regexp) ([]string, error) {
	defer func() { _ = stream.Close() }()
	var matches []string
	for decoder := json.NewDecoder(stream); ; {
		var message struct {
			Stream, Status string
			ErrorDetail    *struct{ Message string }
		}
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return matches, nil
		case err != nil:
			return nil, err
		case message.ErrorDetail != nil:
			return nil, errors.New(message.ErrorDetail.Message)
		case wanted != nil:
			if match := wanted.FindStringSubmatch(message.Stream + message.Status); match != nil {
				matches = append(matches, match[1])
			}
		}
	}
}
