package launch

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/indenture/indenture/internal/chaincode"
)

const (
	unixScheme = "unix://"
	goShim     = "github.com/hyperledger/fabric-chaincode-go"
)

// prepareChaincode completes the command and the environment, and says what the relay must do.
func (p *Plan) prepareChaincode() (err error) {
	if len(p.Command) == 0 {
		return nil // become says so
	}
	if p.Socket != "" && usesGoShim(p.Command[0]) {
		// It can dial the socket itself, which saves each message two copies.
		p.Listen, err = "", os.Setenv(chaincode.PeerVariable, unixScheme+p.Socket)
	}
	p.Command = append(p.Command, chaincode.PeerFlag(os.Environ()))
	if p.Chaincode == chaincode.DialsOut {
		return err
	}
	p.Join = os.Getenv(chaincode.PeerVariable)
	if p.Socket != "" {
		p.Join = unixScheme + p.Socket
	}
	for _, entry := range chaincode.ServerEnv(os.Environ()) {
		name, value, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

func usesGoShim(command string) bool {
	program, _ := exec.LookPath(command) // become reports one that is missing
	info, err := buildinfo.ReadFile(program)
	return err == nil && slices.ContainsFunc(info.Deps, func(module *debug.Module) bool {
		return strings.HasPrefix(module.Path, goShim)
	})
}

// joinServer waits for the chaincode's server, and joins it to the executor. It waits for good if the chaincode dials
// out instead.
func joinServer(address string) error {
	contract := os.Getppid()
	server, err := chaincode.DialServer(context.Background())
	if err != nil {
		return err
	}
	// Other contracts exit when their executor has gone. A server would stay.
	defer func() { _ = syscall.Kill(contract, syscall.SIGTERM) }()
	network := "tcp"
	if socket, isSocket := strings.CutPrefix(address, unixScheme); isSocket {
		network, address = "unix", socket
	}
	executor, err := net.Dial(network, address)
	if err == nil {
		_, err = executor.Write([]byte{chaincode.ServerMark})
	}
	if err != nil {
		return fmt.Errorf("join the chaincode's server to the executor: %w", err)
	}
	pass(server, executor)
	return nil
}
