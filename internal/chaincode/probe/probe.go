// Package probe finds out how a chaincode connects, and which functions it has, before it is on any ledger.
//
// This program runs in the chaincode's container, which has no network. There it starts the chaincode, plays its peer
// for one call, and prints a Report.
package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/chaincode"
)

// Flag is the first argument of this program as a probe. The chaincode's command follows.
const Flag = "--probe-chaincode"

const (
	// patience is how long chaincode may take to connect and answer, in each mode.
	patience = 20 * time.Second
	// Timeout is how long a probe may need.
	Timeout = 3 * patience
)

// Report is what a probe has found. It is all of its standard output, as JSON.
type Report struct {
	// Failure says why the chaincode never connected.
	Failure  string
	DialsOut bool
	// Metadata is the contract API's, and nil for chaincode that has none.
	Metadata []byte
}

// RunIfProbe returns only if this program was not started as a probe.
func RunIfProbe() {
	if len(os.Args) < 3 || os.Args[1] != Flag {
		return
	}
	if json.NewEncoder(os.Stdout).Encode(Run(context.Background(), os.Args[2:])) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Run offers a server's settings only to chaincode that needs them, since dialling out is faster.
func Run(ctx context.Context, command []string) Report {
	if os.Getenv(chaincode.ServerVariable) == "" { // otherwise the image says that it is a server
		if report, err := try(ctx, command, chaincode.DialsOut); err == nil {
			return report
		}
		fmt.Fprintln(os.Stderr, "indenture: it did not dial out, so it is started again as a server")
	}
	report, err := try(ctx, command, chaincode.Either)
	if err != nil {
		return Report{Failure: err.Error()}
	}
	return report
}

func try(ctx context.Context, command []string, mode chaincode.Mode) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Report{}, err
	}
	dialled, served := make(chan stream), make(chan stream)
	servePeer(ctx, listener, dialled)
	go dialServer(ctx, served)

	env := chaincode.Env("probe", mspID, listener.Addr().String())
	if mode == chaincode.Either {
		env = append(env, chaincode.ServerEnv(env)...)
	}
	program := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{chaincode.PeerFlag(env)})...)
	program.Env, program.Stdout, program.Stderr = append(os.Environ(), env...), os.Stderr, os.Stderr
	if errors.Is(program.Err, exec.ErrDot) {
		program.Err = nil // the launcher allows that too
	}
	if err := program.Start(); err != nil {
		return Report{}, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = program.Wait() // its state says how it ended
	}()
	defer func() {
		cancel()
		<-exited
	}()

	select {
	case opened := <-dialled:
		return Report{DialsOut: mode == chaincode.DialsOut, Metadata: askForMetadata(opened)}, nil
	case opened := <-served:
		return Report{Metadata: askForMetadata(opened)}, nil
	case <-exited:
	}
	if ctx.Err() != nil {
		return Report{}, fmt.Errorf("it neither dialled its peer nor served at %s, without TLS, within %s",
			chaincode.ServerAddress, patience)
	}
	return Report{}, fmt.Errorf("it ended at its start with exit code %d", program.ProcessState.ExitCode())
}
