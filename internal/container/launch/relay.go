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
func (p Plan) startRelay() error {
	if p.Listen == "" && p.Join == "" {
		return nil
	}
	child := &exec.Cmd{
		Path: Path, Args: Plan{Listen: p.Listen, Socket: p.Socket, Join: p.Join, Relay: true}.Args(), Stderr: os.Stderr,
		// Its threads count toward the container's limit.
		Env: []string{"GOMAXPROCS=1"},
		// A script that signals its whole group must not end the relay.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if p.Listen != "" {
		listener, err := net.Listen("tcp", p.Listen)
		if err != nil {
			return err
		}
		// Both descriptors close when the launcher becomes the contract.
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return err
		}
		child.ExtraFiles = []*os.File{file}
	}
	return child.Start()
}

// relay passes each connection on to the executor. It runs within the contract's own limits, so a flood of
// connections costs only that contract.
func (p Plan) relay() error {
	ended := make(chan error, 2)
	if p.Join != "" {
		go func() { ended <- joinServer(p.Join) }()
	}
	if p.Listen != "" {
		go func() { ended <- passAll(p.Socket) }()
	}
	return <-ended
}

func passAll(socket string) error {
	listener, err := net.FileListener(os.NewFile(listenerDescriptor, "listener"))
	if err != nil {
		return err
	}
	for {
		contract, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer func() { _ = contract.Close() }()
			if executor, err := net.Dial("unix", socket); err == nil {
				pass(contract, executor)
			}
		}()
	}
}

// pass ends both connections when either ends. That is also how each side learns of an error.
func pass(contract, executor net.Conn) {
	defer func() { _ = executor.Close() }()
	var requests sync.WaitGroup
	requests.Go(func() {
		copyBytes(executor, contract)
		_ = executor.(interface{ CloseWrite() error }).CloseWrite() // answers may still be on their way
	})
	copyBytes(contract, executor)
	_ = contract.Close()
	requests.Wait()
}

// copyBytes hides the connections' types, for which io.Copy would open a pipe in each direction.
func copyBytes(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}
