package docker

import (
	"context"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"
)

// Volume is a folder on the engine's disk that containers mount by its name.
type Volume struct {
	Name   string
	Labels map[string]string
}

func (v Volume) mount(target string) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: v.Name, Target: target, VolumeOptions: &mount.VolumeOptions{Labels: v.Labels},
	}
}

// Fill makes a volume that holds a copy of one of an image's folders, unless the volume has content already.
// The engine does that when it creates a container, so nothing of the image runs.
func (c *Client) Fill(ctx context.Context, filled Volume, image Image, folder string) error {
	host := &container.HostConfig{
		NetworkMode: "none", Mounts: []mount.Mount{filled.mount(folder)}, Tmpfs: image.volumesInMemory(),
	}
	delete(host.Tmpfs, folder)
	config := &container.Config{Image: image.ID, Entrypoint: []string{"/never-started"}, Labels: filled.Labels}
	created, err := c.api.ContainerCreate(ctx, config, host, nil, nil, "")
	if err != nil {
		return classify(err)
	}
	return c.Remove(ctx, created.ID)
}

// Volumes lists those that have all the labels.
func (c *Client) Volumes(ctx context.Context, labels map[string]string) ([]Labelled, error) {
	listed, err := c.api.VolumeList(ctx, volume.ListOptions{Filters: having(labels)})
	volumes := make([]Labelled, len(listed.Volumes))
	for i, found := range listed.Volumes {
		volumes[i] = Labelled{found.Name, found.Labels}
	}
	return volumes, classify(err)
}

// RemoveVolume fails while a container has the volume. One that is gone is no error.
func (c *Client) RemoveVolume(ctx context.Context, name string) error {
	err := c.api.VolumeRemove(ctx, name, false)
	if errdefs.IsNotFound(err) {
		return nil
	}
	return classify(err)
}

// inMemory is a volume of one container's own. Unlike a tmpfs mount it keeps its mode on every version of runc.
func inMemory(target, options string) mount.Mount {
	driver := &mount.Driver{Name: "local", Options: map[string]string{"type": "tmpfs", "device": "tmpfs", "o": options}}
	return mount.Mount{
		Type: mount.TypeVolume, Target: target, VolumeOptions: &mount.VolumeOptions{DriverConfig: driver, NoCopy: true},
	}
}
