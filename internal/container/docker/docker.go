// Package docker is the only user of the Docker client library. It speaks of images by their
// hash, the digest of their config, which survives push, pull and save.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync"

	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrUnreachable   = errors.New("the Docker engine is unreachable")
	ErrImageNotFound = errors.New("image not found")
	ErrHashMismatch  = errors.New("image hash mismatch")
	// ErrRegistry is a pull or push that failed for a cause that may pass.
	ErrRegistry = errors.New("the image registry cannot be used")
)

// Client talks to one engine. It is safe for concurrent use.
type Client struct {
	api *client.Client
	// context names the Docker context that chose the engine.
	context string
	// hashes maps image ids to hashes. Both name content, so an entry is never wrong.
	hashes sync.Map
}

// New makes a client for the engine that the docker command would use. It does not connect: the API
// version is agreed on first use.
func New() (*Client, error) {
	chosen := currentContext()
	api, err := client.NewClientWithOpts(append(reach(chosen), client.WithAPIVersionNegotiation())...)
	if err != nil {
		return nil, fmt.Errorf("the DOCKER_* settings: %w", err)
	}
	return &Client{api: api, context: chosen}, nil
}

// Address says where the engine is.
func (c *Client) Address() string { return c.api.DaemonHost() }

// Close releases idle connections.
func (c *Client) Close() error { return c.api.Close() }

// Ping fails with ErrUnreachable unless the engine answers.
func (c *Client) Ping(ctx context.Context) error {
	if _, err := c.api.Ping(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return nil
}

// Engine describes the machine on which containers run.
type Engine struct {
	// OS and Architecture are spelled as GOOS and GOARCH.
	OS, Architecture string
	// InVM is set for an engine in a virtual machine, with which this machine cannot share a socket.
	InVM bool
	// SELinux is set for an engine that labels its containers.
	SELinux bool
	// Unenforced names the limits for which its control groups lack a controller.
	Unenforced []string
	// containerdStore engines identify an image by its manifest and not by its config.
	containerdStore bool
}

// Engine asks the engine about itself.
func (c *Client) Engine(ctx context.Context) (Engine, error) {
	version, err := c.api.ServerVersion(ctx)
	if err != nil {
		return Engine{}, classify(err)
	}
	info, err := c.api.Info(ctx)
	if err != nil {
		return Engine{}, classify(err)
	}
	engine := describe(info, runtime.GOOS)
	engine.OS, engine.Architecture = version.Os, version.Arch
	return engine, nil
}

// describe says what an engine is to a program on ownOS.
func describe(info system.Info, ownOS string) Engine {
	engine := Engine{
		// Only Linux runs Linux containers without one.
		InVM:            ownOS != "linux" || info.OperatingSystem == "Docker Desktop",
		SELinux:         slices.Contains(info.SecurityOptions, "name=selinux"),
		containerdStore: slices.Contains(info.DriverStatus, [2]string{"driver-type", "io.containerd.snapshotter.v1"}),
	}
	for limit, enforced := range map[string]bool{
		"cpu": info.CPUCfsQuota, "memory": info.MemoryLimit, "pids": info.PidsLimit,
	} {
		if !enforced {
			engine.Unenforced = append(engine.Unenforced, limit)
		}
	}
	slices.Sort(engine.Unenforced)
	return engine
}

// classify marks the errors of a connection to the engine that failed or was cut.
func classify(err error) error {
	_, network := errors.AsType[*net.OpError](err)
	if network || client.IsErrConnectionFailed(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return err
}
