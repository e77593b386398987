package onledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// maxAnswerAmounts keeps one answer of the query holdings within what a result may weigh.
	maxAnswerAmounts = 3000
	// maxHistoryPages bounds the fills that are searched for the price of a sale.
	maxHistoryPages = 10
)

type wireHoldings struct {
	Equity decimal.Decimal               `json:"equity"`
	Funds  decimal.Decimal               `json:"funds"`
	Tokens map[string][2]decimal.Decimal `json:"tokens"`
	Bid    decimal.Decimal               `json:"bid"`
	Ask    decimal.Decimal               `json:"ask"`
}

func baseOf(market string) string {
	base, _, _ := strings.Cut(market, "/")
	return base
}

// Accounts implements venue.Venue.
func (v *Venue) Accounts(ctx context.Context, query venue.AccountQuery) ([]rules.Account, error) {
	symbols := make([]string, len(query.Markets))
	for i, market := range query.Markets {
		symbols[i] = baseOf(market)
	}
	var accounts []rules.Account
	for names := range slices.Chunk(query.Names, maxAnswerAmounts/(2+min(len(symbols), exchange.MaxSymbols))) {
		var answers []wireHoldings
		args := map[string]any{"accounts": names, "quote": query.Quote, "symbols": symbols, "market": query.Trading}
		if err := v.client.Query(ctx, contract, "holdings", args, &answers); err != nil {
			return nil, fmt.Errorf("the exchange's query holdings: %w", err)
		}
		if len(answers) != len(names) {
			return nil, errors.New("the exchange answered for another number of accounts")
		}
		for i := range answers {
			accounts = append(accounts, answers[i].account(&query))
		}
	}
	return accounts, nil
}

func (w *wireHoldings) account(query *venue.AccountQuery) rules.Account {
	holdings := map[string]rules.Holding{}
	for _, market := range query.Markets {
		balance := w.Tokens[baseOf(market)]
		holding := rules.Holding{Size: balance[0], Locked: balance[1]}
		if market == query.Trading {
			holding.Bid, holding.Ask, holding.Funds = w.Bid, w.Ask, &w.Funds
		}
		holdings[market] = holding
	}
	return rules.Account{Equity: w.Equity, Holdings: holdings}
}

// Fills implements venue.Historian.
func (v *Venue) Fills(ctx context.Context, account, market string, from time.Time, _ venue.Priority) (
	[]rules.Fill, error,
) {
	var fills []rules.Fill
	cursor := new(exchange.FillsFrom(account, from))
	for pages := 0; cursor != nil && pages < maxHistoryPages; pages++ {
		page, err := v.client.List(ctx, contract, exchange.FillPrefix(account), *cursor, pageSize)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			stored, err := decodeFill(&item)
			if err != nil {
				return nil, err
			}
			if stored.Market == market {
				fills = append(fills, stored.fill(v.agent))
			}
		}
		cursor = page.Next
	}
	return fills, nil
}

// CheckKey implements venue.KeyChecker. What stands for a key here is the follower's grant.
func (v *Venue) CheckKey(ctx context.Context, account, _ string) (string, error) {
	var follower exchange.Account
	if _, err := v.client.State(ctx, key(exchange.AccountKey(account)), &follower); err != nil {
		return "", err
	}
	if slices.Contains(follower.Agents, v.agent) {
		return "", nil
	}
	return fmt.Sprintf("%s has not granted %s the right to trade", account, v.agent), nil
}
