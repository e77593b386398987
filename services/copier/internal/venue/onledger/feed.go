package onledger

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledgerclient"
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
	client       *ledgerclient.Client
	leader       string
	irreversible int64
}

// Watch implements venue.Venue.
func (v *Venue) Watch(leader string) venue.Feed { return &feed{client: v.client, leader: leader} }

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
}

// Poll takes a fill for final once its block is irreversible.
func (f *feed) Poll(ctx context.Context, query venue.PollQuery) (reply venue.Reply, err error) {
	for cursor := new(exchange.FillsFrom(f.leader, query.From)); cursor != nil; {
		if reply.More = len(reply.Fills) >= maxReplyFills; reply.More {
			break
		}
		page, err := f.client.List(ctx, contract, exchange.FillPrefix(f.leader), *cursor, pageSize)
		if err != nil {
			return reply, err
		}
		for _, item := range page.Items {
			if final, err := f.isFinal(ctx, item.BlockNum); !final {
				return reply, err
			}
			var s storedFill
			if err := jsonx.Unmarshal(item.Value, &s); err != nil {
				return reply, fmt.Errorf("%s: %w", item.Key, err)
			}
			reply.Fills = append(reply.Fills, rules.Fill{
				Hash: s.Transaction, Part: strconv.FormatInt(s.Num, 10), TID: &s.Trade, Time: s.Time.Truncate(time.Microsecond),
				Market: s.Market, Side: s.Side, Price: s.Price, Size: s.Size, Profit: s.Profit, Start: s.Position, Equity: s.Equity,
			})
		}
		cursor = page.Next
	}
	return reply, nil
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
	return v.client.Follow(ctx, ledgerclient.Stream{From: info.Head.Num + 1, Prefix: contract}, func(update ledger.Update) error {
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
