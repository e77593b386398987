package bench

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

const (
	symbol = "BENCH"
	// openingBalance is more than any account can lose, so that no transfer is refused.
	openingBalance = 1_000_000_000
	accountPrefix  = "bench-"
)

// bank is one token's accounts, with the balances that they must have.
type bank struct {
	*stack
	contract string
	keys     []ed25519.PrivateKey
	apiKeys  []string // of the first accounts
	balances []int64
	random   *rand.Rand
	hasShop  bool
	// private is set for a bank of the private symbol. others are further banks on the same accounts.
	private bool
	others  []*bank
}

func (b *bank) symbol() string {
	if b.private {
		return "SEALED"
	}
	return symbol
}

func accountName(index int) string { return accountPrefix + strconv.Itoa(index) }

// open adds accounts until there are count, each with its opening balance.
func (b *bank) open(ctx context.Context, count int) error {
	if b.random == nil {
		b.random = rand.New(rand.NewPCG(1, 1))
		create := b.action("create", `{"symbol":%q,"decimals":0}`, symbol)
		if b.private {
			create = b.action("create", `{"symbol":%q,"decimals":0,"private":true}`, b.symbol())
		}
		if err := b.asAdmin(ctx, create); err != nil {
			return err
		}
	}
	for len(b.balances) < count {
		from, to := len(b.balances), min(count, len(b.balances)+maxRoundTransfers)
		if err := b.createAccounts(ctx, to); err != nil {
			return err
		}
		issues := inParallel(to-from, func(i int) string {
			return b.sign("admin", b.adminKey, b.action("issue", `{"to":%q,"amount":"%d","symbol":%q}`,
				accountName(from+i), openingBalance, b.symbol()))
		})
		if _, err := b.sendBatches(ctx, issues, batchSize, batchClients); err != nil {
			return err
		}
		for range issues {
			b.balances = append(b.balances, openingBalance)
		}
	}
	return nil
}

func (b *bank) createAccounts(ctx context.Context, count int) error {
	from := len(b.keys)
	if count <= from {
		return nil
	}
	b.keys = append(b.keys, inParallel(count-from, func(int) ed25519.PrivateKey {
		key, _ := keyfile.NewEd25519() // documented never to fail
		return key
	})...)
	var transactions []string
	for ; from < count; from += ledger.MaxActions {
		var actions []ledger.Action
		for i := from; i < min(count, from+ledger.MaxActions); i++ {
			account := system.CreateAccount{
				Name: accountName(i), Keys: []ledger.Credential{ledger.PublicKeyCredential(keyfile.Public(b.keys[i]))},
			}
			if i < singleClients {
				b.apiKeys = append(b.apiKeys, ledger.NewAPIKey(account.Name))
				account.Keys = append(account.Keys, ledger.APIKeyCredential(b.apiKeys[i]))
			}
			actions = append(actions, system.Accounts("create", account))
		}
		transactions = append(transactions, b.sign("admin", b.adminKey, actions...))
	}
	_, err := b.sendBatches(ctx, transactions, 1, batchClients)
	return err
}

func (b *bank) action(name, format string, args ...any) ledger.Action {
	return action(b.contract, name, format, args...)
}

func action(contract, name, format string, args ...any) ledger.Action {
	return ledger.Action{Contract: contract, Action: name, Args: fmt.Appendf(nil, format, args...)}
}

func (b *bank) asAdmin(ctx context.Context, actions ...ledger.Action) error {
	_, err := b.sendBatches(ctx, []string{b.sign("admin", b.adminKey, actions...)}, 1, 1)
	return err
}

// expect fails unless a key holds a number.
func (b *bank) expect(ctx context.Context, key ledger.Key, want int) error {
	var got int
	if _, err := b.admin.State(ctx, key, &got); err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%s is %d on the ledger, and %d by the transactions sent", key.Key, got, want)
	}
	return nil
}

func (b *bank) sign(sender string, key ed25519.PrivateKey, actions ...ledger.Action) string {
	expiry := float64(time.Now().Add(time.Hour).Unix())
	return ledger.Sign(ledger.Claims{
		Ledger: b.ledgerID, Sender: sender, Nonce: ledger.NewNonce(), Exp: expiry, Actions: actions,
	}, key).Body
}

// transfer books a payment to a random other account among the first few, and returns its action.
func (b *bank) transfer(from, among int) ledger.Action {
	to, amount := (from+1+b.random.IntN(among-1))%among, 1+b.random.Int64N(100)
	b.balances[from] -= amount
	b.balances[to] += amount
	return b.action("transfer", `{"to":%q,"amount":"%d","symbol":%q}`, accountName(to), amount, b.symbol())
}

// audit compares every balance on the ledger with the books.
func (b *bank) audit(ctx context.Context) error {
	for _, other := range b.others {
		if err := other.audit(ctx); err != nil {
			return err
		}
	}
	prefix, seen := "balance:"+b.symbol()+":"+accountPrefix, 0
	for cursor := new(""); cursor != nil; {
		page, err := b.admin.List(ctx, b.contract, prefix, *cursor, httpx.MaxPageSize)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			index, err := strconv.Atoi(strings.TrimPrefix(item.Key, prefix))
			if err != nil || index >= len(b.balances) {
				return fmt.Errorf("the ledger has a balance %s that nobody opened", item.Key)
			}
			if want := jsonx.MustMarshal(strconv.FormatInt(b.balances[index], 10)); string(item.Value) != string(want) {
				return fmt.Errorf("%s is %s on the ledger, and %s by the transfers sent", item.Key, item.Value, want)
			}
		}
		seen, cursor = seen+len(page.Items), page.Next
	}
	if seen != len(b.balances) {
		return fmt.Errorf("the ledger has %d balances of %d", seen, len(b.balances))
	}
	return nil
}

func inParallel[T any](count int, build func(index int) T) []T {
	built, workers := make([]T, count), runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < count; i += workers {
				built[i] = build(i)
			}
		})
	}
	group.Wait()
	return built
}
