// Package indenture is the Go SDK for Indenture contracts. It needs only the standard library.
//
// A contract is a set of handlers:
//
//	func main() {
//		indenture.Main(indenture.Contract{Actions: indenture.Handlers{"add": indenture.Typed(add)}})
//	}
//
// A call can be run many times, and calls run in parallel, so a handler must depend on nothing but
// its [Call]: no global state, no clock, no other randomness, no map order. Test it with a [Harness].
package indenture

import (
	"errors"
	"fmt"
	"log"
	"reflect"
	"runtime/debug"
)

const constructorAction = "init"

// Contract is the code of one contract.
type Contract struct {
	// Actions are found by name. The constructor is "init". The ABI must list each.
	Actions Handlers
	// Notifications are found by "contract/action". The ABI must list each.
	Notifications Handlers
	// ABI is the content of abi.json, from go:embed. Only a [Harness] reads it: to check args, events and collections,
	// and to learn what is private.
	ABI []byte
}

// Handlers maps names to their code.
type Handlers map[string]Handler

// Handler runs one call. Its effects count only if it returns nil. It says no with [Refuse]; a
// panic, or an error that is not an [*Error], is fatal to this call alone.
type Handler func(c *Call) error

// Typed makes a Handler that decodes the call's args with [Unmarshal]. Args that do not fit are
// refused as invalid_args. [Contract.CheckABI] compares their type with the ABI.
func Typed[Args any](handle func(c *Call, args Args) error) Handler {
	return (&typedHandler{reflect.TypeFor[Args](), func(c *Call) error {
		var args Args
		if err := unmarshalAt("args", c.Args, &args); err != nil {
			return Refuse("invalid_args", "%v", err)
		}
		return handle(c, args)
	}}).handle
}

// Kind says what becomes of a transaction whose call ends in an error.
type Kind string

// The kinds of error.
const (
	KindRefusal     Kind = "refusal"
	KindRecoverable Kind = "recoverable"
	KindFatal       Kind = "fatal"
)

// Error ends a call without effects.
type Error struct {
	Kind    Kind   `json:"kind"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Refuse gives a business answer: the transaction is failed, and the caller sees code.
func Refuse(code, format string, args ...any) error {
	return &Error{KindRefusal, code, fmt.Sprintf(format, args...)}
}

// Recoverable asks for another attempt. The transaction is aborted when its attempts are used up.
func Recoverable(code, format string, args ...any) error {
	return &Error{KindRecoverable, code, fmt.Sprintf(format, args...)}
}

// Fatal aborts the transaction at once. It counts against the contract's circuit breaker.
func Fatal(code, format string, args ...any) error {
	return &Error{KindFatal, code, fmt.Sprintf(format, args...)}
}

// ErrorCode returns the code of an [*Error], and "" for nil or any other error.
func ErrorCode(err error) string {
	var failure *Error
	if errors.As(err, &failure) {
		return failure.Code
	}
	return ""
}

// execute runs the call's handler and returns nil if it succeeded.
func (contract Contract) execute(c *Call) (failure *Error) {
	defer func() {
		cause := recover()
		if c.halted != nil { // also when the handler recovered from the halt
			failure = c.failure(c.halted)
		} else if cause != nil {
			failure = c.failure(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	c.Args = wholeNumbers(c.Args)
	handle := contract.Actions[c.Action]
	if c.Code != c.Receiver {
		handle = contract.Notifications[c.Code+"/"+c.Action]
	}
	switch {
	case handle != nil:
		return c.failure(handle(c))
	case c.Action == constructorAction:
		return nil
	default:
		return &Error{
			KindFatal, "unknown_action", fmt.Sprintf("%s has no handler for %s/%s", c.Receiver, c.Code, c.Action),
		}
	}
}

// failure returns an error as the ledger is told of it. The text of an unexpected one goes only to the log: it may
// hold a secret or an address, and everybody can read a block.
func (c *Call) failure(err error) *Error {
	var failure *Error
	if err == nil || errors.As(err, &failure) {
		return failure
	}
	log.Printf("%s failed in transaction %s: %v", c.Action, c.ID, err)
	return &Error{KindFatal, "unexpected_error", c.Action + " failed; the cause is in the contract's log"}
}

// asError returns nil unless err is an [*Error].
func asError(err error) *Error {
	var failure *Error
	errors.As(err, &failure)
	return failure
}
