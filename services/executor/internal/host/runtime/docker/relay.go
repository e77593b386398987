package docker

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"path"
	"sync"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// relayScript runs in a stock image, since a Mac has no Linux build of the executor to run there.
//
//go:embed relay.py
var relayScript string

const (
	relaySuffix      = "-relay"
	relayMemoryBytes = 128 << 20
	relayProcesses   = 64
)

// linkRelay gives the sandbox a socket and no network, where the executor cannot share a socket with
// the engine. A second container makes the socket, and passes its connections only to the executor.
func (r *Runtime) linkRelay(ctx context.Context, sandbox *docker.Sandbox, spec runtime.Spec, image docker.Image) error {
	network := docker.Network{Name: "indenture-" + r.term, Labels: r.termLabels(), Routed: true,
		Member: r.config.OwnContainer}
	own, err := r.openNetwork(ctx, network)
	if err != nil {
		return err
	}
	dialled := own
	if r.config.OwnContainer == "" && r.engine.Load().InVM {
		// A virtual machine's containers reach this one only by this name, at its loopback.
		own, dialled = "127.0.0.1", "host.docker.internal"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(own, "0"))
	if err != nil {
		return fmt.Errorf("listen for the relay: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	socket := path.Join(socketMount, runtime.SocketName)
	relay := docker.Sandbox{
		Name: sandbox.Name + relaySuffix, Image: image, Command: []string{"python3", "-c", relayScript, socket,
			dialled, port},
		Labels: maps.Clone(sandbox.Labels), Network: network.Name, Resolves: true, Exported: socketMount,
		MemoryBytes: relayMemoryBytes, CPUs: sandbox.CPUs, Processes: relayProcesses, LogBytes: sandbox.LogBytes,
		Unlabelled: sandbox.Unlabelled,
	}
	delete(relay.Labels, labelContract)
	sandbox.Env = spec.Serve(listener, "unix://"+socket)
	sandbox.Imported = map[string]string{socketMount: relay.Name}
	if err := r.startRelay(ctx, relay); err != nil {
		return fmt.Errorf("start the relay from %s: %w", r.config.RelayImage, err)
	}
	return nil
}

// startRelay returns once the relay has printed that its socket is there.
func (r *Runtime) startRelay(ctx context.Context, relay docker.Sandbox) error {
	id, _, err := r.docker.Create(ctx, relay)
	if err != nil {
		return err
	}
	ctx, detach := context.WithCancel(ctx)
	defer detach()
	ready := make(chan struct{})
	ended, err := r.docker.Attach(ctx, id, onWrite(sync.OnceFunc(func() { close(ready) })), io.Discard)
	if err != nil {
		return err
	}
	if err := r.docker.Start(ctx, id); err != nil {
		return err
	}
	select {
	case <-ready:
		return nil
	case <-ended:
		return errors.Join(errors.New("it ended before it was ready"), ctx.Err())
	}
}

// onWrite is a writer that discards the bytes, and calls a function for each write.
type onWrite func()

func (tell onWrite) Write(p []byte) (int, error) {
	tell()
	return len(p), nil
}
