package host

import (
	"context"
	"fmt"
	"net"
	"path"
	"path/filepath"

	"github.com/indenture/indenture/internal/docker"
)

// socketMount is where a container finds its socket.
const socketMount = "/run/indenture"

// link opens an endpoint and gives the sandbox its one way there. It returns the socket's folder,
// if it made one.
func (c *containers) link(ctx context.Context, sandbox *docker.Sandbox, gate *endpoint) (folder string, err error) {
	desktop := false
	if c.config.OwnContainer == "" && c.config.ContractTransport != TransportSocket {
		if c.engine.Load() == nil {
			engine, err := c.docker.Engine(ctx)
			if err != nil {
				return "", err
			}
			c.engine.Store(&engine)
		}
		desktop = c.engine.Load().Desktop
	}
	if desktop || c.config.ContractTransport == TransportTCP {
		return "", c.linkNetwork(ctx, sandbox, gate, desktop)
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

func (c *containers) linkNetwork(ctx context.Context, sandbox *docker.Sandbox, gate *endpoint, desktop bool) error {
	// Docker Desktop's containers reach the machine only through a routed network, at its loopback.
	network := docker.Network{Name: "indenture-" + c.term, Labels: c.termLabels(), Routed: desktop, Member: c.config.OwnContainer}
	c.networkMu.Lock()
	own, err := c.docker.OpenNetwork(ctx, network)
	c.networkMu.Unlock()
	if err != nil {
		return fmt.Errorf("open the contracts' network: %w", err)
	}
	dialled := own
	if desktop {
		own, dialled = "127.0.0.1", "host.docker.internal"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(own, "0"))
	if err != nil {
		return fmt.Errorf("listen on the contracts' network (an executor in a container needs --own-container): %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	sandbox.Network, sandbox.Env = network.Name, gate.serve(listener, "http://"+net.JoinHostPort(dialled, port))
	return nil
}
