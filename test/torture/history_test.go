//go:build linux

package torture

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	// requestTimeout is short, so that time-outs do happen.
	requestTimeout = 4 * time.Second
	// maxTries is how often a write is sent under its key before its outcome is left unknown.
	maxTries = 3
)

// history records what the clients of one ledger sent and were told, by the test's own clock.
type history struct {
	t    *testing.T
	http *http.Client
	// start is the position of the first transaction that the load may have sent.
	start int64

	mu    sync.Mutex
	calls []*call
	reads []read
}

// call is one transaction as its sender knows it. Without a receipt its outcome is unknown.
type call struct {
	identity       string
	sent, answered time.Time
	receipt        *ledger.Receipt
	// accepted is the id of a call that was answered with 202, which promises a receipt.
	accepted string
}

// read is the answer to a request for the state.
type read struct {
	view           view
	sent, answered time.Time
	shown          string
}

// view is a part of token's state, which an executor reads from Postgres: one key, or all that have a prefix.
type view struct {
	key      string
	isPrefix bool
}

// head is the view of where the ledger ends, which an executor answers from memory.
var head = view{key: "head"}

func balanceOf(account string) view { return view{key: allBalances.key + account} }

// identity is what a transaction asks, however its JSON is spelled.
func identity(sender, contract, action string, args []byte) string {
	return strings.Join([]string{sender, contract, action, canonical(args)}, " ")
}

func canonical(text []byte) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // no text stands for null
	sorted, _ := json.Marshal(value)
	return string(sorted)
}

// request returns the status 0 if no answer came.
func (h *history) request(ctx context.Context, as *stacktest.Client, method, path, key string, body any) (int, []byte) {
	var encoded []byte
	if body != nil {
		encoded = jsonx.MustMarshal(body)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, as.URL+path, bytes.NewReader(encoded))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+as.Key)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := h.http.Do(request)
	if err != nil {
		return 0, nil
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, nil
	}
	if response.StatusCode == http.StatusInternalServerError || response.StatusCode == http.StatusUnauthorized {
		h.t.Errorf("%s %s got %s", method, path, answer)
	}
	return response.StatusCode, answer
}

func isUnknown(status int) bool {
	return status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// write repeats a request under one idempotency key while its outcome is unknown.
func (h *history) write(
	ctx context.Context, as *stacktest.Client, method, path string, body any,
) (status int, answer []byte) {
	key := rand.Text()
	for range maxTries {
		status, answer = h.request(ctx, as, method, path, key, body)
		if !isUnknown(status) {
			break
		}
		sleep.For(ctx, 2*pollInterval)
	}
	return status, answer
}

// call sends one action, and returns its receipt if it got one.
func (h *history) call(ctx context.Context, as *stacktest.Client, contract, action string, args any) *ledger.Receipt {
	c := &call{identity: identity(as.Name, contract, action, jsonx.MustMarshal(args)), sent: time.Now()}
	status, answer := h.write(ctx, as, http.MethodPost, "/v1/calls/"+contract+"/"+action+"?wait=3s", args)
	c.answered = time.Now()
	if status != http.StatusOK {
		answer = []byte(cmp.Or(stacktest.Field(answer, "receipt"), string(answer)))
	}
	switch {
	case isUnknown(status):
	case status == http.StatusAccepted:
		c.accepted = stacktest.Field(answer, "id")
	case jsonx.Unmarshal(answer, &c.receipt) != nil || c.receipt.ID == ledger.Hash{}:
		h.t.Errorf("%s got %d %s", c.identity, status, answer)
		c.receipt = nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, c)
	return c.receipt
}

func (h *history) read(ctx context.Context, as *stacktest.Client, v view) bool {
	r, path := read{view: v, sent: time.Now()}, "/v1/state/token/"+url.PathEscape(v.key)
	if v == head {
		path = "/v1/ledger"
	} else if v.isPrefix {
		path = "/v1/state/token?prefix=" + url.QueryEscape(v.key)
	}
	status, answer := h.request(ctx, as, http.MethodGet, path, "", nil)
	r.answered = time.Now()
	if isUnknown(status) {
		return false
	}
	if v == head {
		answer = fmt.Appendf(nil, `{"key":"size","value":%s}`, stacktest.Field(answer, "head.size"))
	}
	if !v.isPrefix {
		answer = fmt.Appendf(nil, `{"items":[%s]}`, answer)
	}
	var page httpx.Page[client.Item]
	if err := jsonx.Unmarshal(answer, &page); err != nil || status != http.StatusOK {
		h.t.Errorf("%s got %d %s", path, status, answer)
	}
	for _, item := range page.Items {
		r.shown += fmt.Sprintf("%s=%s ", item.Key, item.Value)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reads = append(h.reads, r)
	return true
}

// placed is an answered call with its position in the ledger.
type placed struct {
	*call
	position int
}

func (h *history) check(l *chain, m *model, found *findings) {
	answered := h.checkOnce(l, found)
	slices.SortFunc(answered, func(a, b placed) int { return a.answered.Compare(b.answered) })
	// newest[i] is the last in the ledger of the first i+1 calls that were answered.
	newest := slices.Clone(answered)
	for i := 1; i < len(newest); i++ {
		if newest[i].position < newest[i-1].position {
			newest[i] = newest[i-1]
		}
	}
	knownAt := func(moment time.Time) int {
		count, _ := slices.BinarySearchFunc(answered, moment, func(p placed, at time.Time) int {
			return p.answered.Compare(at)
		})
		if count == 0 {
			return -1
		}
		return newest[count-1].position
	}
	for _, p := range answered {
		if before := knownAt(p.sent); before > p.position {
			found.add(realTime, "%s is at %d, though it was sent after the answer for %d", p.identity, p.position,
				before)
		}
	}
	slices.SortFunc(h.reads, func(a, b read) int { return a.sent.Compare(b.sent) })
	earliest := make([]int, len(h.reads)) // the first position that each read can have seen
	for i, r := range h.reads {
		from, to := knownAt(r.sent), len(l.entries)-1
		for j, before := range h.reads[:i] {
			// Postgres has a block a moment before the executor's memory does.
			if before.answered.Before(r.sent) && (before.view == head || r.view != head) {
				from = max(from, earliest[j])
			}
		}
		for _, p := range answered {
			if p.sent.After(r.answered) {
				to = min(to, p.position-1)
			}
		}
		earliest[i] = m.firstShowing(r.view, r.shown, from, to)
		if earliest[i] < 0 {
			found.add(realTime, "a read gave %s, which is not the state at any position from %d to %d", r.shown, from,
				to)
		}
	}
}

// checkOnce finds each answered call in the ledger, and no call more often than it was made.
func (h *history) checkOnce(l *chain, found *findings) (answered []placed) {
	positions, unsent := map[string]int{}, map[string]int{}
	for position, e := range l.entries {
		if _, twice := positions[e.receipt.ID.String()]; twice {
			found.add(once, "%s is in the ledger twice", e.receipt.ID)
		}
		positions[e.receipt.ID.String()] = position
		if int64(position) >= h.start && (e.receipt.Sender == "leader" || slices.Contains(payers, e.receipt.Sender)) {
			unsent[e.identity()]++
		}
	}
	for _, c := range h.calls {
		unsent[c.identity]--
		id := c.accepted
		if c.receipt != nil {
			id = c.receipt.ID.String()
		}
		switch position, held := positions[id]; {
		case id == "":
		case !held:
			found.add(once, "%s was answered as %s, which the ledger lacks", c.identity, id)
		case l.entries[position].identity() != c.identity:
			found.add(once, "%s was answered as %s", c.identity, l.entries[position].identity())
		case c.receipt == nil:
		case !bytes.Equal(c.receipt.Append(nil), l.entries[position].receipt.Append(nil)):
			found.add(once, "the answer was %s, and the ledger holds %s", c.receipt.Append(nil),
				l.entries[position].receipt.Append(nil))
		default:
			answered = append(answered, placed{c, position})
		}
	}
	for identity, extra := range unsent {
		if extra > 0 {
			found.add(once, "%s is in the ledger %d times more than it was asked for", identity, extra)
		}
	}
	return answered
}
