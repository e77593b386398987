package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// contractFilters find the images that may be contracts': those with the label, those that were built,
// imported or kept here, which need none, and those whose tag has moved.
var contractFilters = []filters.KeyValuePair{
	filters.Arg("label", "io.indenture.protocol"), filters.Arg("reference", LocalDomain+"/*"),
	filters.Arg("dangling", "true"),
}

// Image is one that the engine holds.
type Image struct {
	// ID is the engine's name for exactly this content. No tag can redirect it.
	ID string
	// Hash is the digest of the image's config, as "sha256:" and 64 hexadecimal digits.
	Hash             string
	Labels           map[string]string
	OS, Architecture string
	// Pulled is set if the name by which it was found is that of a registry's image.
	Pulled bool
	// Command is the image's entrypoint with its arguments, which starts in WorkingFolder.
	Command       []string
	WorkingFolder string
	volumes       []string
}

// volumesInMemory maps the image's volumes to their options as tmpfs mounts. Each would otherwise be a writable
// folder on the engine's disk.
func (i Image) volumesInMemory() map[string]string {
	mounts := map[string]string{}
	for _, volume := range i.volumes {
		mounts[path.Clean(volume)] = temporaryOptions
	}
	return mounts
}

// Inspect looks a tag, digest or id up in the engine. It never pulls.
func (c *Client) Inspect(ctx context.Context, reference string) (Image, error) {
	found, err := c.api.ImageInspect(ctx, reference)
	if errdefs.IsNotFound(err) || errdefs.IsInvalidArgument(err) {
		return Image{}, fmt.Errorf("%w: the engine has no %s", ErrImageNotFound, reference)
	}
	if err != nil {
		return Image{}, classify(err)
	}
	result := Image{ID: found.ID, OS: found.Os, Architecture: found.Architecture}
	if found.Config != nil {
		result.Labels, result.volumes = found.Config.Labels, slices.Sorted(maps.Keys(found.Config.Volumes))
		result.Command = slices.Concat(found.Config.Entrypoint, found.Config.Cmd)
		result.WorkingFolder = path.Join("/", found.Config.WorkingDir)
	}
	result.Hash, err = c.hashOf(ctx, found.ID)
	result.Pulled = isPulled(reference, found.RepoDigests, result.inContainerd())
	return result, err
}

func (i Image) inContainerd() bool { return i.ID != i.Hash }

// isPulled reports whether an image has a digest in the repository of its name. The containerd store gives every tag
// one, so there a name counts only if it spells out its registry.
func isPulled(source string, digests []string, inContainerd bool) bool {
	named, err := reference.ParseNormalizedNamed(source)
	if err != nil || reference.Domain(named) == LocalDomain ||
		inContainerd && !strings.HasPrefix(source, reference.Domain(named)+"/") {
		return false
	}
	return slices.ContainsFunc(digests, func(digest string) bool {
		return strings.HasPrefix(digest, reference.FamiliarName(named)+"@")
	})
}

func keptName(hash string) string {
	return LocalDomain + "/kept:" + strings.TrimPrefix(hash, "sha256:")
}

// Keep makes sure that ByHash finds an image after its tag has moved. The containerd store would delete it then, or
// else know it only by its manifest.
func (c *Client) Keep(ctx context.Context, image Image) error {
	if !image.inContainerd() {
		return nil
	}
	return c.Tag(ctx, image.ID, keptName(image.Hash))
}

// Resolve returns the image that reference names now, and pulls it if the engine lacks it.
func (c *Client) Resolve(ctx context.Context, reference string) (Image, error) {
	found, err := c.Inspect(ctx, reference)
	if errors.Is(err, ErrImageNotFound) {
		return c.Pull(ctx, reference)
	}
	return found, err
}

// Find returns the image with that hash, whatever it is tagged now. If the engine lacks it,
// reference is pulled. It fails with ErrHashMismatch if reference names other content.
func (c *Client) Find(ctx context.Context, reference, hash string) (Image, error) {
	found, err := c.find(ctx, reference, hash)
	if err == nil {
		_ = c.Keep(ctx, found) // it can run without, and the next start tries again
	}
	return found, err
}

func (c *Client) find(ctx context.Context, reference, hash string) (Image, error) {
	found, err := c.ByHash(ctx, hash)
	if !errors.Is(err, ErrImageNotFound) {
		return found, err
	}
	found, err = c.Inspect(ctx, reference)
	switch {
	case errors.Is(err, ErrImageNotFound):
		found, err = c.Pull(ctx, reference)
	case err == nil && found.Hash != hash && found.Pulled:
		// The tag came from a registry, where it may since have moved to the image that is wanted.
		if pulled, pullErr := c.Pull(ctx, reference); !errors.Is(pullErr, ErrImageNotFound) {
			found, err = pulled, pullErr
		}
	}
	if err == nil && found.Hash != hash {
		return Image{}, fmt.Errorf("%w: %s is %s, not the registered %s", ErrHashMismatch, reference, found.Hash, hash)
	}
	return found, err
}

// ByHash returns a contract's image if the engine holds it. It never pulls.
func (c *Client) ByHash(ctx context.Context, hash string) (Image, error) {
	found, err := c.Inspect(ctx, hash)
	if err == nil && found.Hash == hash || err != nil && !errors.Is(err, ErrImageNotFound) {
		return found, err
	}
	engine, err := c.Engine(ctx)
	if err != nil {
		return Image{}, err
	}
	if engine.containerdStore {
		return c.search(ctx, hash)
	}
	return Image{}, fmt.Errorf("%w: the engine has no %s", ErrImageNotFound, hash)
}

// search reads the hash of each image that may be a contract's. Reading that of every image would take too long.
func (c *Client) search(ctx context.Context, hash string) (Image, error) {
	if kept, err := c.Inspect(ctx, keptName(hash)); err == nil && kept.Hash == hash {
		return kept, nil
	}
	for _, filter := range contractFilters {
		listed, err := c.api.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filter)})
		if err != nil {
			return Image{}, classify(err)
		}
		for _, summary := range listed {
			// An image that cannot be read, such as one for another platform, is not the one.
			if other, err := c.hashOf(ctx, summary.ID); errors.Is(err, ErrUnreachable) {
				return Image{}, err
			} else if other == hash {
				return c.Inspect(ctx, summary.ID)
			}
		}
	}
	return Image{}, fmt.Errorf("%w: the engine has no %s", ErrImageNotFound, hash)
}

func (c *Client) hashOf(ctx context.Context, id string) (string, error) {
	if hash, known := c.hashes.Load(id); known {
		return hash.(string), nil
	}
	engine, err := c.Engine(ctx)
	if err != nil {
		return "", err
	}
	hash := id
	if engine.containerdStore {
		// The API shows that store's config digests nowhere but in an export.
		archive, err := c.Save(ctx, id)
		if err != nil {
			return "", err
		}
		defer func() { _ = archive.Close() }()
		hash, err = ArchiveHash(archive)
		if err != nil {
			return "", classify(err)
		}
	}
	c.hashes.Store(id, hash)
	return hash, nil
}

// ArchiveHash returns the hash that an archive from Save states for its first image.
func ArchiveHash(archive io.Reader) (string, error) {
	files := tar.NewReader(archive)
	for {
		file, err := files.Next()
		if errors.Is(err, io.EOF) {
			return "", errors.New("the image archive has no manifest.json")
		}
		if err != nil {
			return "", fmt.Errorf("image archive: %w", err)
		}
		if file.Name != "manifest.json" {
			continue
		}
		data, err := io.ReadAll(io.LimitReader(files, 1<<20))
		if err != nil {
			return "", fmt.Errorf("image archive: %w", err)
		}
		var manifest []struct{ Config string }
		if jsonx.Unmarshal(data, &manifest) != nil || len(manifest) == 0 {
			return "", errors.New("the image archive's manifest.json lists no image")
		}
		// The config's file is blobs/sha256/HEX, HEX.json or sha256:HEX, by the archive's writer.
		return "sha256:" + strings.TrimPrefix(strings.TrimSuffix(path.Base(manifest[0].Config), ".json"), "sha256:"),
			nil
	}
}

// Tag gives an image another name.
func (c *Client) Tag(ctx context.Context, source, target string) error {
	return classify(c.api.ImageTag(ctx, source, target))
}

// RemoveImage removes a tag, or an image with all its tags if given its id.
func (c *Client) RemoveImage(ctx context.Context, reference string) error {
	_, err := c.api.ImageRemove(ctx, reference, image.RemoveOptions{Force: true, PruneChildren: true})
	if errdefs.IsNotFound(err) {
		return nil
	}
	return classify(err)
}
