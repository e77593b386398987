package rest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net/http"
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
	writeBytes = 64 << 10
)

// follower is one reader of the block stream.
type follower struct {
	*Server
	out        *bufio.Writer
	controller *http.ResponseController
	bodies     bool
	keep       func(leaf []byte) bool
	// knows is the newest version of the rules that the reader can check, or 0 if it checks nothing.
	knows ledger.Rules

	next         int64
	irreversible int64
	cosigned     int64
}

// StreamBlocks implements ServerInterface.
func (s *Server) StreamBlocks(w http.ResponseWriter, r *http.Request, params api.StreamBlocksParams) {
	if caller := auth.From(r.Context()); !caller.Service && !caller.HasRole(ledger.RoleValidator) {
		open := s.blockStreams.Add(1)
		defer s.blockStreams.Add(-1)
		if open > maxStreams {
			httpx.Error(w, r, problem.New(http.StatusTooManyRequests, "too_many_streams",
				"at most %d clients can follow the blocks; /v1/events serves many more", maxStreams))
			return
		}
	}
	f := &follower{
		Server: s, out: bufio.NewWriterSize(w, writeBytes), controller: http.NewResponseController(w),
		bodies: httpx.Value(params.Bodies), next: max(httpx.Value(params.FromBlock), 1),
	}
	if prefix := httpx.Value(params.Prefix); prefix != "" {
		f.keep = ranContract(prefix)
	}
	f.knows = ledger.Rules(httpx.Value(params.Rules))
	if f.bodies && checksBlocks(auth.From(r.Context()), params) {
		f.knows = max(f.knows, ledger.FirstRules)
	}
	if err := f.requireRules(s.Chain.Tip()); err != nil {
		httpx.Error(w, r, err)
		return
	}
	beginLines(w)
	ctx, cancel := s.withinTerm(r.Context())
	defer cancel()
	defer func() { _ = f.controller.SetWriteDeadline(time.Time{}) }()
	if err := f.follow(ctx, auth.Bearer(r)); ctx.Err() == nil {
		httpx.Log(ctx).Debug("a block stream ended", "error", err)
	}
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
		} else if !f.bodies {
			time.Sleep(streamPace)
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
	for _, block := range blocks {
		f.writeUpdate(block, tip)
	}
	if err := f.out.Flush(); err != nil {
		return err
	}
	return f.controller.Flush()
}

// writeUpdate writes the line of a ledger.Update, and moves on past its block.
func (f *follower) writeUpdate(block *ledger.Block, tip chain.Tip) {
	put(f.out, "{")
	if block != nil {
		put(f.out, `"block":`)
		writeBlock(f.out, block, f.bodies, f.keep)
		put(f.out, ",")
		f.next = block.Num + 1
	}
	cosigned := tip.Cosigned
	if f.bodies && cosigned != nil && cosigned.BlockNum > f.cosigned && cosigned.BlockNum < f.next {
		fmt.Fprintf(f.out, `"cosigned":%s,`, jsonx.AppendString(nil, cosigned.Checkpoint))
		f.cosigned = cosigned.BlockNum
	}
	f.irreversible = min(tip.Irreversible, f.next-1)
	fmt.Fprintf(f.out, `"irreversible":%d,"head":%d}`+"\n", f.irreversible, tip.Head.Num)
}

// writeBlock writes a ledger.Block. It copies the receipts' bytes, which an encoder would parse again:
// see BenchmarkEncoding.
func writeBlock(out *bufio.Writer, block *ledger.Block, bodies bool, keep func(leaf []byte) bool) {
	head := ledger.Block{Header: block.Header, ID: block.ID, Checkpoint: block.Checkpoint}
	if bodies {
		head.Votes = block.Votes
	}
	const entries = `"transactions":[`
	before, after, _ := strings.Cut(string(jsonx.MustMarshal(&head)), entries)
	put(out, before, entries)
	opening := "{"
	for _, entry := range block.Entries {
		if keep != nil && !keep(entry.Receipt) {
			continue
		}
		put(out, opening)
		if bodies {
			put(out, `"transaction":"`, entry.Body, `",`) // a JWS needs no escapes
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
	marker := []byte(`"receiver":"` + prefix)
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
