package host

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// The codes of the host's own failures. docs/runtime.md explains each.
const (
	codeImageNotFound       = "image_not_found"
	codeHashMismatch        = "image_hash_mismatch"
	codeDockerUnreachable   = "docker_unreachable"
	codeRegistryUnreachable = "image_registry_unreachable"
	codeTooManyContainers   = "too_many_containers"
	codeStartFailed         = "start_failed"
	codeStartupTimeout      = "startup_timeout"
	codeTimeout             = "execution_timeout"
	codeCrashed             = "contract_crashed"
	codeOutOfMemory         = "out_of_memory"
	codeConnectionLost      = "connection_lost"
	codeViolation           = "protocol_violation"
)

func failure(code, format string, args ...any) *contract.Failure {
	fatal := code == codeImageNotFound || code == codeHashMismatch || code == codeViolation
	return &contract.Failure{Code: code, Message: storable(fmt.Sprintf(format, args...), ledger.MaxMessageBytes), Fatal: fatal}
}

// startFailure classifies an error of a runtime.
func startFailure(err error) *contract.Failure {
	code := codeStartFailed
	switch {
	case errors.Is(err, docker.ErrImageNotFound):
		code = codeImageNotFound
	case errors.Is(err, docker.ErrHashMismatch):
		code = codeHashMismatch
	case errors.Is(err, docker.ErrUnreachable):
		code = codeDockerUnreachable
	case errors.Is(err, docker.ErrRegistry):
		code = codeRegistryUnreachable
	case errors.Is(err, context.DeadlineExceeded):
		return failure(codeStartupTimeout, "Docker did not start the container in time: %v", err)
	}
	return failure(code, "%v", err)
}

// storable cuts a contract's text to a size, and replaces what JSON or Postgres cannot hold.
func storable(text string, maxBytes int) string {
	return ledger.Clip(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"), maxBytes)
}
