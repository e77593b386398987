// Package storetest is the suite that every chain.Store passes.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Run checks a kind of store. open returns an empty one, on which Begin is allowed.
func Run(t *testing.T, open func(t *testing.T) chain.Store) {
	for name, test := range map[string]func(*testing.T, chain.Store){
		"blocks are read back as they were committed":       blocksAreReadBack,
		"blocks of any size are stored whole":               blocksOfAnySize,
		"every hash of the Merkle log is read back":         everyLogHash,
		"the state is read at every size":                   stateAtEverySize,
		"a history joins the stored and the settled":        historyJoinsStoredAndSettled,
		"sealed parts are kept, and erased":                 sealedPartsAreKeptAndErased,
		"a new term fences off the old":                     newTermFences,
		"a wrong block is refused and leaves nothing":       wrongBlockIsRefused,
		"pending transactions stay until their block":       pendingUntilCommitted,
		"with validators only cosigning makes blocks final": finality,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

// got fails the test, by a panic, on an error that no test expects.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// same compares values by their JSON.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if a, b := jsonx.MustMarshal(got), jsonx.MustMarshal(want); !bytes.Equal(a, b) {
		t.Errorf("%s:\n got %.600s\nwant %.600s", what, a, b)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func blocksAreReadBack(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	same(t, "the head of no ledger", got(store.Head(ctx)), &ledger.Block{})
	first := l.Add(l.Settle(Set("x", "1")), l.Settle())
	entry := l.Settle(Set("x", "2"))
	entry.Idempotency = &chain.Idempotency{Scope: chain.DedupKey{1}, Request: ledger.Hash{2}}
	second := l.Next(entry)
	second.Votes = []ledger.Vote{{Version: 1, Block: 1, Results: []byte{1}, Signatures: map[string][]byte{"v": {2}}}}
	wantError(t, l.Commit(ctx, second), nil)

	both := []*ledger.Block{first.Published(), second.Published()}
	same(t, "all blocks", got(store.Blocks(ctx, 1, 9)), both)
	same(t, "a page of blocks", got(store.Blocks(ctx, 1, 1)), both[:1])
	same(t, "blocks past the head", len(got(store.Blocks(ctx, 3, 9))), 0)
	header := &ledger.Block{Header: second.Header, ID: second.ID, Checkpoint: second.Checkpoint}
	same(t, "the head", got(store.Head(ctx)), header)
	for num, want := range map[int64]*ledger.Block{0: nil, 2: header, 3: nil} {
		same(t, "a header", got(store.Header(ctx, num)), want)
	}
	for _, block := range both {
		log := got(ledger.OpenLog(block.Size, store.Hashes(ctx)))
		same(t, "the log's root", log.Root(), block.Root)
	}

	id, nonce, scope := entry.Receipt.ID, entry.Transaction.NonceKey(), entry.Idempotency.Scope
	same(t, "a transaction", got(store.Transaction(ctx, id)),
		chain.Committed{Position: 2, BlockNum: 2, Leaf: entry.Leaf, Body: entry.Transaction.Body})
	same(t, "an unknown transaction", got(store.Transaction(ctx, ledger.Hash{})), nil)
	same(t, "a receipt after it", got(store.At(3).Transaction(ctx, id)).ID, id)
	same(t, "a receipt before it", got(store.ReceiptBefore(ctx, id, 2)), nil)
	same(t, "a time", got(store.TimeAt(ctx, 1)), first.Entries[1].Receipt.Time)
	found := got(store.FindByDedupKeys(ctx, []chain.DedupKey{nonce, {9}}, []chain.DedupKey{scope, {8}}))
	originals := map[chain.DedupKey]chain.Original{nonce: {ID: id}, scope: {ID: id, Request: ledger.Hash{2}}}
	if !maps.Equal(found, originals) {
		t.Errorf("the dedup keys give %v", found)
	}

	stored := got(store.Blocks(ctx, 2, 1))
	want := string(jsonx.MustMarshal(stored))
	clear(stored[0].Entries[0].Receipt)
	clear(entry.Leaf)
	clear(second.Votes[0].Signatures["v"])
	same(t, "a block whose copies were changed", string(jsonx.MustMarshal(got(store.Blocks(ctx, 2, 1)))), want)
}

func blocksOfAnySize(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	for _, count := range []int{1, 2, 300} {
		var entries []chain.Entry
		prefix := fmt.Sprint(count, "/")
		for i := range count {
			entries = append(entries, l.Settle(Set(fmt.Sprint(prefix, i), "1")))
		}
		block := l.Add(entries...)
		same(t, "the block", got(store.Blocks(ctx, block.Num, 1))[0], block.Published())
		keys := ledger.PrefixRange(Contract, prefix)
		same(t, "its keys", len(got(store.Range(ctx, keys, 999))), count)
		same(t, "their history", len(got(store.At(block.Size).Range(ctx, keys, 999))), count)
	}
}

func everyLogHash(t *testing.T, store chain.Store) {
	l, large := Open(t, store), `"`+strings.Repeat("v", 40_000)+`"`
	var want []byte
	for _, count := range []int{1, 1, 13, 1, 17, 100, 3} {
		entries := []chain.Entry{}
		for i := range count {
			value := "1"
			if i%12 == 2 {
				value = large
			}
			entries = append(entries, l.Settle(Set("x", value)))
		}
		want = append(want, l.Add(entries...).LogHashes...)
	}
	var indexes []int64
	for index := range len(want) / tlog.HashSize {
		indexes = append(indexes, int64(index))
	}
	var stored []byte
	for _, hash := range got(store.Hashes(t.Context()).ReadHashes(indexes)) {
		stored = append(stored, hash[:]...)
	}
	same(t, "the hashes", stored, want)
}

func stateAtEverySize(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	other := ledger.Write{Key: ledger.Key{Contract: "b", Key: "x"}, Value: jsonx.Raw("0")}
	l.Add(l.Settle(Set("x", "1"), Set("é", "1"), other), l.Settle(Set("Z", "2"), Set("x", "2")))
	last := l.Add(l.Settle(Set("x", "null"), Set("y", "3")), l.Settle(Set("Z", "4"), Set("y", "null")))

	all := ledger.Range{Contract: Contract}
	spell := func(items []contract.Item, err error) (text string) {
		for _, item := range got(items, err) {
			text += item.Key + string(item.Value)
		}
		return text
	}
	for size, want := range []string{"", "x1é1", "Z2x2é1", "Z2y3é1", "Z4é1"} {
		same(t, "a past range", spell(store.At(int64(size)).Range(ctx, all, 9)), want)
	}
	for size, want := range []string{"", "1", "2", "", ""} {
		same(t, "a past value", string(got(store.At(int64(size)).Get(ctx, Key("x")))[0]), want)
	}
	same(t, "the newest range", spell(store.Range(ctx, all, 9)), "Z4é1")
	same(t, "a page", spell(store.Range(ctx, all, 1)), "Z4")
	same(t, "a page past deleted keys", spell(store.Range(ctx, all.After("Z"), 1)), "é1")
	same(t, "a range with an end", spell(store.At(2).Range(ctx, all.Before("x"), 9)), "Z2")
	same(t, "versions", got(store.Versions(ctx, []ledger.Key{Key("x"), Key("Z"), Key("none")})),
		[]state.Version{{Position: -1}, {Value: jsonx.Raw("4"), Position: 3}, {Position: -1}})

	page, more, err := store.History(ctx, Key("x"), 9, 1)
	deletion := chain.Revision{BlockNum: 2, BlockTime: last.Time, Position: 2, ID: last.Entries[0].Receipt.ID}
	same(t, "the newest revision", []any{got(page, err), more}, []any{[]chain.Revision{deletion}, true})
	page, more, err = store.History(ctx, Key("x"), 2, 2)
	same(t, "the older revisions", []any{got(page, err)[0].Value, page[1].Value, more}, []any{2, 1, false})
}

// RunLarge checks the bound on one read. It is slow, because it must store that much.
func RunLarge(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	value := `"` + strings.Repeat("v", ledger.MaxValueBytes-2) + `"`
	var keys []ledger.Key
	var writes []ledger.Write
	for i := range state.MaxLoadBytes/ledger.MaxValueBytes + 1 {
		writes = append(writes, Set(fmt.Sprint(i), value))
		keys = append(keys, writes[i].Key)
	}
	l.Add(l.Settle(writes...))
	same(t, "a read at the limit", len(got(store.Versions(ctx, keys[1:]))), len(keys)-1)
	_, err := store.Versions(ctx, keys)
	wantError(t, err, contract.ErrReadTooLarge)
	_, err = store.Range(ctx, ledger.Range{Contract: Contract}, len(keys))
	wantError(t, err, contract.ErrReadTooLarge)
}

func newTermFences(t *testing.T, store chain.Store) {
	ctx, old := t.Context(), Open(t, store)
	block := old.Next(old.Settle(Set("x", "1")))
	_, err := store.Begin(ctx, "another")
	wantError(t, err, chain.ErrOtherLedger)
	writer := got(store.Begin(ctx, LedgerID))
	same(t, "the epochs", []int64{old.Epoch(), writer.Epoch()}, []int64{1, 2})

	wantError(t, old.Commit(ctx, block), chain.ErrFenced)
	wantError(t, old.SavePending(ctx, []chain.Pending{{Transaction: Signed("1", "do")}}), chain.ErrFenced)
	same(t, "the pending", len(got(store.Pending(ctx))), 0)
	same(t, "a refused block is the head", got(writer.IsHead(ctx, block.ID)), false)
	wantError(t, writer.Commit(ctx, block), nil)
	same(t, "a committed block is the head", got(writer.IsHead(ctx, block.ID)), true)
}

func wrongBlockIsRefused(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	first := l.SettleAs(Signed("1", "do"), Set("x", "1"))
	first.Idempotency = &chain.Idempotency{Scope: chain.DedupKey{1}}
	vouched := ledger.Vouch(Signed("2", "do").Claims)
	head := l.Add(first, l.SettleAs(vouched))
	// try commits a block in a term of its own, with a sound entry before the one that is wrong.
	try := func(tx *ledger.Transaction, write ledger.Write, spoil func(*chain.Block, *chain.Entry)) error {
		l := Open(t, store)
		block := l.Next(l.SettleAs(Signed("sound", "do"), Set("sound", "1")), l.SettleAs(tx, write))
		if spoil != nil {
			spoil(block, &block.Entries[1])
		}
		return l.Commit(ctx, block)
	}
	fresh, update, deletion := Signed("2", "do"), Set("x", "2"), Set("x", "null")
	otherParent := func(b *chain.Block, _ *chain.Entry) { b.Previous[0]++ }
	otherVersion := func(_ *chain.Block, e *chain.Entry) { e.Replaced[0].Position++ }
	noVersion := func(_ *chain.Block, e *chain.Entry) { e.Replaced[0] = state.Version{Position: -1} }
	sameKey := func(_ *chain.Block, e *chain.Entry) { e.Idempotency = first.Idempotency }

	wantError(t, try(fresh, update, otherParent), chain.ErrWrongParent)
	wantError(t, try(fresh, update, otherVersion), chain.ErrStaleVersion)
	wantError(t, try(fresh, deletion, otherVersion), chain.ErrStaleVersion)
	wantError(t, try(fresh, update, noVersion), chain.ErrStaleVersion)
	wantDuplicate := func(err error, what chain.Unique) {
		t.Helper()
		if duplicate, ok := errors.AsType[*chain.DuplicateError](err); !ok || duplicate.What != what {
			t.Errorf("got the error %v for a repeated %s", err, what)
		}
	}
	wantDuplicate(try(first.Transaction, update, nil), chain.UniqueID)
	wantDuplicate(try(vouched, update, nil), chain.UniqueID)
	wantDuplicate(try(Signed("1", "other"), update, nil), chain.UniqueNonce)
	wantDuplicate(try(Signed("sound", "other"), update, nil), chain.UniqueNonce)
	wantDuplicate(try(fresh, update, sameKey), chain.UniqueIdempotencyKey)

	same(t, "the head", got(store.Head(ctx)).ID, head.ID)
	same(t, "the keys", len(got(store.Range(ctx, ledger.Range{Contract: Contract}, 9))), 1)
	wantError(t, try(fresh, update, nil), nil)
}

func pendingUntilCommitted(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	older := chain.Pending{
		Transaction: Signed("1", "do"), Auth: ledger.AuthSignature, KeyID: "k", AcceptedAt: start,
		Idempotency: &chain.Idempotency{Scope: chain.DedupKey{1}, Request: ledger.Hash{2}},
	}
	newer := chain.Pending{Transaction: Signed("2", "do"), Auth: ledger.AuthAPIKey, AcceptedAt: start.Add(time.Second)}
	again := older
	again.AcceptedAt = start.Add(time.Hour)
	wantError(t, l.SavePending(ctx, []chain.Pending{newer, older}), nil)
	wantError(t, l.SavePending(ctx, []chain.Pending{again}), nil)
	stored := func() []chain.Pending {
		all := got(store.Pending(ctx))
		for i := range all {
			all[i].AcceptedAt = all[i].AcceptedAt.UTC()
		}
		return all
	}
	same(t, "the pending", stored(), []chain.Pending{older, newer})

	entry := l.SettleAs(older.Transaction)
	entry.WasPending = true
	l.Add(entry)
	same(t, "the pending after a block", stored(), []chain.Pending{newer})
}

func finality(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	add := func(validators string, wantIrreversible int64) {
		t.Helper()
		var writes []ledger.Write
		if validators != "" {
			writes = []ledger.Write{{Key: ledger.ValidatorsKey, Value: jsonx.Raw(validators)}}
		}
		l.Add(l.Settle(writes...))
		same(t, "irreversible in the store", got(store.Irreversible(ctx)), wantIrreversible)
		same(t, "irreversible in the chain", l.Tip().Irreversible, wantIrreversible)
	}
	add("", 1)
	add(`[{"name":"v1"}]`, 2)
	add("", 2)
	add(`[{"name":"v2"}]`, 2)
	same(t, "no checkpoint", got(store.NewestCosigned(ctx)), nil)
	newest := chain.Cosigned{BlockNum: 4, Checkpoint: "first"}
	for _, cosigned := range []chain.Cosigned{newest, {BlockNum: 4, Checkpoint: "second"}, {BlockNum: 3}} {
		wantError(t, l.Finalize(ctx, cosigned), nil)
	}
	same(t, "the newest checkpoint", got(store.NewestCosigned(ctx)), newest)
	add("", 4)
	add("null", 6)
	add(`[{"name":"v3"}]`, 7)
	add("", 7)
}
