// Package runtime is the seam between the host and the systems that run contracts.
//
// A runtime starts a pinned image, and gives it a way to the executor and nowhere else. It does not know
// what is said on that connection. Each implementation passes runtimetest.Run.
package runtime

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/chaincode"
)

// Runtime starts containers for one term of an executor.
type Runtime interface {
	// CanRun reports whether the runtime has a way to run the image.
	CanRun(imageHash string) bool
	// Start returns once the container runs. ctx lasts as long as the container is wanted. If Start
	// fails, the caller has nothing to remove.
	Start(ctx context.Context, spec Spec) (*Container, error)
	// Reconcile removes what the owner's earlier terms left behind, and retries removals that failed.
	// It may keep at that until ctx ends.
	Reconcile(ctx context.Context)
	// Close removes all that the runtime has made. The caller has removed every container first.
	Close(ctx context.Context) error
}

// Prober is a Runtime that depends on a system which can be away.
type Prober interface {
	// Probe fails unless that system answers.
	Probe(ctx context.Context) error
}

// Owner says whose containers a runtime runs. Executor must stay the same across restarts.
type Owner struct{ Ledger, Executor string }

// Spec describes a container to start.
type Spec struct {
	Contract string
	// Image says where to pull from. Only an image with ImageHash may run.
	Image, ImageHash string
	Limits           Limits
	// LowPriority makes the container yield processor time to the others.
	LowPriority bool
	// DialsTCP is set for a contract that cannot dial a Unix socket. Serve then gets an http:// address.
	DialsTCP bool
	// Chaincode is set for a program that was written for Fabric. It then gets its peer's address as an argument too.
	Chaincode chaincode.Mode
	// Scratch gives the contract a copy of its working folder to write to, which ends with the container.
	Scratch bool
	// StartupTimeout is how long the container may take to start and connect. A pull does not count.
	StartupTimeout time.Duration
	// Serve takes over a listener that the container can reach at address, which is unix://PATH or
	// http://HOST:PORT. A relay may lie between the two, so the listener's own address says nothing.
	// Serve returns the container's environment variables. Start calls it once.
	Serve  func(listener net.Listener, address string) (env []string)
	Output Output
}

// Limits are the resources of one container.
type Limits struct {
	MemoryBytes, Processes, LogBytes int64
	CPUs                             float64
}

// Output takes in what a container prints. Its writers slow down a container that prints too much.
type Output interface {
	Stdout() io.Writer
	Stderr() io.Writer
	// Unthrottle lifts the rate limit, so that the last lines of an ended container arrive at once.
	Unthrottle()
	// Flush ends any line that has no line break yet.
	Flush()
}

// Container is a started contract, whether the runtime made it a real container or a plain process.
type Container struct {
	// ConnectBy is when the start-up time-out ends.
	ConnectBy time.Time
	// Exited is closed once Exit is set and the last output has been flushed.
	Exited chan struct{}
	Exit   Exit
	// Remove kills the container if it still runs, and leaves nothing of it.
	Remove func()
}

// Exit is how a container ended.
type Exit struct {
	Code        int
	OutOfMemory bool
}

// The codes of failed starts that any runtime may have. docs/reference/runtime.md explains each.
const (
	CodeImageNotFound       = "image_not_found"
	CodeHashMismatch        = "image_hash_mismatch"
	CodeRegistryUnreachable = "image_registry_unreachable"
	CodeStartupTimeout      = "startup_timeout"
)

// StartError is a failed start with a code of its own. Callers see any other error of Start as start_failed.
type StartError struct {
	Code string
	Err  error
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// ShortID returns random text that is unique enough for the names of containers and folders.
func ShortID() string { return strings.ToLower(rand.Text()[:10]) }
