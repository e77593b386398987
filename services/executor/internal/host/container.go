package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/docker"
	"github.com/indenture/indenture/internal/sleep"
)

// The labels of containers and networks.
const (
	labelLedger   = "io.indenture.ledger"
	labelExecutor = "io.indenture.executor"
	labelTerm     = "io.indenture.term"
	labelContract = "io.indenture.contract"
	labelInstance = "io.indenture.instance"
)

const (
	pullTimeout   = 10 * time.Minute
	engineTimeout = 30 * time.Second
	engineRetry   = time.Second
	// outputGrace is how long the last output of a container may take to arrive.
	outputGrace = 2 * time.Second
)

// containers is the Docker runtime.
type containers struct {
	docker  *docker.Client
	config  *Config
	owner   Owner
	sockets *sockets
	log     *slog.Logger
	// warned holds the engine's warnings that have been logged.
	warned sync.Map
	// term tells this host's containers from those of the same executor's earlier ones.
	term string
	// engine is asked once, since it runs several programs to answer.
	engine atomic.Pointer[docker.Engine]
	// wanted holds the names of the containers that have an instance.
	wanted sync.Map
	// used is set once there may be something to remove, and untidy while some of it has no instance.
	used, untidy atomic.Bool
	networkMu    sync.Mutex
}

func newContainers(config *Config, owner Owner, sockets *sockets, log *slog.Logger) (*containers, error) {
	client, err := docker.New()
	return &containers{docker: client, config: config, owner: owner, sockets: sockets, log: log, term: shortID()}, err
}

func (c *containers) ownerLabels() map[string]string {
	return map[string]string{labelLedger: c.owner.Ledger, labelExecutor: c.owner.Executor}
}

func (c *containers) termLabels() map[string]string {
	labels := c.ownerLabels()
	labels[labelTerm] = c.term
	return labels
}

func (c *containers) start(ctx context.Context, spec launch) (*program, error) {
	image, err := c.find(ctx, spec)
	if err != nil {
		return nil, err
	}
	by, err := c.findWay(ctx)
	if err != nil {
		return nil, err
	}
	sandbox := docker.Sandbox{
		Name: "indenture-" + spec.name + "-" + shortID(), Image: image, Labels: c.termLabels(),
		MemoryBytes: c.config.ContractMemoryMB << 20, CPUs: c.config.ContractCPUs, LowPriority: spec.demoted,
		Processes: c.config.ContractProcesses, LogBytes: c.config.ContractLogKB << 10,
	}
	sandbox.Labels[labelContract], sandbox.Labels[labelInstance] = spec.name, sandbox.Name
	c.used.Store(true)
	c.wanted.Store(sandbox.Name, nil)

	var folder string
	running := &program{connectBy: time.Now().Add(c.config.StartupTimeout), exited: make(chan struct{})}
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	running.remove = func() {
		defer stopWatching()
		spec.output.hurry()
		c.remove(sandbox.Name)
		if by.transport == TransportRelay {
			c.remove(sandbox.Name + relaySuffix)
		}
		if folder != "" {
			_ = os.RemoveAll(folder) // else it goes with its parent
		}
	}
	// A creation that is cancelled goes on in the engine, and would leave a container behind.
	starting, cancel := context.WithDeadline(watching, running.connectBy)
	defer cancel()
	if folder, err = c.link(starting, &sandbox, spec.endpoint, by); err == nil {
		err = c.run(starting, watching, sandbox, running, spec.output)
	}
	if err != nil {
		c.untidy.Store(true)
		running.remove()
		return nil, err
	}
	return running, nil
}

func (c *containers) find(ctx context.Context, spec launch) (docker.Image, error) {
	// An engine that hangs must not pass for a long pull.
	pinging, cancel := context.WithTimeout(ctx, c.config.StartupTimeout)
	defer cancel()
	if err := c.docker.Ping(pinging); err != nil {
		return docker.Image{}, err
	}
	pulling, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	return c.docker.Find(pulling, spec.image, spec.imageHash)
}

func (c *containers) run(starting, watching context.Context, sandbox docker.Sandbox, running *program, output *output) error {
	id, warnings, err := c.docker.Create(starting, sandbox)
	if err != nil {
		return fmt.Errorf("create the container: %w", err)
	}
	for _, warning := range warnings {
		if _, repeated := c.warned.LoadOrStore(warning, nil); !repeated {
			c.log.Warn("Docker did not make a sandbox as asked", "contract", sandbox.Labels[labelContract], "warning", warning)
		}
	}
	// The output is wanted for longer than the start may take, but the handshake is not.
	attaching, detach := context.WithCancel(watching)
	keep := context.AfterFunc(starting, detach)
	attached, err := c.docker.Attach(attaching, id, output.stdout, output.stderr)
	keep()
	if err == nil {
		err = c.docker.Start(starting, id)
	}
	if err != nil {
		return fmt.Errorf("start the container: %w", errors.Join(err, starting.Err()))
	}
	go c.watch(watching, id, running, output, attached)
	return nil
}

// watch waits for a container's exit. The container goes on serving while the engine is away.
func (c *containers) watch(ctx context.Context, id string, running *program, output *output, attached <-chan struct{}) {
	for {
		var err error
		if running.exit, err = c.docker.Wait(ctx, id); err == nil {
			break
		}
		if !sleep.For(ctx, engineRetry) {
			return
		}
		select {
		case <-attached:
			attached, _ = c.docker.Attach(ctx, id, output.stdout, output.stderr) // a failure closes the channel
		default:
		}
	}
	output.hurry()
	select {
	case <-attached:
	case <-time.After(outputGrace):
	}
	output.close()
	close(running.exited)
}

func (c *containers) remove(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	err := c.docker.Remove(ctx, name)
	c.wanted.Delete(name)
	if err != nil {
		c.untidy.Store(true)
	}
}

// sweep removes the containers and networks that have the labels, and no instance of this host's.
func (c *containers) sweep(ctx context.Context, labels map[string]string, ownNetwork bool) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	listed, err := c.docker.Containers(ctx, labels)
	if err != nil {
		return err
	}
	for _, found := range listed {
		if _, wanted := c.wanted.Load(found.Labels[labelInstance]); !wanted {
			err = errors.Join(err, c.docker.Remove(ctx, found.ID))
		}
	}
	listed, listErr := c.docker.Networks(ctx, labels)
	for _, found := range listed {
		if ownNetwork || found.Labels[labelTerm] != c.term {
			err = errors.Join(err, c.docker.RemoveNetwork(ctx, found.ID))
		}
	}
	return errors.Join(err, listErr)
}
