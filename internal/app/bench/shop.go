package bench

import (
	"context"
	"fmt"
	"os"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	indenture "github.com/indenture/indenture/sdk/go"
)

// ShopName names the benchmark's own contract. Its image is this program.
const ShopName = "shop"

// shopABI has no hints, like most contracts that nobody has tuned.
const shopABI = `{"abi":1,"actions":{"order":{"args":{"type":"object"}},"refund":{"args":{"type":"object"}}},
"notifications":[{"contract":"token","action":"issue"}]}`

type shopArgs struct {
	Amount string `json:"amount"`
}

// Shop is the code of that contract.
var Shop = indenture.Contract{Actions: indenture.Handlers{
	// order numbers its records from one counter, and links each to its buyer's last.
	"order": indenture.Typed(func(c *indenture.Call, args shopArgs) error {
		var count, previous int
		c.Get("orders", &count)
		c.Get("latest:"+c.Sender, &previous)
		count++
		c.Put("orders", count)
		c.Put("latest:"+c.Sender, count)
		c.Put(fmt.Sprintf("order:%012d", count),
			map[string]any{"buyer": c.Sender, "amount": args.Amount, "previous": previous})
		c.Return(count)
		return nil
	}),
	// refund keeps a record, and pays from the contract's one balance.
	"refund": indenture.Typed(func(c *indenture.Call, args shopArgs) error {
		c.Put("refund:"+c.Sender, args.Amount)
		c.Inline("token", "transfer", map[string]string{"to": c.Sender, "amount": args.Amount, "symbol": symbol})
		return nil
	}),
}, Notifications: indenture.Handlers{"token/issue": func(*indenture.Call) error { return nil }}}

// openShop deploys the contract once, and funds it.
func (b *bank) openShop(ctx context.Context) error {
	if b.hasShop {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	engine, err := docker.New()
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	built, err := image.FromBinary(ctx, engine, image.Binary{
		Contract: "bench-" + ShopName, Path: program, Args: []string{"bundled", "run", ShopName}, ABI: []byte(shopABI),
	})
	if err != nil {
		return err
	}
	b.hasShop = true
	create := system.Contracts("create", system.CreateContract{Name: ShopName, Definition: built.Definition()})
	if err := b.asAdmin(ctx, create); err != nil {
		return err
	}
	return b.asAdmin(ctx, b.action("issue", `{"to":%q,"amount":"%d","symbol":%q}`, ShopName, openingBalance, symbol))
}

func sequence(ctx context.Context, b *bank) (*workload, error) {
	orders := 0
	w := b.batched(func() (int, []ledger.Action) {
		orders++
		return b.random.IntN(len(b.balances)),
			[]ledger.Action{action(ShopName, "order", `{"amount":"%d"}`, 1+b.random.IntN(100))}
	}, batchClients).slow()
	w.check = func(ctx context.Context) error {
		return b.expect(ctx, ledger.Key{Contract: ShopName, Key: "orders"}, orders)
	}
	return w, b.openShop(ctx)
}

// inline needs no check of its own, since the audit compares the balances.
func inline(ctx context.Context, b *bank) (*workload, error) {
	return b.batched(func() (int, []ledger.Action) {
		sender, amount := b.random.IntN(len(b.balances)), 1+b.random.Int64N(100)
		b.balances[sender] += amount
		return sender, []ledger.Action{action(ShopName, "refund", `{"amount":"%d"}`, amount)}
	}, batchClients).slow(), b.openShop(ctx)
}
