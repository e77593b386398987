// Package docker is the only user of the Docker client library. It speaks of images by their
// hash, the digest of their config, which survives push, pull and save.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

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
	// hashes maps image ids to hashes. Both name content, so an entry is never wrong.
	hashes sync.Map
}

// New makes a client for the engine that DOCKER_HOST names, or else the local one. It does not
// connect: the API version is agreed on first use.
func New() (*Client, error) {
	api, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, fmt.Errorf("the DOCKER_* settings: %w", err)
	}
	return &Client{api: api}, nil
}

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
	// Desktop engines run in a virtual machine, with which the host cannot share a socket.
	Desktop bool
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
	engine := Engine{OS: version.Os, Architecture: version.Arch, Desktop: info.OperatingSystem == "Docker Desktop"}
	for _, status := range info.DriverStatus {
		engine.containerdStore = engine.containerdStore ||
			status == [2]string{"driver-type", "io.containerd.snapshotter.v1"}
	}
	return engine, nil
}

// classify marks the errors of a connection to the engine that failed or was cut.
func classify(err error) error {
	_, network := errors.AsType[*net.OpError](err)
	if network || client.IsErrConnectionFailed(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return err
}
