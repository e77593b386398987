package onledger

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// maxReplyFills is above the fills that one transaction, and so one instant, can hold.
const maxReplyFills = 5 * pageSize

// maxAnnounced bounds the accounts that wait for their block to be irreversible. Any more are
// found by their next poll.
const maxAnnounced = 100_000

// feed reads the contract's keys and not its query, so that an idle leader keeps no container awake.
type feed struct {
	client        *client.Client
	leader, agent string
	irreversible  int64
}

// Watch implements venue.Venue.
func (v *Venue) Watch(leader string) venue.Feed {
	return &feed{client: v.client, leader: leader, agent: v.agent}
}

type storedFill struct {
	Num         int64           `json:"num"`
	Trade       uint64          `json:"trade"`
	Transaction string          `json:"transaction"`
	Time        time.Time       `json:"time"`
	Market      string          `json:"market"`
	Side        rules.Side      `json:"side"`
	Price       decimal.Decimal `json:"price"`
	Size        decimal.Decimal `json:"size"`
	Position    decimal.Decimal `json:"position"`
	Equity      decimal.Decimal `json:"equity"`
	Profit      decimal.Decimal `json:"profit"`
	OrderID     int64           `json:"order_id"`
	ClientID    string          `json:"client_id"`
	TakerAgent  string          `json:"taker_agent"`
}

func decodeFill(item *client.Item) (*storedFill, error) {
	var stored storedFill
	if err := jsonx.Unmarshal(item.Value, &stored); err != nil {
		return nil, fmt.Errorf("%s: %w", item.Key, err)
	}
	return &stored, nil
}

func (s *storedFill) fill(agent string) rules.Fill {
	return rules.Fill{
		Hash: s.Transaction, Part: strconv.FormatInt(s.Num, 10), TID: &s.Trade, Time: s.Time.Truncate(time.Microsecond),
		Market: s.Market, Side: s.Side, Price: s.Price, Size: s.Size, Profit: s.Profit, Start: s.Position,
		Equity: s.Equity, Order: strconv.FormatInt(s.OrderID, 10),
		Caused: s.TakerAgent == agent, Copy: rules.IsCopy(s.ClientID),
	}
}

type storedAccount struct {
	Fills    int64 `json:"fills"`
	Balances map[string]struct {
		Position   decimal.Decimal `json:"position"`
		Cost       decimal.Decimal `json:"cost"`
		CostSymbol string          `json:"cost_symbol"`
	} `json:"balances"`
}

func (a *storedAccount) holdings(markets []string) map[string]rules.Holding {
	holdings := map[string]rules.Holding{}
	for _, market := range markets {
		holdings[market] = rules.Holding{Size: a.Balances[baseOf(market)].Position}
	}
	for base, balance := range a.Balances {
		if balance.CostSymbol != "" && !balance.Position.IsZero() {
			holdings[base+"/"+balance.CostSymbol] = rules.Holding{Size: balance.Position,
				Entry: balance.Cost.Div(balance.Position)}
		}
	}
	return holdings
}

// Poll takes a fill for final once its block is irreversible. The account is read first, so it is that
// of the last fill unless a fill with a higher number is found.
func (f *feed) Poll(ctx context.Context, query venue.PollQuery) (reply venue.Reply, err error) {
	f.irreversible = 0 // a restore since the last poll may have given those numbers to other blocks
	account, settled, err := f.account(ctx)
	if err != nil {
		return reply, err
	}
	for cursor := new(exchange.FillsFrom(f.leader, query.From)); cursor != nil; {
		reply.More = len(reply.Fills) >= maxReplyFills
		if reply.More {
			return reply, nil
		}
		page, err := f.client.List(ctx, contract, exchange.FillPrefix(f.leader), *cursor, pageSize)
		if err != nil {
			return reply, err
		}
		for _, item := range page.Items {
			if final, err := f.isFinal(ctx, item.BlockNum); !final {
				return reply, err
			}
			stored, err := decodeFill(&item)
			if err != nil {
				return reply, err
			}
			reply.Fills, settled = append(reply.Fills, stored.fill(f.agent)), settled && stored.Num <= account.Fills
		}
		cursor = page.Next
	}
	if settled {
		reply.Holdings = account.holdings(query.Markets)
	}
	return reply, nil
}

// account reads the leader's record through a list, which also says in which block it was written.
func (f *feed) account(ctx context.Context) (account storedAccount, final bool, err error) {
	name := exchange.AccountKey(f.leader)
	page, err := f.client.List(ctx, contract, name, "", 1)
	if err != nil || len(page.Items) == 0 || page.Items[0].Key != name {
		return account, err == nil, err
	}
	if err := jsonx.Unmarshal(page.Items[0].Value, &account); err != nil {
		return account, false, fmt.Errorf("%s: %w", name, err)
	}
	final, err = f.isFinal(ctx, page.Items[0].BlockNum)
	return account, final, err
}

func (f *feed) isFinal(ctx context.Context, block int64) (bool, error) {
	if block > f.irreversible {
		info, err := f.client.Info(ctx)
		if err != nil {
			return false, err
		}
		f.irreversible = info.Irreversible
	}
	return block <= f.irreversible, nil
}

// Announce implements venue.Announcer.
func (v *Venue) Announce(ctx context.Context, traded func(account string)) error {
	info, err := v.client.Info(ctx)
	if err != nil {
		return err
	}
	waiting := map[string]int64{}
	return v.client.Follow(ctx, client.Stream{From: info.Head.Num + 1, Prefix: contract, Sparse: true},
		func(update ledger.Update) error {
			if block := update.Block; block != nil {
				for _, entry := range block.Entries {
					var receipt struct {
						Writes []ledger.Key `json:"writes"`
					}
					if err := jsonx.Unmarshal(entry.Receipt, &receipt); err != nil {
						return err
					}
					for _, write := range receipt.Writes {
						if account, isFill := filledAccount(write); isFill && len(waiting) < maxAnnounced {
							waiting[account] = block.Num
						}
					}
				}
			}
			maps.DeleteFunc(waiting, func(account string, block int64) bool {
				if block <= update.Irreversible {
					traded(account)
				}
				return block <= update.Irreversible
			})
			return nil
		})
}

func filledAccount(write ledger.Key) (string, bool) {
	_, rest, _ := strings.Cut(write.Key, ":")
	account, _, _ := strings.Cut(rest, ":")
	return account, write.Contract == contract && strings.HasPrefix(write.Key, exchange.FillPrefix(account))
}
