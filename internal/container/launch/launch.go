// Package launch prepares a container from within, for an image that was not made for Indenture.
//
// The launcher is a static program that is mounted in the container and starts in place of the image's
// command. It has no more rights than the contract. It ends by becoming that command, so the contract
// is process 1, and its signals, output and exit code are its own.
package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/indenture/indenture/internal/chaincode"
)

const (
	// Folder is where a container finds the launcher, and nothing else.
	Folder = "/.indenture"
	// Path is the launcher's own.
	Path = Folder + "/launcher"
)

// The exit codes of a launch that failed are those of `docker run`.
const (
	exitFailed    = 125
	exitCannotRun = 126
	exitNotFound  = 127
)

// Plan says what the launcher does.
type Plan struct {
	// Listen, if set, is a TCP address whose connections are relayed to the Unix socket Socket.
	Listen, Socket string
	// Chaincode, if set, gives the command the argument and the variables that chaincode expects.
	Chaincode chaincode.Mode
	// Scratch, if set, is an empty folder. It gets a copy of Original, and becomes the working folder.
	Scratch, Original string
	// Processes, if set, limits the processes and threads of the container's user, and FileBytes the size of a
	// file that it writes. They are for a system that has no such limits of its own.
	Processes, FileBytes uint64
	Command              []string
	// PrepareOnly makes the launcher end where it would become the command.
	PrepareOnly bool
	// Relay makes this process the relay, and is for the launcher's own use. So is Join, the executor's address to
	// which that joins a chaincode's server.
	Relay bool
	Join  string
}

// Args returns the command line that carries out the plan.
func (p Plan) Args() []string {
	encoded, _ := json.Marshal(p) // it holds only text
	return []string{Path, string(encoded)}
}

// RunIfLauncher returns only if this program was not started as the launcher.
func RunIfLauncher() {
	if len(os.Args) == 3 && os.Args[1] == checkFlag {
		runCheck(os.Args[2])
	}
	if len(os.Args) != 2 || os.Args[0] != Path {
		return
	}
	var plan Plan
	if err := json.Unmarshal([]byte(os.Args[1]), &plan); err != nil {
		exit(exitFailed, err)
	}
	if plan.Relay {
		if err := plan.relay(); err != nil {
			exit(exitFailed, err)
		}
		os.Exit(0)
	}
	if err := plan.prepare(); err != nil {
		exit(exitFailed, err)
	}
	if plan.PrepareOnly {
		os.Exit(0)
	}
	if err := plan.limit(); err != nil {
		exit(exitFailed, fmt.Errorf("set the limits: %w", err))
	}
	if plan.Chaincode != "" {
		if err := plan.prepareChaincode(); err != nil {
			exit(exitFailed, err)
		}
	}
	// The contract can take control of the relay, so that must be under the limits too.
	if err := plan.startRelay(); err != nil {
		exit(exitFailed, fmt.Errorf("start the relay: %w", err))
	}
	err := become(plan.Command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		exit(exitNotFound, err)
	}
	exit(exitCannotRun, err)
}

func (p Plan) prepare() error {
	if p.Scratch == "" {
		return nil
	}
	err := copyFolder(p.Original, p.Scratch)
	if errors.Is(err, syscall.ENOSPC) {
		return errors.New("the working folder is larger than its scratch copy may be, " +
			"which is half of the executor's --contract-memory-mb")
	}
	if err != nil {
		return fmt.Errorf("copy the working folder: %w", err)
	}
	return os.Chdir(p.Scratch)
}

// limit sets hard limits, which no process without capabilities can raise again.
func (p Plan) limit() error {
	if p.Processes == 0 {
		return nil
	}
	var err error
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_NPROC: p.Processes, unix.RLIMIT_FSIZE: p.FileBytes, unix.RLIMIT_CORE: 0,
	} {
		err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}))
	}
	return err
}

// become replaces this process with the command. It returns only if it cannot.
func become(command []string) error {
	if len(command) == 0 {
		return errors.New("the image has neither an ENTRYPOINT nor a CMD")
	}
	program, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	return fmt.Errorf("start %s: %w", program, syscall.Exec(program, command, os.Environ()))
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, "indenture:", err)
	os.Exit(code)
}
