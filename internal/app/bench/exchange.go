package bench

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	maxTraders = 1000
	goods      = "GOODS"
	deposit    = openingBalance / 10
)

// exchange sends limit orders to one market. Their prices overlap, so most trade and the rest stay in the book.
func exchange(ctx context.Context, b *bank) (*workload, error) {
	traders := min(maxTraders, len(b.balances))
	if err := b.openMarket(ctx, traders); err != nil {
		return nil, err
	}
	return b.batched(func() (int, []ledger.Action) {
		side := []string{"buy", "sell"}[b.random.IntN(2)]
		return b.random.IntN(traders), []ledger.Action{action("exchange", "place",
			`{"market":"%s/%s","side":%q,"price":"%d","size":"1"}`, goods, symbol, side, 99+b.random.IntN(3))}
	}, batchClients).slow(), nil
}

// openMarket has each trader deposit both tokens.
func (b *bank) openMarket(ctx context.Context, traders int) error {
	if err := b.asAdmin(ctx, b.action("create", `{"symbol":%q,"decimals":0}`, goods),
		action("exchange", "create_market", `{"base":%q,"quote":%q,"lot":"1","tick":"1"}`, goods, symbol),
	); err != nil {
		return err
	}
	const movement = `{"to":%q,"amount":"%d","symbol":%q}`
	var issues, deposits []string
	for i := range traders {
		b.balances[i] -= deposit
		issue := b.action("issue", movement, accountName(i), deposit, goods)
		issues = append(issues, b.sign("admin", b.adminKey, issue))
		deposits = append(deposits, b.sign(accountName(i), b.keys[i],
			b.action("transfer", movement, "exchange", deposit, goods),
			b.action("transfer", movement, "exchange", deposit, symbol)))
	}
	if _, err := b.sendBatches(ctx, issues, batchSize, 1); err != nil {
		return err
	}
	_, err := b.sendBatches(ctx, deposits, batchSize, 1)
	return err
}
