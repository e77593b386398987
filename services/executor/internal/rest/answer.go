package rest

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"strconv"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

func (s *Server) answerOne(w http.ResponseWriter, r *http.Request, admission admit.Admission, options options) {
	if admission.Replayed {
		w.Header().Set(client.ReplayedHeader, "true")
	}
	if admission.Err == nil && httpx.IsTraced(r) {
		httpx.Log(r.Context()).Info("transaction accepted", "id", admission.ID)
	}
	switch o := s.await(r.Context(), []admit.Admission{admission}, options)[0]; {
	case o.err != nil:
		httpx.Error(w, r, o.err)
	case o.pending != nil:
		w.Header().Set("Location", "/v1/transactions/"+o.pending.ID.String())
		httpx.JSON(w, http.StatusAccepted, o.pending)
	case o.durable.Receipt.Error != nil:
		httpx.Error(w, r, problemOf(o.durable))
	default:
		b := make([]byte, 0, len(o.durable.Leaf)+64)
		httpx.Raw(w, http.StatusOK, appendOutcome(b, o.durable))
	}
}

func (s *Server) answerMany(
	w http.ResponseWriter, r *http.Request, admissions []admit.Admission, options options, brief bool,
) {
	b := append(make([]byte, 0, 160*len(admissions)), `{"items":[`...)
	for i, o := range s.await(r.Context(), admissions, options) {
		if i > 0 {
			b = append(b, ',')
		}
		switch {
		case o.err != nil:
			refusal := httpx.AsProblem(r, o.err)
			if refusal.Status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
			}
			b = append(b, jsonx.MustMarshal(refusal)...)
		case o.pending != nil:
			b = append(b, jsonx.MustMarshal(o.pending)...)
		case o.durable.Receipt.Error != nil:
			b = append(b, jsonx.MustMarshal(problemOf(o.durable))...)
		case brief:
			b = appendBrief(b, o.durable)
		default:
			b = appendOutcome(b, o.durable)
		}
	}
	httpx.Raw(w, http.StatusOK, append(b, "]}"...))
}

// appendBrief adds the short form of a result. Like appendResult it is written by hand, because it runs once for
// each transaction: see BenchmarkEncoding.
func appendBrief(b []byte, executed *engine.Outcome) []byte {
	b = hex.AppendEncode(append(b, `{"id":"`...), executed.Receipt.ID[:])
	b = strconv.AppendInt(append(b, `","status":"executed","block_num":`...), executed.BlockNum, 10)
	return append(append(append(b, `,"result":`...), cmp.Or(string(executed.Receipt.Result), "null")...), '}')
}

// appendResult adds a receipt's own bytes, with its place in the ledger as further members.
func appendResult(b, leaf []byte, blockNum, position int64) []byte {
	return appendPlace(append(b, ledger.Worded(leaf)...), blockNum, position)
}

// appendOutcome is appendResult for an outcome that await has narrowed to its reader's view.
func appendOutcome(b []byte, seen *engine.Outcome) []byte {
	if seen.Receipt.IsSealed() {
		return appendPlace(seen.Receipt.AppendOpen(b), seen.BlockNum, seen.Position)
	}
	return appendResult(b, seen.Leaf, seen.BlockNum, seen.Position)
}

// appendPlace adds members to the receipt with which b ends.
func appendPlace(b []byte, blockNum, position int64) []byte {
	b = strconv.AppendInt(append(b[:len(b)-1], `,"block_num":`...), blockNum, 10)
	return append(strconv.AppendInt(append(b, `,"position":`...), position, 10), '}')
}

// problemOf shows a transaction that is in a block without effects.
func problemOf(durable *engine.Outcome) *problem.Problem {
	refusal := refusalOf(durable.Receipt)
	refusal.ID = durable.Receipt.ID.String()
	refusal.Receipt = appendOutcome(nil, durable)
	return refusal
}

// refusalOf gives an abort 424 and not a 5xx, since it is final and a repeat under its key gets it again.
func refusalOf(receipt *ledger.Receipt) *problem.Problem {
	status := cmp.Or(receipt.Error.HTTPStatus, http.StatusUnprocessableEntity)
	if receipt.Status == ledger.StatusAborted {
		status = http.StatusFailedDependency
	}
	return problem.New(status, receipt.Error.Code, "%s", receipt.Error.Message)
}
