package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// Receipt is all that a transaction did, with its place in the ledger. Decode reads the JSON in it.
type Receipt = ledger.Result

// Action is one step of a transaction.
type Action struct {
	Contract, Action string
	// Args are encoded by encoding/json. Nil stands for none.
	Args any
	// Version, if set, refuses any other version of the contract.
	Version int
}

// SendOptions may all be left out.
type SendOptions struct {
	// IdempotencyKey lets another process, or a later one, repeat the transaction safely. The default is random.
	IdempotencyKey string
	// Irreversible also waits until enough validators have cosigned the block.
	Irreversible bool
}

// OutcomeUnknown says that a transaction may or may not take effect. Send the same actions under its key to find out.
type OutcomeUnknown struct {
	IdempotencyKey string
	// ID is set if the ledger was seen to accept the transaction.
	ID string
	// Cause is not unwrapped, so that nobody takes it for a refusal.
	Cause error
}

func (e *OutcomeUnknown) Error() string {
	return fmt.Sprintf("the outcome is unknown; send it again under the idempotency key %q: %v", e.IdempotencyKey,
		e.Cause)
}

// Call is Send for one action.
func (s *Session) Call(ctx context.Context, contract, action string, args any, o ...SendOptions) (*Receipt, error) {
	return s.Send(ctx, []Action{{Contract: contract, Action: action, Args: args}}, o...)
}

// Executed is a receipt with its result decoded.
type Executed[Result any] struct {
	Receipt *Receipt
	Result  Result
	// Misfit is set if the result is not of that type. The transaction has taken effect all the same.
	Misfit error
}

// Call is Session.Call for an action whose result has a known type.
func Call[Result any](
	ctx context.Context, s *Session, contract, action string, args any, options ...SendOptions,
) (executed Executed[Result], err error) {
	executed.Receipt, err = s.Call(ctx, contract, action, args, options...)
	if err == nil {
		executed.Misfit = Decode(executed.Receipt.Result, &executed.Result)
	}
	return executed, err
}

// Send has actions take effect together, at most once, and returns when they have. It rides out outages and overload,
// and waits while the transaction is pending. After any error but an *OutcomeUnknown they have had no effect.
func (s *Session) Send(ctx context.Context, actions []Action, options ...SendOptions) (*Receipt, error) {
	encoded, err := encodeActions(actions)
	if err != nil {
		return nil, err
	}
	submission := Submission{Actions: encoded, IdempotencyKey: rand.Text()}
	for _, option := range options {
		submission.IdempotencyKey = cmp.Or(option.IdempotencyKey, submission.IdempotencyKey)
		submission.Irreversible = submission.Irreversible || option.Irreversible
	}
	// A blank header is no header, and each repeat would then take effect.
	if key := submission.IdempotencyKey; strings.TrimSpace(key) == "" || strings.ContainsFunc(key, unicode.IsControl) {
		return nil, fmt.Errorf("the idempotency key %q is blank or has a control character", key)
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	return s.submit(ctx, submission)
}

func (s *Session) submit(ctx context.Context, submission Submission) (*Receipt, error) {
	if s.config.Key != nil {
		signed, err := ledger.SignWith(ledger.Claims{
			Ledger: s.config.Ledger, Sender: s.config.Account, Nonce: ledger.NewNonce(), Actions: submission.Actions,
			Exp: float64(time.Now().Add(ledger.DefaultLifetime).Unix()),
		}, s.config.Key)
		if err != nil {
			return nil, err
		}
		submission.Signed = signed.Body
	}
	submission.Wait = pollWait.String()
	unknown := &OutcomeUnknown{IdempotencyKey: submission.IdempotencyKey}
	for failures, mayHaveArrived := 0, false; ; {
		answer, err := s.client.Submit(ctx, submission)
		status := problem.StatusOf(err)
		switch {
		case err == nil && answer.Status == ledger.StatusExecuted:
			return &answer.Result, nil
		case err == nil && answer.Status != ledger.StatusPending:
			mayHaveArrived, err = true, errors.New("the answer is not a receipt")
		case err == nil:
			// A repeat under the key is answered with the first one's outcome.
			unknown.ID, mayHaveArrived, failures = answer.ID.String(), true, 0
			err = fmt.Errorf("the transaction is pending: %s", answer.Reason)
		case s.once || isOutcome(err):
			return nil, err
		case status == 0 || status >= http.StatusInternalServerError:
			mayHaveArrived = true
		case status == http.StatusTooManyRequests:
		case mayHaveArrived: // whoever turned the repeat away may know nothing of the first
			unknown.Cause = err
			return nil, unknown
		default:
			return nil, err
		}
		failures++
		if !sleep.For(ctx, pauseAfter(failures, err)) {
			if !mayHaveArrived {
				return nil, err
			}
			unknown.Cause = errors.Join(err, ctx.Err())
			return nil, unknown
		}
	}
}

// isOutcome reports whether a refusal settles every attempt under an idempotency key.
func isOutcome(err error) bool {
	refusal, refused := errors.AsType[*Problem](err)
	return refused && (len(refusal.Receipt) > 0 || refusal.Code == "idempotency_key_reused")
}

// DryRun returns the receipt that actions would get now. Nothing is stored.
func (s *Session) DryRun(ctx context.Context, actions ...Action) (*Receipt, error) {
	encoded, err := encodeActions(actions)
	if err != nil {
		return nil, err
	}
	var answer jsonx.Raw
	body := jsonx.MustMarshal(map[string]any{"actions": encoded})
	if err := s.read(ctx, http.MethodPost, "/v1/dry-runs", body, &answer); err != nil {
		return nil, err
	}
	var receipt Receipt
	return &receipt, jsonx.Unmarshal(answer, &receipt)
}

func encodeActions(actions []Action) ([]ledger.Action, error) {
	encoded := make([]ledger.Action, len(actions))
	for i, action := range actions {
		encoded[i] = ledger.Action{Contract: action.Contract, Action: action.Action, Version: action.Version}
		args, err := encodeArgs(action.Args)
		if err != nil {
			return nil, fmt.Errorf("args of %s/%s: %w", action.Contract, action.Action, err)
		}
		encoded[i].Args = args
	}
	return encoded, nil
}
