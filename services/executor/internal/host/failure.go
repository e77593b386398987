package host

import (
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// The codes of the host's own failures. docs/reference/runtime.md explains each.
const (
	codeTooManyContainers = "too_many_containers"
	codeStartFailed       = "start_failed"
	codeTimeout           = "execution_timeout"
	codeCrashed           = "contract_crashed"
	codeOutOfMemory       = "out_of_memory"
	codeConnectionLost    = "connection_lost"
	codeReported          = "contract_error"
)

func failure(code, format string, args ...any) *contract.Failure {
	return &contract.Failure{
		Code: code, Message: protocol.Storable(fmt.Sprintf(format, args...), ledger.MaxMessageBytes),
		Fatal: code == runtime.CodeImageNotFound || code == runtime.CodeHashMismatch || code == protocol.CodeViolation,
	}
}

// withoutDetail drops a confidential contract's own words from its failure. A failure is shown in pending
// transactions, breakers, holds, receipts and the service's log, and may be about another caller.
func (p *pool) withoutDetail(failed *contract.Failure, code string) *contract.Failure {
	plain := *failed
	plain.Code, plain.Message = code, p.name+" is confidential, so only `indenture logs "+p.name+"` has the cause"
	return &plain
}

func startFailure(err error) *contract.Failure {
	if failed, hasCode := errors.AsType[*runtime.StartError](err); hasCode {
		return failure(failed.Code, "%v", err)
	}
	return failure(codeStartFailed, "%v", err)
}
