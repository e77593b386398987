package rest

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/textfile"
	"github.com/indenture/indenture/services/executor/internal/admit"
)

const (
	maxBatch      = 5000
	maxBatchBytes = 8 << 20
	// maxBytesInAdmission bounds the bodies that are being read, parsed and checked. One caller can have
	// four of the largest.
	maxBytesInAdmission = 5 * maxBatchBytes
	// An overloaded executor refuses a body above smallBodyBytes unread, which saves it the parsing. It
	// reads one of each holder all the same, since the load may be another's.
	smallBodyBytes          = 64 << 10
	typicalTransactionBytes = 400
)

// submission is the body of POST /v1/transactions.
type submission struct {
	Actions      []ledger.Action `json:"actions"`
	Transaction  string          `json:"transaction"`
	Transactions []string        `json:"transactions"`
}

func (s submission) bodies() []string {
	if s.Transactions == nil {
		return []string{s.Transaction}
	}
	return s.Transactions
}

// Submit implements ServerInterface.
func (s *Server) Submit(w http.ResponseWriter, r *http.Request, params api.SubmitParams) {
	if !s.requireExecutor(w, r) {
		return
	}
	options, err := readOptions(r, httpx.DefaultWait)
	var sent submission
	var admissions []admit.Admission
	if err == nil {
		sent, admissions, err = s.admitSigned(w, r, options)
	}
	if err == nil && sent.Actions != nil {
		err = s.sendUnsigned(w, r, sent.Actions)
	} else if err == nil {
		options.signed, options.bearer = sent.bodies(), auth.Bearer(r)
		s.answerSigned(w, r, admissions, options, sent.Transactions != nil, httpx.Value(params.Brief))
	}
	if err != nil {
		httpx.Error(w, r, err)
	}
}

// sendUnsigned has answered unless it returns an error.
func (s *Server) sendUnsigned(w http.ResponseWriter, r *http.Request, actions []ledger.Action) error {
	caller, err := auth.Identify(r, s)
	if err != nil {
		return err
	}
	holder := caller.Holder()
	if err := s.Shares.Enter(holder); err != nil {
		return err
	}
	defer s.Shares.Leave(holder)
	s.sendAs(w, r, caller, actions)
	return nil
}

// answerSigned waits in the share of the first sender that was admitted. Past that share it does not wait.
func (s *Server) answerSigned(
	w http.ResponseWriter, r *http.Request, admissions []admit.Admission, options options, batch, brief bool,
) {
	if i := slices.IndexFunc(admissions, func(a admit.Admission) bool { return a.Err == nil && a.Job != nil }); i >= 0 {
		if sender := admissions[i].Job.Sender; s.Shares.Enter(sender) == nil {
			defer s.Shares.Leave(sender)
		} else {
			options.deadline = time.Now()
		}
	}
	if batch {
		s.answerMany(w, r, admissions, options, brief)
	} else {
		s.answerOne(w, r, admissions[0], options)
	}
}

// admitSigned reads a submission, and admits it if it is signed.
func (s *Server) admitSigned(
	w http.ResponseWriter, r *http.Request, options options,
) (sent submission, admissions []admit.Admission, err error) {
	holder, estimated := s.batchHolder(r), min(int(r.ContentLength/typicalTransactionBytes), maxBatch)
	large := r.ContentLength > smallBodyBytes && r.ContentLength <= maxBatchBytes
	if large && s.batchBodies.Holds(holder) && s.Admitter.IsOverloaded(estimated) {
		return sent, nil, problem.New(http.StatusTooManyRequests, "overloaded",
			"too many transactions are waiting; try again")
	}
	metered, refund := s.batchBodies.Meter(r, holder)
	defer refund()
	body, err := httpx.Body(w, metered, maxBatchBytes)
	if err != nil {
		return sent, nil, err
	}
	sent, err = parseSubmission(body)
	if err != nil || sent.Actions != nil {
		return sent, nil, err
	}
	bodies := sent.bodies()
	defer s.Admitter.Expect(len(bodies))()
	leave, err := s.awaitChecking(r.Context(), holder, bodies)
	if err != nil {
		return sent, nil, err
	}
	defer leave()
	admissions, err = s.Admitter.Signed(r.Context(), bodies, sent.Transactions != nil, options.repeat)
	return sent, admissions, err
}

func parseSubmission(body []byte) (sent submission, err error) {
	body = bytes.TrimSpace(textfile.Decode(body))
	switch {
	case len(body) == 0:
	case body[0] == '{':
		_, err = httpx.DecodeBytes(body, &sent)
	case body[0] == '[':
		_, err = httpx.DecodeBytes(body, &sent.Transactions)
	case body[0] == '"':
		_, err = httpx.DecodeBytes(body, &sent.Transaction)
	default:
		for line := range bytes.Lines(body) {
			line = bytes.TrimSpace(line)
			if len(line) > 0 && len(sent.Transactions) <= maxBatch {
				sent.Transactions = append(sent.Transactions, string(line))
			}
		}
		if len(sent.Transactions) == 1 {
			sent = submission{Transaction: sent.Transactions[0]}
		}
	}
	sent.Transaction = strings.TrimSpace(sent.Transaction)
	given := 0
	for _, present := range []bool{sent.Actions != nil, sent.Transaction != "", sent.Transactions != nil} {
		if present {
			given++
		}
	}
	switch {
	case err != nil:
	case given != 1:
		err = problem.Invalid(
			"send signed transactions, or an object with exactly one of actions, transaction and transactions")
	case len(sent.Transactions) > maxBatch:
		err = problem.New(http.StatusRequestEntityTooLarge, "batch_too_large",
			"send at most %d transactions at a time", maxBatch)
	}
	return sent, err
}
