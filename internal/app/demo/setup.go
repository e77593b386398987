package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// cast holds a client for each of the demo's accounts.
type cast map[string]*client.Client

// setUp does only the steps that are still to do, so it can be cut off anywhere.
func setUp(ctx context.Context, admin *client.Client, keysPath string) (cast, error) {
	clients, err := enrol(ctx, admin, keysPath)
	if err != nil {
		return nil, fmt.Errorf("accounts: %w", err)
	}
	if err := mint(ctx, admin); err != nil {
		return nil, fmt.Errorf("tokens and markets: %w", err)
	}
	for _, trader := range []string{maker, leader} {
		if err := depositAll(ctx, clients[trader]); err != nil {
			return nil, fmt.Errorf("deposits of %s: %w", trader, err)
		}
	}
	if err := follow(ctx, admin); err != nil {
		return nil, fmt.Errorf("following %s: %w", leader, err)
	}
	return clients, nil
}

func enrol(ctx context.Context, admin *client.Client, keysPath string) (cast, error) {
	keys := map[string]string{}
	saved, err := os.ReadFile(keysPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_ = jsonx.Unmarshal(saved, &keys) // a key that is lost is made anew
	clients := cast{}
	for _, name := range append([]string{maker, leader}, shoppers...) {
		if _, err := admin.Authenticate(ctx, keys[name]); problem.StatusOf(err) == http.StatusUnauthorized {
			keys[name], err = newKey(ctx, admin, name)
			if err != nil {
				return nil, err
			}
			if err := os.WriteFile(keysPath, jsonx.MustMarshal(keys), 0o600); err != nil {
				return nil, err
			}
		} else if err != nil {
			return nil, err
		}
		clients[name] = admin.As(keys[name])
	}
	return clients, nil
}

func newKey(ctx context.Context, admin *client.Client, name string) (string, error) {
	var answer struct {
		APIKey string `json:"api_key"`
	}
	err := admin.Do(ctx, http.MethodPost, "/v1/accounts?wait=60s", args{"name": name}, &answer)
	if problem.StatusOf(err) == http.StatusConflict {
		err = admin.Do(ctx, http.MethodPost, "/v1/accounts/"+name+"/keys?wait=60s", args{}, &answer)
	}
	return answer.APIKey, err
}

// mint makes the tokens, the markets and all balances in one transaction.
func mint(ctx context.Context, admin *client.Client) error {
	if done, err := admin.State(ctx, ledger.Key{Contract: "token", Key: "token:" + cash}, new(jsonx.Raw)); done ||
		err != nil {
		return err
	}
	issue := func(to, amount, symbol string) ledger.Action {
		return action("token", "issue", args{"to": to, "amount": amount, "symbol": symbol})
	}
	actions := []ledger.Action{
		action("token", "create", args{"symbol": cash, "decimals": 4}),
		issue(maker, "1000000000", cash), issue(leader, "100000", cash),
		issue("exchange", "25000", cash), // the admin's own deposit
	}
	for _, shopper := range append([]string{"admin"}, shoppers...) {
		actions = append(actions, issue(shopper, "1000", cash))
	}
	for _, m := range markets {
		actions = append(actions,
			action("token", "create", args{"symbol": m.base, "decimals": 2}), issue(maker, "1000000", m.base),
			action("exchange", "create_market",
				args{"base": m.base, "quote": cash, "lot": "0.01", "tick": "0.01", "min_value": "10"}))
	}
	return send(ctx, admin, actions...)
}

func depositAll(ctx context.Context, trader *client.Client) error {
	symbols := []string{cash}
	for _, m := range markets {
		symbols = append(symbols, m.base)
	}
	var actions []ledger.Action
	for _, symbol := range symbols {
		var balance string
		if err := trader.Query(ctx, "token", "balance", args{"symbol": symbol}, &balance); err != nil {
			return err
		}
		if number(balance) > 0 {
			actions = append(actions, action("token", "transfer",
				args{"to": "exchange", "amount": balance, "symbol": symbol}))
		}
	}
	return send(ctx, trader, actions...)
}

// follow makes the admin the follower, since a follow is visible only to its owner and the sign-in
// link is the admin's. One that the user has paused or stopped is left so.
func follow(ctx context.Context, admin *client.Client) error {
	type following struct {
		Leader string `json:"leader"`
	}
	var follows httpx.Page[following]
	if err := admin.Do(ctx, http.MethodGet, "/v1/follows?limit=1000", nil, &follows); err != nil ||
		slices.Contains(follows.Items, following{leader}) {
		return err
	}
	if err := send(ctx, admin, action("exchange", "grant", args{"agent": "copier"})); err != nil {
		return err
	}
	return admin.Do(ctx, http.MethodPost, "/v1/follows",
		args{"leader": leader, "quote": cash, "tolerance_bps": "25", "exit_tolerance_bps": "200"}, nil)
}
