// Package process is the runtime that runs a trusted command in an image's place. The command is a
// child process with no sandbox and no limits, so this is for the bundled contracts alone.
package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/indenture/indenture/internal/chaincode"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// Runtime implements runtime.Runtime.
type Runtime struct {
	// Commands maps an image's hash to the command that runs in its place.
	Commands map[string][]string
	Sockets  *runtime.Sockets
}

// CanRun implements runtime.Runtime.
func (r Runtime) CanRun(imageHash string) bool { return len(r.Commands[imageHash]) > 0 }

// Start implements runtime.Runtime.
func (r Runtime) Start(_ context.Context, spec runtime.Spec) (*runtime.Container, error) {
	listener, folder, err := r.Sockets.Listen()
	if err != nil {
		return nil, err
	}
	address := "unix://" + listener.Addr().String()
	if spec.DialsTCP {
		_ = listener.Close() // only its folder is needed
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(folder))
		}
		address = "http://" + listener.Addr().String()
	}
	ctx, kill := context.WithCancel(context.Background())
	words := r.Commands[spec.ImageHash]
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = spec.Serve(listener, address)
	if spec.Chaincode != "" { // it must dial out, since a server's port would not be its own
		command.Args = append(command.Args, chaincode.PeerFlag(command.Env))
	}
	if spec.Scratch {
		command.Dir = folder // a command has no working folder of its own to copy
	}
	command.Stdout, command.Stderr, command.WaitDelay = spec.Output.Stdout(), spec.Output.Stderr(), time.Second
	if err := command.Start(); err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("start %s: %w", spec.Contract, err), os.RemoveAll(folder))
	}
	running := &runtime.Container{ConnectBy: time.Now().Add(spec.StartupTimeout), Exited: make(chan struct{})}
	go func() {
		defer close(running.Exited)
		_ = command.Wait() // the exit code says how it ended
		spec.Output.Flush()
		running.Exit.Code = command.ProcessState.ExitCode()
	}()
	running.Remove = func() {
		kill()
		spec.Output.Unthrottle()
		<-running.Exited
		_ = os.RemoveAll(folder) // if this fails, Close removes the parent folder
	}
	return running, nil
}

// Reconcile implements runtime.Runtime. Only sockets can be left: a contract exits when its connection ends.
func (r Runtime) Reconcile(context.Context) { r.Sockets.RemoveStale() }

// Close implements runtime.Runtime.
func (r Runtime) Close(context.Context) error {
	r.Sockets.Remove()
	return nil
}
