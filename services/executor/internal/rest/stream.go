package rest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// maxStreams bounds the block streams of ordinary accounts. Services and validators have no limit.
	maxStreams = 64
	// lineWriteTimeout is how long a client may leave a block, or a line of a replay, unread.
	lineWriteTimeout = time.Minute
	// streamPace gathers a busy ledger's small blocks into fewer writes. Validators get each at once,
	// since votes wait for them.
	streamPace = 5 * time.Millisecond
	// sparsePace is that of a reader who wants few transactions, and for whom most writes hold none.
	sparsePace = 25 * time.Millisecond
	writeBytes = 64 << 10
)

// follower is one reader of the block stream.
type follower struct {
	*Server
	out        *bufio.Writer
	controller *http.ResponseController
	form       blockForm
	// keep is nil if the reader wants every transaction.
	keep   func(leaf []byte) bool
	sparse bool
	pace   time.Duration
	// knows is the newest version of the rules that the reader can check, or 0 if it checks nothing.
	knows ledger.Rules

	first, next  int64
	irreversible int64
	cosigned     int64
}

// StreamBlocks implements ServerInterface.
func (s *Server) StreamBlocks(w http.ResponseWriter, r *http.Request, params api.StreamBlocksParams) {
	f := &follower{
		Server: s, out: bufio.NewWriterSize(w, writeBytes), controller: http.NewResponseController(w),
		first: max(httpx.Value(params.FromBlock), 1), pace: streamPace,
	}
	f.next = f.first
	caller := auth.From(r.Context())
	ordinary := !caller.Service && !caller.HasRole(ledger.RoleValidator)
	if prefix := httpx.Value(params.Prefix); prefix != "" {
		f.keep, f.sparse = ranContract(prefix), prefers(r, client.PreferSparse)
	}
	switch {
	case httpx.Value(params.Bodies):
		f.form = withBodies
	case httpx.Value(params.Parts):
		f.form = withParts
	case prefers(r, client.PreferLengths):
		f.form = withLengths
	}
	switch {
	case f.sparse:
		f.pace = sparsePace
	case f.form == withBodies && !ordinary:
		f.pace = 0
	}
	f.knows = ledger.Rules(httpx.Value(params.Rules))
	if f.form == withBodies && checksBlocks(caller, params) {
		f.knows = max(f.knows, ledger.FirstRules)
	}
	if err := f.requireRules(s.Chain.Tip()); err != nil {
		httpx.Error(w, r, err)
		return
	}
	ctx, cancel := s.withinTerm(r.Context())
	defer cancel()
	if ordinary {
		held, leave, err := s.blockPlaces.Take(ctx, caller.Holder())
		if err != nil {
			httpx.Error(w, r, err)
			return
		}
		defer leave()
		ctx = held
	}
	ctx, release := auth.Until(ctx, auth.From(ctx).Ends())
	defer release()
	beginLines(w)
	defer func() { _ = f.controller.SetWriteDeadline(time.Time{}) }()
	if err := f.follow(ctx, auth.Bearer(r)); ctx.Err() == nil {
		httpx.Log(ctx).Debug("a block stream ended", "error", err)
	}
}

// prefers reports whether a request lists a preference in its header Prefer.
func prefers(r *http.Request, preference string) bool {
	listed := strings.Split(strings.Join(r.Header.Values("Prefer"), ","), ",")
	return slices.ContainsFunc(listed, func(text string) bool {
		return strings.EqualFold(strings.TrimSpace(text), preference)
	})
}

// checksBlocks finds the validators and replicas of release 1, which name no rules. A replica has no role, but
// unlike other readers it has no API key and sends an empty prefix.
func checksBlocks(caller auth.Identity, params api.StreamBlocksParams) bool {
	emptyPrefix := params.Prefix != nil && *params.Prefix == ""
	return caller.HasRole(ledger.RoleValidator) || emptyPrefix && (caller.Service || caller.AccessToken)
}

func (f *follower) follow(ctx context.Context, bearer string) error {
	heartbeat := time.NewTicker(client.Heartbeat)
	defer heartbeat.Stop()
	for due := true; ; {
		tip := f.Chain.Tip()
		if err := f.catchUp(ctx, tip, due); err != nil {
			return err
		}
		moved := tip.Moved
		due = false
		if f.next <= tip.Head.Num {
			moved = alreadyClosed
		} else {
			time.Sleep(f.pace)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-moved:
		case <-heartbeat.C:
			due = true
			if _, err := f.Keys.Recheck(ctx, bearer); err != nil {
				return err
			}
		}
	}
}

// requireRules keeps blocks from a validator that would take their rules for a forgery.
func (f *follower) requireRules(tip chain.Tip) error {
	if f.knows == 0 || tip.Rules <= f.knows {
		return nil
	}
	return problem.New(http.StatusConflict, client.CodeUpgradeNeeded,
		"the ledger runs under version %d of the rules, and this validator knows only %d: upgrade it",
		tip.Rules, f.knows)
}

var alreadyClosed = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// catchUp sends some of the blocks up to tip, or a line without one if there is news or one is due.
func (f *follower) catchUp(ctx context.Context, tip chain.Tip, due bool) error {
	blocks, err := f.Chain.Blocks(ctx, f.next)
	if err != nil {
		return err
	}
	if len(blocks) == 0 {
		if !due && min(tip.Irreversible, f.next-1) == f.irreversible {
			return nil
		}
		blocks = []*ledger.Block{nil}
	}
	tip = f.Chain.Tip()
	if err := f.requireRules(tip); err != nil {
		return err
	}
	_ = f.controller.SetWriteDeadline(time.Now().Add(lineWriteTimeout)) // the write reports what matters
	// The reader is made anew, since one of these blocks may have changed who sees what.
	to := f.reader(ctx)
	for i, block := range blocks {
		var entries []ledger.Entry
		if block != nil {
			entries = f.kept(block.Entries)
		}
		if f.form.hasParts() {
			if entries, err = f.entriesFor(ctx, to, block, entries); err != nil {
				return err
			}
		}
		if !f.sparse || len(entries) > 0 || i == len(blocks)-1 || block.Num == f.first {
			f.writeUpdate(block, entries, tip)
		}
	}
	if err := f.out.Flush(); err != nil {
		return err
	}
	return f.controller.Flush()
}

func (f *follower) kept(entries []ledger.Entry) (kept []ledger.Entry) {
	if f.keep == nil {
		return entries
	}
	for _, entry := range entries {
		if f.keep(entry.Receipt) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// writeUpdate writes the line of a ledger.Update, and moves on past its block.
func (f *follower) writeUpdate(block *ledger.Block, entries []ledger.Entry, tip chain.Tip) {
	put(f.out, "{")
	if block != nil {
		put(f.out, `"block":`)
		writeBlock(f.out, block, entries, f.form)
		put(f.out, ",")
		f.next = block.Num + 1
	}
	cosigned := tip.Cosigned
	if f.form == withBodies && cosigned != nil && cosigned.BlockNum > f.cosigned && cosigned.BlockNum < f.next {
		fmt.Fprintf(f.out, `"cosigned":%s,`, jsonx.AppendString(nil, cosigned.Checkpoint))
		f.cosigned = cosigned.BlockNum
	}
	f.irreversible = min(tip.Irreversible, f.next-1)
	fmt.Fprintf(f.out, `"irreversible":%d,"head":%d}`+"\n", f.irreversible, tip.Head.Num)
}

// blockForm says what comes with each receipt.
type blockForm int

const (
	receiptsOnly blockForm = iota
	withBodies
	withLengths
	withParts
)

func (f blockForm) hasParts() bool { return f == withBodies || f == withParts }

// writeBlock writes a ledger.Block with some of its entries. It copies the receipts' bytes, which an
// encoder would parse again: see BenchmarkEncoding.
func writeBlock(out *bufio.Writer, block *ledger.Block, entries []ledger.Entry, form blockForm) {
	head := ledger.Block{Header: block.Header, ID: block.ID, Checkpoint: block.Checkpoint}
	if form == withBodies {
		head.Votes = block.Votes
	}
	const list = `"transactions":[`
	before, after, _ := strings.Cut(string(jsonx.MustMarshal(&head)), list)
	put(out, before, list)
	opening := "{"
	for _, entry := range entries {
		put(out, opening)
		if form.hasParts() && len(entry.Parts) > 0 {
			put(out, `"parts":`)
			_, _ = out.Write(jsonx.MustMarshal(entry.Parts))
			put(out, ",")
		}
		switch {
		case form == withBodies && entry.Body != "":
			put(out, `"transaction":"`, entry.Body, `",`) // a JWS needs no escapes
		case form == withLengths:
			put(out, `"length":`)
			_, _ = out.Write(append(strconv.AppendInt(out.AvailableBuffer(), int64(len(entry.Receipt)), 10), ','))
		}
		put(out, `"receipt":`)
		_, _ = out.Write(entry.Receipt)
		put(out, "}")
		opening = ",{"
	}
	put(out, after)
}

// put leaves a failure for Flush to report.
func put(out *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = out.WriteString(text)
	}
}

// ranContract picks the receipts that ran a contract whose name has a prefix. Few need decoding.
func ranContract(prefix string) func(leaf []byte) bool {
	// A search stops wherever the marker's first byte is, and a receipt has few of the letter v.
	marker := []byte(`ver":"` + prefix)
	return func(leaf []byte) bool {
		var receipt struct {
			Actions []struct {
				Receiver string `json:"receiver"`
			} `json:"actions"`
		}
		if !bytes.Contains(leaf, marker) {
			return false
		}
		if err := jsonx.Unmarshal(leaf, &receipt); err != nil {
			return false
		}
		for _, action := range receipt.Actions {
			if strings.HasPrefix(action.Receiver, prefix) {
				return true
			}
		}
		return false
	}
}
