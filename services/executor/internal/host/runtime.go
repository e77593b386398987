package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/indenture/indenture/internal/docker"
)

// starter is a runtime: a way to make a contract's program run.
type starter interface {
	// start returns once the program runs. ctx lasts as long as the program is wanted.
	start(ctx context.Context, spec launch) (*program, error)
}

type launch struct {
	poolKey
	image    string
	endpoint *endpoint
	output   *output
	demoted  bool
}

// program is a started container or process.
type program struct {
	connectBy time.Time
	// exited is closed once exit is set and the last output has been taken in.
	exited chan struct{}
	exit   docker.Exit
	// remove kills it if need be, and leaves nothing of it.
	remove func()
}

func (h *Host) runtime(imageHash string) starter {
	if command := h.config.Processes[imageHash]; len(command) > 0 {
		return process{command, h.sockets, h.config.StartupTimeout}
	}
	return h.containers
}

// process runs a trusted command in an image's place.
type process struct {
	command []string
	sockets *sockets
	timeout time.Duration
}

func (p process) start(_ context.Context, spec launch) (*program, error) {
	listener, folder, err := p.sockets.listen()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	command.Env = spec.endpoint.serve(listener, "unix://"+listener.Addr().String())
	command.Stdout, command.Stderr, command.WaitDelay = spec.output.stdout, spec.output.stderr, time.Second
	if err := command.Start(); err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("start %s: %w", spec.name, err), os.RemoveAll(folder))
	}
	running := &program{connectBy: time.Now().Add(p.timeout), exited: make(chan struct{})}
	go func() {
		defer close(running.exited)
		_ = command.Wait() // the exit code says it
		spec.output.close()
		running.exit.Code = command.ProcessState.ExitCode()
	}()
	running.remove = func() {
		kill()
		spec.output.hurry()
		<-running.exited
		_ = os.RemoveAll(folder) // else it goes with its parent
	}
	return running, nil
}
