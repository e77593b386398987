package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// The ways in which a container reaches the executor.
const (
	TransportAuto   = "auto"
	TransportSocket = "socket"
	TransportTCP    = "tcp"
	TransportRelay  = "relay"
)

// CheckTransport fails unless name is one of the transports.
func CheckTransport(name string) error {
	if !slices.Contains([]string{TransportAuto, TransportSocket, TransportTCP, TransportRelay}, name) {
		return fmt.Errorf("contract-transport is auto, socket, tcp or relay, not %q", name)
	}
	return nil
}

// socketMount is where a container finds its socket.
const socketMount = "/run/indenture"

// chooseTransport says how containers reach this executor.
func (r *Runtime) chooseTransport(ctx context.Context) (string, error) {
	if r.engine.Load() == nil {
		engine, err := r.docker.Engine(ctx)
		if err != nil {
			return "", err
		}
		r.engine.Store(&engine)
	}
	chosen := r.config.Transport
	// From a virtual machine, the only network that reaches this machine also reaches the internet.
	if r.config.OwnContainer == "" && chosen != TransportSocket && r.engine.Load().InVM {
		return TransportRelay, nil
	}
	if chosen == TransportAuto {
		return TransportSocket, nil
	}
	return chosen, nil
}

// transport is the chosen transport, with the image that a relay needs.
type transport struct {
	name       string
	relayImage docker.Image
}

// prepareTransport may pull an image, so call it before the start-up time-out begins.
func (r *Runtime) prepareTransport(ctx context.Context, timeout time.Duration) (found transport, err error) {
	asking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found.name, err = r.chooseTransport(asking)
	if err != nil || found.name != TransportRelay {
		return found, err
	}
	pulling, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	found.relayImage, err = r.docker.Resolve(pulling, r.config.RelayImage)
	if errors.Is(err, docker.ErrImageNotFound) {
		// ErrImageNotFound would fail the call for good, and blame the contract's own image.
		err = fmt.Errorf("%w: --relay-image: %s", docker.ErrRegistry, err.Error())
	}
	return found, err
}

// link opens a listener, and gives the sandbox its only way to it. It returns the socket's folder,
// if it made one.
func (r *Runtime) link(
	ctx context.Context, sandbox *docker.Sandbox, spec runtime.Spec, via transport,
) (folder string, err error) {
	sandbox.Unlabelled = r.engine.Load().SELinux && via.name != TransportTCP
	switch via.name {
	case TransportTCP:
		return "", r.linkNetwork(ctx, sandbox, spec)
	case TransportRelay:
		return "", r.linkRelay(ctx, sandbox, spec, via.relayImage)
	}
	listener, folder, err := r.config.Sockets.Listen()
	if err != nil {
		return "", err
	}
	sandbox.Env = spec.Serve(listener, "unix://"+path.Join(socketMount, runtime.SocketName))
	source, err := r.pathOnEngine(ctx, folder)
	sandbox.Shared = map[string]string{socketMount: source}
	return folder, err
}

// pathOnEngine returns the path by which the engine knows one of the executor's folders.
func (r *Runtime) pathOnEngine(ctx context.Context, folder string) (string, error) {
	if r.config.OwnContainer == "" {
		return folder, nil
	}
	mounts, err := r.docker.Mounts(ctx, r.config.OwnContainer)
	if err != nil {
		return "", err
	}
	if mounts == nil {
		return "", fmt.Errorf("the engine has no container %q, which --own-container names", r.config.OwnContainer)
	}
	for mount := folder; mount != filepath.Dir(mount); mount = filepath.Dir(mount) {
		if source, found := mounts[mount]; found {
			return source + folder[len(mount):], nil
		}
	}
	return "", fmt.Errorf("%s is on no volume of the executor's container: "+
		"mount one for --socket-dir, or set --contract-transport=tcp", filepath.Dir(r.config.Sockets.Root()))
}

func (r *Runtime) linkNetwork(ctx context.Context, sandbox *docker.Sandbox, spec runtime.Spec) error {
	network := docker.Network{Name: "indenture-" + r.term, Labels: r.termLabels(), Member: r.config.OwnContainer}
	own, err := r.openNetwork(ctx, network)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(own, "0"))
	if err != nil {
		return fmt.Errorf("listen on the contracts' network "+
			"(an executor in a container needs --own-container): %w", err)
	}
	sandbox.Network, sandbox.Env = network.Name, spec.Serve(listener, "http://"+listener.Addr().String())
	return nil
}

// openNetwork returns the executor's address on the network.
func (r *Runtime) openNetwork(ctx context.Context, network docker.Network) (string, error) {
	r.networkMu.Lock()
	defer r.networkMu.Unlock()
	own, err := r.docker.OpenNetwork(ctx, network)
	if err != nil {
		return "", fmt.Errorf("open the contracts' network: %w", err)
	}
	return own, nil
}
