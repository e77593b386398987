package coordinator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	maxAnswerBytes = 16 << 20 // a ledger answers with the whole receipt
	maxCodeBytes   = 64
	maxDetailBytes = 1024
)

// Local submits an action to this ledger as the system account, in a transaction of its own. It
// returns the final receipt, or a problem for an action that was not admitted.
type Local func(ctx context.Context, action ledger.Action) (*ledger.Receipt, error)

// message is the body of every step.
type message struct {
	GlobalID   string    `json:"global_id"`
	OnBehalfOf string    `json:"on_behalf_of,omitzero"`
	Changes    jsonx.Raw `json:"changes,omitzero"`
	Lease      string    `json:"lease,omitzero"`
}

type answer struct {
	State State `json:"state"`
}

var actions = map[Step]string{Prepare: "prepare", Commit: "commit_prepared", Rollback: "rollback_prepared"}

func (c *Coordination) message(step Step, part Part) jsonx.Raw {
	m := message{GlobalID: c.ID}
	switch step {
	case Prepare:
		m.OnBehalfOf, m.Changes, m.Lease = c.Requester, part.Changes, part.Lease
	case Rollback:
		m.Changes = part.Changes // they name what owners have set aside for a prepare that never came
	case Commit:
	}
	return jsonx.MustMarshal(m)
}

// send delivers one step. It uses no idempotency key: that would repeat an aborted transaction's
// outcome for a day, and the global id already makes a fresh one harmless.
func (c *Coordinator) send(ctx context.Context, to *entry, step Step, work *Coordination, part Part) reply {
	if to == nil {
		return reply{cause: newCause("unknown_participant", "it is no longer in the participants file"),
			refused: step == Prepare}
	}
	timeout, _ := time.ParseDuration(work.Timeout) // checked with the plan
	if step != Prepare {
		timeout = max(timeout, DefaultTimeout) // too short a wait would never see a confirmation
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var got reply
	var err error
	switch body := work.message(step, part); to.Kind {
	case KindLocal:
		got, err = c.sendLocal(ctx, ledger.Action{Contract: part.Contract, Action: actions[step], Args: body})
	case KindLedger:
		wait := url.QueryEscape(timeout.String())
		got, err = c.post(ctx, to, "/v1/calls/"+part.Contract+"/"+actions[step]+"?wait="+wait, body, readReceipt)
	case KindHTTP:
		got, err = c.post(ctx, to, "/"+string(step), body, readAnswer)
	}
	if err == nil {
		got.state = cmp.Or(got.state, stateAfter[step])
		return got
	}
	if refusal, answered := errors.AsType[*problem.Problem](err); answered {
		return reply{cause: newCause(refusal.Code, refusal.Detail), refused: isRefusal(refusal.Status),
			transaction: ledger.Clip(refusal.ID, maxCodeBytes)}
	}
	if ctx.Err() != nil {
		return reply{cause: newCause("timeout", "no answer within "+timeout.String())}
	}
	// The error holds the participant's address, which is the operator's business.
	c.log.Warn("participant did not answer", "participant", to.Name, "coordination", work.ID, "step", step, "error",
		err)
	return reply{cause: newCause("unreachable", "no usable answer; the executor's log has the cause")}
}

// isRefusal leaves out the statuses that say "not now": a time-out, an aborted transaction, a rate limit.
func isRefusal(status int) bool {
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError &&
		status != http.StatusRequestTimeout && status != http.StatusFailedDependency &&
		status != http.StatusTooManyRequests
}

func (c *Coordinator) sendLocal(ctx context.Context, action ledger.Action) (reply, error) {
	receipt, err := c.local(ctx, action)
	if err != nil {
		return reply{}, err
	}
	if receipt.Status != ledger.StatusExecuted {
		cause := newCause(receipt.Error.Code, receipt.Error.Message)
		return reply{cause: cause, refused: receipt.Status == ledger.StatusFailed, transaction: receipt.ID.String()},
			nil
	}
	got := readAnswer(receipt.Result)
	got.transaction = receipt.ID.String()
	return got, nil
}

func (c *Coordinator) post(
	ctx context.Context, to *entry, path string, body []byte, read func([]byte) reply,
) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if to.Key != "" {
		request.Header.Set("Authorization", "Bearer "+to.Key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	switch status := response.StatusCode; {
	case err != nil:
		return reply{}, err
	case status == http.StatusAccepted:
		return reply{}, problem.New(status, "pending", "it has accepted the message, but not finished with it")
	case status == http.StatusOK || status == http.StatusCreated || status == http.StatusNoContent:
		return read(text), nil
	default:
		var refusal struct {
			Cause
			ID string `json:"id"`
		}
		_ = jsonx.Unmarshal(text, &refusal) // the status alone is an answer
		failure := problem.New(status, cmp.Or(refusal.Code, "unexpected_response"), "%s",
			cmp.Or(refusal.Detail, "it answered "+response.Status))
		if to.Kind == KindLedger {
			failure.ID = refusal.ID
		}
		return reply{}, failure
	}
}

// readAnswer takes a success that names no state to mean what was asked for.
func readAnswer(text []byte) reply {
	var said answer
	_ = jsonx.Unmarshal(text, &said)
	return reply{state: said.State}
}

func readReceipt(text []byte) reply {
	var receipt struct {
		ID     ledger.Hash   `json:"id"`
		Status ledger.Status `json:"status"`
		Result jsonx.Raw     `json:"result"`
	}
	if jsonx.Unmarshal(text, &receipt) != nil || receipt.Status != ledger.StatusExecuted {
		return reply{
			cause: newCause("unexpected_response", "it did not answer with a receipt; is its url that of a ledger?"),
		}
	}
	got := readAnswer(receipt.Result)
	got.transaction = receipt.ID.String()
	return got
}

func newCause(code, detail string) *Cause {
	return &Cause{ledger.Clip(code, maxCodeBytes), ledger.Clip(detail, maxDetailBytes)}
}
