// Package docker is the runtime that runs each contract in a sandboxed container of a Docker engine.
package docker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// The labels of containers, networks and volumes.
const (
	labelLedger   = "io.indenture.ledger"
	labelExecutor = "io.indenture.executor"
	labelTerm     = "io.indenture.term"
	labelContract = "io.indenture.contract"
	labelInstance = "io.indenture.instance"
)

const codeUnreachable = "docker_unreachable"

const (
	// sweepInterval is how often a failed removal is tried again.
	sweepInterval = 5 * time.Second
	pullTimeout   = 10 * time.Minute
	engineTimeout = 30 * time.Second
	engineRetry   = time.Second
	// outputGrace is how long the last output of a container may take to arrive.
	outputGrace = 2 * time.Second
)

// Config is what a Runtime needs.
type Config struct {
	Owner   runtime.Owner
	Sockets *runtime.Sockets
	Log     *slog.Logger
	// Transport says how containers reach the executor. RelayImage is for TransportRelay.
	Transport, RelayImage string
	// OwnContainer names the container in which the executor runs, if it does.
	OwnContainer string
	// Launcher is a static program that calls launch.RunIfLauncher. If it is empty, that is this program.
	Launcher string
}

// Runtime implements runtime.Runtime.
type Runtime struct {
	config Config
	docker *docker.Client
	// warned holds the engine's warnings that have been logged.
	warned sync.Map
	// term tells this runtime's containers from those of the same executor's earlier terms.
	term string
	// engine caches the engine's description, which is slow to get.
	engine atomic.Pointer[docker.Engine]
	// inUse holds the names of the containers that have been started and not removed, and of the launcher's volume.
	inUse    sync.Map
	launcher launcher
	// used is set by the first start.
	used atomic.Bool
	// needsSweep is set while a failed start or removal may have left something behind.
	needsSweep atomic.Bool
	networkMu  sync.Mutex
}

// New does not yet connect to the engine.
func New(config Config) (*Runtime, error) {
	client, err := docker.New()
	if err != nil {
		return nil, err
	}
	return &Runtime{config: config, docker: client, term: runtime.ShortID()}, nil
}

func (r *Runtime) ownerLabels() map[string]string {
	return map[string]string{labelLedger: r.config.Owner.Ledger, labelExecutor: r.config.Owner.Executor}
}

func (r *Runtime) termLabels() map[string]string {
	labels := r.ownerLabels()
	labels[labelTerm] = r.term
	return labels
}

// CanRun implements runtime.Runtime.
func (r *Runtime) CanRun(string) bool { return true }

// Probe implements runtime.Prober.
func (r *Runtime) Probe(ctx context.Context) error { return r.docker.Ping(ctx) }

// Start implements runtime.Runtime.
func (r *Runtime) Start(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	running, err := r.start(ctx, spec)
	switch {
	case errors.Is(err, docker.ErrImageNotFound):
		err = &runtime.StartError{Code: runtime.CodeImageNotFound, Err: err}
	case errors.Is(err, docker.ErrHashMismatch):
		err = &runtime.StartError{Code: runtime.CodeHashMismatch, Err: err}
	case errors.Is(err, docker.ErrUnreachable):
		err = &runtime.StartError{Code: codeUnreachable, Err: err}
	case errors.Is(err, docker.ErrRegistry):
		err = &runtime.StartError{Code: runtime.CodeRegistryUnreachable, Err: err}
	case errors.Is(err, context.DeadlineExceeded):
		//nolint:staticcheck // Docker is a proper name
		late := fmt.Errorf("Docker did not start the container in time: %w", err)
		err = &runtime.StartError{Code: runtime.CodeStartupTimeout, Err: late}
	}
	return running, err
}

func (r *Runtime) start(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	image, err := r.findImage(ctx, spec)
	if err != nil {
		return nil, err
	}
	via, err := r.prepareTransport(ctx, spec.StartupTimeout)
	if err != nil {
		return nil, err
	}
	sandbox := docker.Sandbox{
		Name: "indenture-" + spec.Contract + "-" + runtime.ShortID(), Image: image, Labels: r.termLabels(),
		MemoryBytes: spec.Limits.MemoryBytes, CPUs: spec.Limits.CPUs, LowPriority: spec.LowPriority,
		Processes: spec.Limits.Processes, LogBytes: spec.Limits.LogBytes,
	}
	sandbox.Labels[labelContract], sandbox.Labels[labelInstance] = spec.Contract, sandbox.Name
	r.used.Store(true)
	r.inUse.Store(sandbox.Name, nil)

	var folder string
	running := &runtime.Container{Exited: make(chan struct{})}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	running.Remove = func() {
		defer stopWatching()
		spec.Output.Unthrottle()
		r.removeWith(r.docker.Remove, sandbox.Name)
		if via.name == TransportRelay {
			r.removeWith(r.docker.Remove, sandbox.Name+relaySuffix)
		}
		if original, made := sandbox.Volumes[originalMount]; made {
			r.removeWith(r.docker.RemoveVolume, original.Name)
		}
		if folder != "" {
			_ = os.RemoveAll(folder) // if this fails, Close removes the parent folder
		}
	}
	spec, err = r.addLauncher(ctx, &sandbox, spec, via)
	running.ConnectBy = time.Now().Add(spec.StartupTimeout)
	// Ignore ctx from here on. The engine finishes a cancelled creation, which would leave a container behind.
	starting, cancel := context.WithDeadline(watching, running.ConnectBy)
	defer cancel()
	if err == nil {
		folder, err = r.link(starting, &sandbox, spec, via)
	}
	if err == nil {
		err = r.run(starting, watching, sandbox, running, spec.Output)
	}
	if err != nil {
		r.needsSweep.Store(true)
		running.Remove()
		return nil, err
	}
	return running, nil
}

func (r *Runtime) findImage(ctx context.Context, spec runtime.Spec) (docker.Image, error) {
	// Ping first, so that a hung engine is not mistaken for a slow pull.
	pinging, cancel := context.WithTimeout(ctx, spec.StartupTimeout)
	defer cancel()
	if err := r.docker.Ping(pinging); err != nil {
		return docker.Image{}, err
	}
	pulling, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	return r.docker.Find(pulling, spec.Image, spec.ImageHash)
}

func (r *Runtime) run(
	starting, watching context.Context, sandbox docker.Sandbox, running *runtime.Container, output runtime.Output,
) error {
	id, warnings, err := r.docker.Create(starting, sandbox)
	if err != nil {
		return fmt.Errorf("create the container: %w", err)
	}
	for _, warning := range warnings {
		_, repeated := r.warned.LoadOrStore(warning, nil)
		if !repeated {
			r.config.Log.Warn("Docker did not make a sandbox as asked",
				"contract", sandbox.Labels[labelContract], "warning", warning)
		}
	}
	// The start-up time-out applies to attaching, but not to the output that follows.
	attaching, detach := context.WithCancel(watching)
	cancelDetach := context.AfterFunc(starting, detach)
	attached, err := r.docker.Attach(attaching, id, output.Stdout(), output.Stderr())
	cancelDetach()
	if err == nil {
		err = r.docker.Start(starting, id)
	}
	if err != nil {
		return fmt.Errorf("start the container: %w", errors.Join(err, starting.Err()))
	}
	go r.watch(watching, id, running, output, attached)
	return nil
}

// watch waits for a container's exit. The container goes on serving while the engine is away.
func (r *Runtime) watch(
	ctx context.Context, id string, running *runtime.Container, output runtime.Output, attached <-chan struct{},
) {
	for {
		exit, err := r.docker.Wait(ctx, id)
		if err == nil {
			running.Exit = runtime.Exit{Code: exit.Code, OutOfMemory: exit.OutOfMemory}
			break
		}
		if !sleep.For(ctx, engineRetry) {
			return
		}
		select {
		case <-attached:
			attached, _ = r.docker.Attach(ctx, id, output.Stdout(), output.Stderr()) // a failure closes the channel
		default:
		}
	}
	output.Unthrottle()
	select {
	case <-attached:
	case <-time.After(outputGrace):
	}
	output.Flush()
	close(running.Exited)
}

// removeWith removes a container or a volume, and leaves it to the sweep if that fails.
func (r *Runtime) removeWith(remove func(context.Context, string) error, name string) {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	err := remove(ctx, name)
	r.inUse.Delete(name)
	if err != nil {
		r.needsSweep.Store(true)
	}
}

// Reconcile implements runtime.Runtime.
func (r *Runtime) Reconcile(ctx context.Context) {
	r.config.Sockets.RemoveStale()
	for reconciled := false; ; {
		// Remove other terms' containers only once. Any that appear later belong to a successor.
		if !reconciled {
			reconciled = r.sweep(ctx, r.ownerLabels(), false) == nil
		}
		if !sleep.For(ctx, sweepInterval) {
			return
		}
		needed := r.needsSweep.Swap(false)
		if !needed {
			continue
		}
		if err := r.sweep(ctx, r.termLabels(), false); err != nil {
			r.needsSweep.Store(true)
		}
	}
}

// Close implements runtime.Runtime.
func (r *Runtime) Close(ctx context.Context) (err error) {
	if r.used.Load() {
		r.inUse.Clear()
		err = r.sweep(ctx, r.termLabels(), true)
	}
	_ = r.docker.Close()
	r.config.Sockets.Remove()
	return err
}

// sweep removes the containers, volumes and networks that have the labels, except those that are in use.
// It keeps this term's network unless ownNetwork is set.
func (r *Runtime) sweep(ctx context.Context, labels map[string]string, ownNetwork bool) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	listed, err := r.docker.Containers(ctx, labels)
	if err != nil {
		return err
	}
	err = r.removeUnused(ctx, listed, r.docker.Remove)
	listed, listErr := r.docker.Volumes(ctx, labels)
	err = errors.Join(err, listErr, r.removeUnused(ctx, listed, r.docker.RemoveVolume))
	listed, listErr = r.docker.Networks(ctx, labels)
	for _, found := range listed {
		if ownNetwork || found.Labels[labelTerm] != r.term {
			err = errors.Join(err, r.docker.RemoveNetwork(ctx, found.ID))
		}
	}
	return errors.Join(err, listErr)
}

func (r *Runtime) removeUnused(
	ctx context.Context, listed []docker.Labelled, remove func(context.Context, string) error,
) (err error) {
	for _, found := range listed {
		if _, inUse := r.inUse.Load(found.Labels[labelInstance]); !inUse {
			err = errors.Join(err, remove(ctx, found.ID))
		}
	}
	return err
}
