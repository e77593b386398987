package rules

import (
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// Decision is what became of a fill.
type Decision string

// The decisions.
const (
	Copied   Decision = "copied"
	Partial  Decision = "partial"  // some was traded, and the reason says why not all
	Skipped  Decision = "skipped"  // the rules asked for no order
	Rejected Decision = "rejected" // an order was due, and the gate or the venue refused it
	Booked   Decision = "booked"   // a position shrank without an order of the follow's
)

// Kind is what a fill did to the leader's position. It is also the reason of a fill that was copied.
type Kind string

// The kinds.
const (
	KindEntry Kind = "entry"
	KindExit  Kind = "exit"
	KindFlip  Kind = "flip"

	// The other kinds have no fill.
	KindFlatten   Kind = "flatten" // the owner asked
	KindStopLoss  Kind = "stop_loss"
	KindReconcile Kind = "reconcile" // the follow held more than its target
	KindNet       Kind = "net"       // what was left of entries after the exits that were netted with them
	KindJoin      Kind = "join"      // a position that the leader had before
	KindExternal  Kind = "external"  // see Booked
)

// ownersOwn reports whether an exit is the owner's wish and not the leader's.
func (k Kind) ownersOwn() bool { return k == KindFlatten || k == KindStopLoss }

// OfFill reports whether a record is that of a fill of the leader's.
func (k Kind) OfFill() bool { return k == KindEntry || k == KindExit || k == KindFlip }

// The reasons why a fill was not copied in full, or a position shrank. docs/guides/copier.md explains each.
const (
	ReasonBelowMinimum      = "below_minimum"
	ReasonCausedByCopy      = "caused_by_copy"
	ReasonClosedElsewhere   = "closed_elsewhere"
	ReasonDailyLossStop     = "daily_loss_stop"
	ReasonDelisted          = "delisted"
	ReasonKeysRevoked       = "keys_revoked"
	ReasonLeaderRatioCap    = "leader_ratio_cap"
	ReasonLeverageCap       = "leverage_cap"
	ReasonLiquidated        = "liquidated"
	ReasonMarketExcluded    = "market_excluded"
	ReasonMarketHeld        = "market_held"
	ReasonNetted            = "netted"
	ReasonNoEquity          = "no_equity"
	ReasonNotHeld           = "not_held"
	ReasonNotJoined         = "not_joined"
	ReasonNotPlaced         = "not_placed"
	ReasonOrderAllowance    = "order_allowance"
	ReasonOrderCap          = "order_cap"
	ReasonOrderCopied       = "order_copied"
	ReasonOutsideWindow     = "outside_window"
	ReasonOwnOrder          = "own_order"
	ReasonOwnPosition       = "own_position"
	ReasonPartialFill       = "partial_fill"
	ReasonPositionCap       = "position_cap"
	ReasonReduceOnly        = "reduce_only"
	ReasonSlippageExceeded  = "slippage_exceeded"
	ReasonTooOld            = "too_old"
	ReasonUnsupportedMarket = "unsupported_market"
	ReasonUnusableFill      = "unusable_fill"
	ReasonVenueRefused      = "venue_refused"
	ReasonVenueUnavailable  = "venue_unavailable"
)

// Record is one line of a follow's journal: one fill of the leader and all that was done about it,
// or a change of position that has no fill.
type Record struct {
	Num      int64     `json:"num"`
	Time     time.Time `json:"time"`
	Mode     Mode      `json:"mode"`
	Market   string    `json:"market"`
	Side     Side      `json:"side"`
	Kind     Kind      `json:"kind"`
	Decision Decision  `json:"decision"`
	Reason   string    `json:"reason"`
	Detail   string    `json:"detail"`

	Hash         string          `json:"hash"`
	TID          *uint64         `json:"tid"`
	LeaderTime   time.Time       `json:"leader_time"`
	LeaderSize   decimal.Decimal `json:"leader_size"`
	LeaderPrice  decimal.Decimal `json:"leader_price"`
	LeaderFee    decimal.Decimal `json:"leader_fee"`
	LeaderProfit decimal.Decimal `json:"leader_profit"`

	Size   decimal.Decimal `json:"size"`
	Price  decimal.Decimal `json:"price"`
	Fee    decimal.Decimal `json:"fee"`
	Profit decimal.Decimal `json:"profit"`
	// SlippageBps is positive where the follower's price was the worse.
	SlippageBps decimal.Decimal `json:"slippage_bps"`
	LagMillis   int64           `json:"lag_ms"`
	// Position and Drift are the follow's afterwards.
	Position decimal.Decimal `json:"position"`
	Drift    decimal.Decimal `json:"drift"`
	// Orders are the client ids of the orders that reached the venue.
	Orders []string `json:"orders"`
}

// Shortfall says why less was traded than the leader's fill called for.
type Shortfall struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	Detail   string   `json:"detail"`
}

func skip(reason, format string, args ...any) *Shortfall {
	return &Shortfall{Skipped, reason, fmt.Sprintf(format, args...)}
}

func reject(reason, format string, args ...any) *Shortfall {
	return &Shortfall{Rejected, reason, fmt.Sprintf(format, args...)}
}

// Totals sum up a journal.
type Totals struct {
	Copied   int64 `json:"copied"`
	Partial  int64 `json:"partial"`
	Skipped  int64 `json:"skipped"`
	Rejected int64 `json:"rejected"`

	Volume       decimal.Decimal `json:"volume"`
	Fees         decimal.Decimal `json:"fees"`
	Funding      decimal.Decimal `json:"funding"` // paid, less received
	Profit       decimal.Decimal `json:"profit"`  // realised, before fees
	LeaderVolume decimal.Decimal `json:"leader_volume"`
	LeaderFees   decimal.Decimal `json:"leader_fees"`
	LeaderProfit decimal.Decimal `json:"leader_profit"`
	// Slippage is what the follower paid beyond the leader's prices.
	Slippage decimal.Decimal `json:"slippage"`
	// LagMillis is the sum over the copied and partial records.
	LagMillis int64 `json:"total_lag_ms"`
}

// MeanLagMillis returns the mean over the records that traded.
func (t *Totals) MeanLagMillis() int64 { return t.LagMillis / max(1, t.Copied+t.Partial) }

// append numbers a record, and adds it to the journal.
func (s *stepper) append(position *Position, record Record) {
	s.Progress.Records++
	record.Num, record.Time, record.Mode = s.Progress.Records, s.Now.UTC(), s.Mode
	record.Position, record.Drift = position.Size, position.Drift
	s.Records, s.Changed = append(s.Records, record), true
}

// record adds a task that has ended to the journal and the totals.
func (s *stepper) record(position *Position, task *Task) {
	fill := &task.Fill
	record := Record{
		Market: fill.Market, Side: fill.Side, Kind: task.Kind, Decision: Copied, Reason: string(task.Kind),
		Hash: fill.Hash, TID: fill.TID, LeaderTime: fill.Time.UTC(),
		LeaderSize: fill.Size, LeaderPrice: fill.Price, LeaderFee: fill.Fee, LeaderProfit: fill.Profit,
		Size: task.Size, Fee: task.Fee, Profit: task.Profit, LagMillis: max(0, s.Now.Sub(fill.Time).Milliseconds()),
		Orders: task.Orders,
	}
	if short := task.Shortfall; short != nil {
		record.Decision, record.Reason, record.Detail = short.Decision, short.Reason, short.Detail
	}
	totals := &s.Totals
	if !task.Size.IsZero() {
		if task.Shortfall != nil {
			record.Decision = Partial
		}
		record.Price = priceOf(task.Value, task.Size)
		if ideal := task.Value.Sub(fill.Side.Signed(task.Slippage)); ideal.Sign() > 0 {
			record.SlippageBps = task.Slippage.Div(ideal.Mul(basisPoint)).Truncate(2)
		}
		totals.Slippage, totals.LagMillis = totals.Slippage.Add(task.Slippage), totals.LagMillis+record.LagMillis
	}
	switch record.Decision {
	case Copied:
		totals.Copied++
	case Partial:
		totals.Partial++
	case Skipped:
		totals.Skipped++
	default:
		totals.Rejected++
	}
	// A market that cannot be traded may count in another currency.
	if record.Reason != ReasonUnsupportedMarket || task.Kind == KindFlip && !task.Size.IsZero() {
		totals.LeaderVolume = totals.LeaderVolume.Add(fill.Size.Mul(fill.Price))
		totals.LeaderFees, totals.LeaderProfit = totals.LeaderFees.Add(fill.Fee), totals.LeaderProfit.Add(fill.Profit)
	}
	s.append(position, record)
}

// RefusedExit reports whether the fill called for an exit that the gate or the venue cut short.
func (r *Record) RefusedExit() bool {
	return (r.Decision == Rejected || r.Decision == Partial) && !r.Drift.IsZero() && closing(r.Position) == r.Side
}
