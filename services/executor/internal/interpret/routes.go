package interpret

// A chaincode calls another with its client's identity. This file has what that asks of the callers.

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// route is how a nested call was reached.
type route struct {
	outermost, callee string
	// unguarded is a caller on the way whose policy is "any", if the callee's is not.
	unguarded string
}

func (a *Attempt) noteRoute(current *invocation) {
	if current.nested == nil || current.nested.readOnly {
		return
	}
	taken := route{callee: current.callee.Name}
	for caller := current.caller(); caller != nil; caller = caller.caller() {
		taken.outermost = caller.callee.Name
		if caller.callee.Policy == ledger.PolicyAny && current.callee.Policy != ledger.PolicyAny {
			taken.unguarded = caller.callee.Name
		}
	}
	if !slices.Contains(a.routes, taken) {
		a.routes = append(a.routes, taken)
	}
}

// checkRoutes refuses a guarded chaincode's writes for an unguarded caller. The executor can replace that one's code
// without a vote, and would then act as its clients. It goes by the final writes, which a checker can play back.
func (a *Attempt) checkRoutes() error {
	for _, taken := range a.routes {
		if taken.unguarded != "" && a.hasWritten(taken.callee) {
			return ledger.Refuse("unguarded_caller", taken.unguarded, taken.callee)
		}
	}
	return nil
}

// hasWrittenThrough reports whether a chaincode has called one that has written.
func (a *Attempt) hasWrittenThrough(name string) bool {
	return slices.ContainsFunc(a.routes, func(taken route) bool {
		return taken.outermost == name && a.hasWritten(taken.callee)
	})
}

func (a *Attempt) hasWritten(name string) bool {
	for key := range a.writes {
		if key.Contract == name {
			return true
		}
	}
	return false
}
