package storetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// SettleSealed is SettleAs for a private transaction whose writes are all for alice.
func (l *Ledger) SettleSealed(tx *ledger.Transaction, writes ...ledger.Write) chain.Entry {
	tx.Blind()
	return l.SettleWith(tx, func(receipt *ledger.Receipt) {
		for _, write := range writes {
			write.Audience = "alice"
			receipt.Writes = append(receipt.Writes, write)
		}
		receipt.Rules, receipt.Seed = ledger.NewestRules, tx.ID
		receipt.Seal(tx, true)
	})
}

// SettlePurge erases all parts of the transactions at some positions of a block.
func (l *Ledger) SettlePurge(block *chain.Block, positions ...int64) chain.Entry {
	var args ledger.PurgeArgs
	for _, position := range positions {
		receipt := block.Entries[position-block.First].Receipt
		purge := ledger.Purge{ID: receipt.ID, BlockNum: block.Num, Position: position}
		for number := range receipt.Parts {
			purge.Parts = append(purge.Parts, number)
		}
		args.Transactions = append(args.Transactions, purge)
	}
	return l.SettleWith(Signed(ledger.NewNonce(), "purge"), func(receipt *ledger.Receipt) {
		receipt.Rules, receipt.Sender = ledger.NewestRules, ledger.SystemAccount
		receipt.Actions = []ledger.Trace{
			{Receiver: ledger.ErasureContract, Action: ledger.PurgeAction, Args: jsonx.MustMarshal(args)},
		}
	})
}

func sealedPartsAreKeptAndErased(t *testing.T, store chain.Store) {
	ctx, l := t.Context(), Open(t, store)
	secret := Signed("1", "do")
	entries := []chain.Entry{l.Settle(Set("open", "1")), l.SettleSealed(secret, Set("x", `"canary"`))}
	for i := range 80 { // several rows of parts, and one large one
		size := 100 + 200_000*(i/79)
		entries = append(entries, l.Settle(), l.SettleSealed(Signed(ledger.NewNonce(), "do"),
			Set(fmt.Sprint("y", i), `"`+strings.Repeat("y", size)+`"`)))
	}
	first := l.Add(entries...)
	second := l.Add(l.SettleSealed(Signed("2", "do"), Set("x", "null")))
	same(t, "the blocks", got(store.Blocks(ctx, 1, 9)), []*ledger.Block{first.Published(), second.Published()})
	found := got(store.Transaction(ctx, secret.ID))
	same(t, "the body", []string{found.Body, found.Parts.Body()}, []string{"", secret.Body})
	same(t, "a past value", string(got(store.At(2).Get(ctx, Key("x")))[0]), `~alice "canary"`)
	same(t, "a range", string(got(store.Range(ctx, ledger.PrefixRange(Contract, "y"), 1))[0].Value[:9]), `~alice "y`)

	l.Add(l.SettlePurge(first, 1, 3))
	for _, blocks := range [][]*ledger.Block{got(store.Blocks(ctx, 1, 9)), got(l.Blocks(ctx, 1))} {
		if strings.Contains(string(jsonx.MustMarshal(blocks)), "canary") {
			t.Error("a block still holds the erased value")
		}
		for i, entry := range blocks[0].Entries {
			_, _, err := entry.Open()
			if err != nil || entry.Parts.Whole() != (i > 3 && i%2 == 1) {
				t.Errorf("position %d after the erasure: %v, whole %t", i, err, entry.Parts.Whole())
			}
		}
	}
	history, _, err := store.History(ctx, Key("x"), 1000, 9)
	if err != nil || len(history) != 2 || history[0].Erased || history[0].Audience != "alice" ||
		!history[1].Erased || history[1].Value != nil {
		t.Errorf("the history is %+v: %v", history, err)
	}
	same(t, "an erased past value", string(got(store.At(2).Get(ctx, Key("x")))[0]), `~alice `)

	used := got(store.FindByDedupKeys(ctx, []chain.DedupKey{secret.NonceKey()}, nil))
	same(t, "the erased transaction's nonce", used[secret.NonceKey()].ID, secret.ID)
	err = l.Commit(ctx, l.Next(l.SettleAs(Signed("1", "again"))))
	if _, refused := errors.AsType[*chain.DuplicateError](err); !refused {
		t.Errorf("its nonce was used again: %v", err)
	}
}
