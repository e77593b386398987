package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"

	"github.com/indenture/indenture/internal/docker"
)

// socketMount is where a container finds its socket.
const socketMount = "/run/indenture"

// transport says how containers reach this executor.
func (c *containers) transport(ctx context.Context) (string, error) {
	chosen := c.config.ContractTransport
	if c.config.OwnContainer == "" && chosen != TransportSocket {
		if c.engine.Load() == nil {
			engine, err := c.docker.Engine(ctx)
			if err != nil {
				return "", err
			}
			c.engine.Store(&engine)
		}
		// The only network on which its containers reach this machine also leads everywhere else.
		if c.engine.Load().Desktop {
			return TransportRelay, nil
		}
	}
	if chosen == TransportAuto {
		return TransportSocket, nil
	}
	return chosen, nil
}

// way is a transport with what it needs.
type way struct {
	transport  string
	relayImage docker.Image
}

// findWay may pull an image, so it comes before the start-up's time begins.
func (c *containers) findWay(ctx context.Context) (found way, err error) {
	asking, cancel := context.WithTimeout(ctx, c.config.StartupTimeout)
	defer cancel()
	if found.transport, err = c.transport(asking); err != nil || found.transport != TransportRelay {
		return found, err
	}
	pulling, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	found.relayImage, err = c.docker.Resolve(pulling, c.config.RelayImage)
	if errors.Is(err, docker.ErrImageNotFound) {
		// That error is fatal to a call, and says that the contract's own image is missing.
		err = fmt.Errorf("%w: --relay-image: %s", docker.ErrRegistry, err.Error())
	}
	return found, err
}

// link opens an endpoint and gives the sandbox its one way there. It returns the socket's folder,
// if it made one.
func (c *containers) link(
	ctx context.Context, sandbox *docker.Sandbox, gate *endpoint, by way,
) (folder string, err error) {
	switch by.transport {
	case TransportTCP:
		return "", c.linkNetwork(ctx, sandbox, gate)
	case TransportRelay:
		return "", c.linkRelay(ctx, sandbox, gate, by.relayImage)
	}
	listener, folder, err := c.sockets.listen()
	if err != nil {
		return "", err
	}
	sandbox.Env = gate.serve(listener, "unix://"+path.Join(socketMount, socketName))
	source, err := c.onEngine(ctx, folder)
	sandbox.Shared = map[string]string{socketMount: source}
	return folder, err
}

// onEngine returns the path by which the engine knows one of the executor's folders.
func (c *containers) onEngine(ctx context.Context, folder string) (string, error) {
	if c.config.OwnContainer == "" {
		return folder, nil
	}
	mounts, err := c.docker.Mounts(ctx, c.config.OwnContainer)
	if err != nil {
		return "", err
	}
	if mounts == nil {
		return "", fmt.Errorf("the engine has no container %q, which --own-container names", c.config.OwnContainer)
	}
	for mount := folder; mount != filepath.Dir(mount); mount = filepath.Dir(mount) {
		if source, found := mounts[mount]; found {
			return source + folder[len(mount):], nil
		}
	}
	return "", fmt.Errorf("%s is on no volume of the executor's container: mount one for --socket-dir, or set --contract-transport=tcp", c.sockets.parent)
}

func (c *containers) linkNetwork(ctx context.Context, sandbox *docker.Sandbox, gate *endpoint) error {
	network := docker.Network{Name: "indenture-" + c.term, Labels: c.termLabels(), Member: c.config.OwnContainer}
	own, err := c.openNetwork(ctx, network)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(own, "0"))
	if err != nil {
		return fmt.Errorf("listen on the contracts' network (an executor in a container needs --own-container): %w", err)
	}
	sandbox.Network, sandbox.Env = network.Name, gate.serve(listener, "http://"+listener.Addr().String())
	return nil
}

// openNetwork returns the executor's address on the network.
func (c *containers) openNetwork(ctx context.Context, network docker.Network) (string, error) {
	c.networkMu.Lock()
	defer c.networkMu.Unlock()
	own, err := c.docker.OpenNetwork(ctx, network)
	if err != nil {
		return "", fmt.Errorf("open the contracts' network: %w", err)
	}
	return own, nil
}
