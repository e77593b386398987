package launch

import (
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// listenerDescriptor is the first after standard input, output and error.
const listenerDescriptor = 3

// startRelay opens the port itself, so that the contract cannot dial too early, and leaves it to a child.
func startRelay(address, socket string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	// Both descriptors close when the launcher becomes the contract.
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	child := &exec.Cmd{
		Path: Path, Args: Plan{Socket: socket, Relay: true}.Args(), ExtraFiles: []*os.File{file}, Stderr: os.Stderr,
		// Its threads count toward the container's limit.
		Env: []string{"GOMAXPROCS=1"},
		// A script that signals its whole group must not end the relay.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return child.Start()
}

// relay passes each connection on to the socket. It runs within the contract's own limits, so a flood of
// connections costs only that contract.
func relay(socket string) error {
	listener, err := net.FileListener(os.NewFile(listenerDescriptor, "listener"))
	if err != nil {
		return err
	}
	for {
		contract, err := listener.Accept()
		if err != nil {
			return err
		}
		go pass(contract, socket)
	}
}

// pass ends both connections when either ends. That is also how each side learns of an error.
func pass(contract net.Conn, socket string) {
	defer func() { _ = contract.Close() }()
	executor, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer func() { _ = executor.Close() }()
	var requests sync.WaitGroup
	requests.Go(func() {
		copyBytes(executor, contract)
		_ = executor.(*net.UnixConn).CloseWrite() // answers may still be on their way
	})
	copyBytes(contract, executor)
	_ = contract.Close()
	requests.Wait()
}

// copyBytes hides the connections' types, for which io.Copy would open a pipe in each direction.
func copyBytes(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}
