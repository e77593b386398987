package docker

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
)

const (
	nobody = "65534:65534"
	// Temporary folders are memory, and count toward the container's limit.
	temporaryOptions = "rw,noexec,nosuid,nodev,size=64m,mode=1777"
	// lowShares is a sixteenth of a container's usual weight.
	lowShares = 64
	// A quota of processor time is in microseconds of each period.
	cpuPeriod, minCPUQuota = 100_000, 1000
)

// Sandbox describes a container for code that is not trusted. It runs on a read-only root, with no
// capabilities and no way to gain any.
type Sandbox struct {
	Name  string
	Image Image
	// Command, if set, runs in place of the image's own.
	Command []string
	Env     []string
	Labels  map[string]string
	// ImageUser makes it run as the user that its image names, who may be root. Otherwise it runs as nobody.
	ImageUser bool
	// Unlabelled frees it from SELinux, which lets no container connect to another's socket, or to the machine's.
	Unlabelled bool
	// Scratch is an empty folder in memory, of ScratchBytes, in which it may write and run programs.
	Scratch      string
	ScratchBytes int64
	// Volumes maps folders in the container to the volumes that they show, read-only.
	Volumes map[string]Volume
	// Network is empty for none.
	Network string
	// Resolves lets it look up names beyond its network. Older engines otherwise do that for it even on
	// an internal one, which is a way out.
	Resolves bool
	// Exported is a small folder in memory that it may write, and that others may import.
	Exported string
	// Imported maps such folders to the containers that export them. They are read-only here.
	Imported map[string]string
	// Shared maps folders in the container to the engine's folders that they show, read-only.
	Shared      map[string]string
	MemoryBytes int64
	CPUs        float64
	// LowPriority makes it give way where processors are short. It costs nothing where they are not.
	LowPriority bool
	Processes   int64
	LogBytes    int64
}

// Create makes a container from the image's id, without starting it, and returns its own id. An
// engine that cannot enforce a limit drops it, and says so only in a warning.
func (c *Client) Create(ctx context.Context, sandbox Sandbox) (id string, warnings []string, err error) {
	host := &container.HostConfig{
		NetworkMode:    "none",
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Tmpfs:          sandbox.Image.volumesInMemory(),
		LogConfig: container.LogConfig{Type: "json-file", Config: map[string]string{
			"max-size": strconv.FormatInt(sandbox.LogBytes, 10), "max-file": "1", "compress": "false",
		}},
		Resources: container.Resources{
			Memory:     sandbox.MemoryBytes,
			MemorySwap: sandbox.MemoryBytes, // the sum of both, so no swap
			PidsLimit:  &sandbox.Processes,
			Ulimits:    []*container.Ulimit{{Name: "core"}},
		},
	}
	if sandbox.CPUs > 0 {
		// NanoCPUs says the same, but is an error without the CPU controller, or with fewer processors.
		host.CPUPeriod, host.CPUQuota = cpuPeriod, max(int64(sandbox.CPUs*cpuPeriod), minCPUQuota)
	}
	if sandbox.Unlabelled {
		host.SecurityOpt = append(host.SecurityOpt, "label=disable")
	}
	if sandbox.Network != "" {
		host.NetworkMode = container.NetworkMode(sandbox.Network)
	}
	if sandbox.Network != "" && !sandbox.Resolves {
		host.DNS = []string{"127.0.0.1"} // its own loopback, where nothing answers
	}
	if sandbox.LowPriority {
		host.CPUShares = lowShares
	}
	host.Tmpfs["/tmp"] = temporaryOptions
	for target, source := range sandbox.Shared {
		host.Mounts = append(host.Mounts,
			mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: true})
	}
	if sandbox.Exported != "" {
		host.Mounts = append(host.Mounts, inMemory(sandbox.Exported, "size=64k,mode=1777"))
	}
	if sandbox.Scratch != "" {
		options := fmt.Sprintf("nosuid,nodev,size=%d,mode=0777", sandbox.ScratchBytes)
		host.Mounts = append(host.Mounts, inMemory(sandbox.Scratch, options))
	}
	for target, volume := range sandbox.Volumes {
		shown := volume.mount(target)
		shown.ReadOnly, shown.VolumeOptions.NoCopy = true, true
		host.Mounts = append(host.Mounts, shown)
	}
	for _, mounted := range host.Mounts {
		delete(host.Tmpfs, mounted.Target)
	}
	for target, exporter := range sandbox.Imported {
		delete(host.Tmpfs, target)
		host.VolumesFrom = append(host.VolumesFrom, exporter+":ro")
	}
	user := nobody
	if sandbox.ImageUser {
		user = ""
	}
	created, err := c.api.ContainerCreate(ctx, &container.Config{
		Image: sandbox.Image.ID, Entrypoint: sandbox.Command, User: user, Env: sandbox.Env, Labels: sandbox.Labels,
		Hostname:    "localhost", // without a network no other name resolves, and Java looks its own up
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}, host, nil, nil, sandbox.Name)
	return created.ID, created.Warnings, classify(err)
}

// Start starts a created container.
func (c *Client) Start(ctx context.Context, id string) error {
	return classify(c.api.ContainerStart(ctx, id, container.StartOptions{}))
}

// Attach copies a container's output from now on, until it exits, ctx ends or the connection is
// cut; then it closes the channel. A slow writer slows the container's writes down.
func (c *Client) Attach(ctx context.Context, id string, stdout, stderr io.Writer) (<-chan struct{}, error) {
	attached, ended := make(chan error, 1), make(chan struct{})
	// The library's handshake ignores ctx, so it must not hold up the caller.
	go func() {
		defer close(ended)
		stream, err := c.api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdout: true, Stderr: true})
		attached <- err
		if err == nil {
			defer stream.Close()
			defer context.AfterFunc(ctx, stream.Close)()
			_, _ = stdcopy.StdCopy(stdout, stderr, stream.Reader) // Wait tells why the output ended
		}
	}()
	select {
	case err := <-attached:
		return ended, classify(err)
	case <-ctx.Done():
		return ended, ctx.Err()
	}
}

// Exit is how a container ended.
type Exit struct {
	Code        int
	OutOfMemory bool
}

// killed is the exit code after SIGKILL.
const killed = 137

// Wait returns once a started container is no longer running.
func (c *Client) Wait(ctx context.Context, id string) (Exit, error) {
	results, failures := c.api.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case err := <-failures:
		if errdefs.IsNotFound(err) {
			return Exit{Code: killed}, nil
		}
		return Exit{}, classify(err)
	case result := <-results:
		state, err := c.api.ContainerInspect(ctx, id)
		if err == nil && state.State.Running {
			return Exit{}, fmt.Errorf("%w: it stopped watching a running container", ErrUnreachable)
		}
		return Exit{Code: int(result.StatusCode), OutOfMemory: err == nil && state.State.OOMKilled}, nil
	}
}

// Remove kills and removes a container, by id or name. One that is gone or going is no error.
func (c *Client) Remove(ctx context.Context, id string) error {
	err := c.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return classify(err)
}

// Labelled is a container, a network or a volume.
type Labelled struct {
	ID     string
	Labels map[string]string
}

// Containers lists those, running or not, that have all the labels.
func (c *Client) Containers(ctx context.Context, labels map[string]string) ([]Labelled, error) {
	listed, err := c.api.ContainerList(ctx, container.ListOptions{All: true, Filters: having(labels)})
	containers := make([]Labelled, len(listed))
	for i, summary := range listed {
		containers[i] = Labelled{summary.ID, summary.Labels}
	}
	return containers, classify(err)
}

// Mounts maps the folders that are mounted in a container to their places on the engine's
// machine. It is nil if the engine has no such container.
func (c *Client) Mounts(ctx context.Context, id string) (map[string]string, error) {
	found, err := c.api.ContainerInspect(ctx, id)
	if errdefs.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, classify(err)
	}
	mounts := map[string]string{}
	for _, point := range found.Mounts {
		if point.Source != "" {
			mounts[point.Destination] = point.Source
		}
	}
	return mounts, nil
}

func having(labels map[string]string) filters.Args {
	args := filters.NewArgs()
	for name, value := range labels {
		args.Add("label", name+"="+value)
	}
	return args
}
