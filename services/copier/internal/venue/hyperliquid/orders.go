package hyperliquid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	concurrentOrders = 8
	// expiryMargin covers a server whose clock is behind the one that was asked.
	expiryMargin = 2 * time.Second
)

// Request is a signed action. The members of Action and WireOrder are in the order that is signed.
type Request struct {
	Action       Action    `json:"action"`
	Nonce        int64     `json:"nonce"`
	Signature    Signature `json:"signature"`
	ExpiresAfter int64     `json:"expiresAfter"`
}

// Action places orders.
type Action struct {
	Type     string      `json:"type"`
	Orders   []WireOrder `json:"orders"`
	Grouping string      `json:"grouping"`
}

// WireOrder is a limit order.
type WireOrder struct {
	Asset      int    `json:"a"`
	Buy        bool   `json:"b"`
	Price      string `json:"p"`
	Size       string `json:"s"`
	ReduceOnly bool   `json:"r"`
	Type       struct {
		Limit struct {
			TimeInForce string `json:"tif"`
		} `json:"limit"`
	} `json:"t"`
	ClientID string `json:"c,omitempty"`
}

// Prepare implements venue.Venue. A repeated client id does not stop a second order here, and a
// repeated nonce does. So an order is signed once, and only those bytes are ever sent.
func (v *Venue) Prepare(ctx context.Context, order *rules.Order, agentKey string) error {
	key, err := parseKey(agentKey)
	if err != nil {
		return venue.Refuse("not_an_agent_key", "%v", err)
	}
	assets, err := v.assets(ctx, order.Market, venue.Exit)
	if err != nil {
		return err
	}
	asset, listed := assets[order.Market]
	if !listed {
		return venue.Refuse("unsupported_market", "%s is not among the venue's perpetuals", order.Market)
	}
	request := Request{Nonce: v.nextNonce(), ExpiresAfter: order.Deadline.UnixMilli()}
	wire := WireOrder{Asset: asset.id, Buy: order.Side == rules.Buy, Price: order.Limit.String(),
		Size:       order.Size.String(),
		ReduceOnly: order.Exit, ClientID: order.ClientID}
	wire.Type.Limit.TimeInForce = "Ioc"
	request.Action = Action{Type: "order", Orders: []WireOrder{wire}, Grouping: "na"}
	hash, err := ActionHash(request.Action, request.Nonce, nil, request.ExpiresAfter)
	if err != nil {
		return err
	}
	request.Signature = sign(key, Digest(hash, v.options.Testnet))
	order.Signed = jsonx.MustMarshal(request)
	return nil
}

func (v *Venue) nextNonce() int64 {
	v.nonceMutex.Lock()
	defer v.nonceMutex.Unlock()
	v.lastNonce = max(v.lastNonce+1, v.options.Now().UnixMilli())
	return v.lastNonce
}

// Send implements venue.Venue.
func (v *Venue) Send(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.each(orders, func(order *rules.Order) (rules.Outcome, error) { return v.send(ctx, order, true) })
}

// Resolve implements venue.Venue.
func (v *Venue) Resolve(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.each(orders, func(order *rules.Order) (rules.Outcome, error) { return v.resolve(ctx, order) })
}

func (v *Venue) each(orders []rules.Order, do func(*rules.Order) (rules.Outcome, error)) (venue.Outcomes, error) {
	var group errgroup.Group
	var mutex sync.Mutex
	outcomes := venue.Outcomes{}
	group.SetLimit(concurrentOrders)
	for i := range orders {
		group.Go(func() error {
			outcome, err := do(&orders[i])
			if err == nil {
				now := v.options.Now()
				v.profiles.update(orders[i].Account, func(p *profile) { p.settle(&orders[i], &outcome, now) })
				mutex.Lock()
				defer mutex.Unlock()
				outcomes[orders[i].ClientID] = outcome
			}
			return err
		})
	}
	err := group.Wait()
	return outcomes, err
}

func (v *Venue) send(ctx context.Context, order *rules.Order, first bool) (rules.Outcome, error) {
	v.budget.charge(actionWeight)
	v.profiles.update(order.Account, func(p *profile) { p.allowance.left-- })
	reply, err := v.post(ctx, "/exchange", order.Signed)
	if err != nil {
		return rules.Outcome{}, err
	}
	outcome, err := readOutcome(reply, order, first)
	// The reply has no fee, and the fills that do would cost twenty times the order's weight.
	outcome.Fee = outcome.Value.Mul(v.catalog.feeRate(order.Market))
	return outcome, err
}

// readOutcome fails unless the reply is the final word on the order.
func readOutcome(reply []byte, order *rules.Order, first bool) (rules.Outcome, error) {
	var envelope struct {
		Status   string    `json:"status"`
		Response jsonx.Raw `json:"response"`
	}
	var refusal string
	var accepted struct {
		Data struct {
			Statuses [1]struct {
				Error  string `json:"error"`
				Filled struct {
					Size  decimal.Decimal `json:"totalSz"`
					Price decimal.Decimal `json:"avgPx"`
				} `json:"filled"`
			} `json:"statuses"`
		} `json:"data"`
	}
	switch {
	case jsonx.Unmarshal(reply, &envelope) != nil:
	case envelope.Status == "err" && jsonx.Unmarshal(envelope.Response, &refusal) == nil:
		// A refusal of bytes that were sent before says nothing of the first time. One for the nonce or
		// the expiry is left to lapse, so that the order is made afresh.
		if lower := strings.ToLower(refusal); first && !strings.Contains(lower, "nonce") &&
			!strings.Contains(lower, "expire") {
			return rules.Outcome{Refusal: fmt.Sprintf("%.300s", cmp.Or(refusal, "no reason given")),
				KeyInvalid: strings.Contains(lower, "api wallet") && strings.Contains(lower, "does not exist")}, nil
		}
	case envelope.Status == "ok" && jsonx.Unmarshal(envelope.Response, &accepted) == nil:
		switch status := accepted.Data.Statuses[0]; {
		case strings.Contains(status.Error, "could not immediately match"):
			return rules.Outcome{}, nil
		case status.Error != "":
			return rules.Outcome{Refusal: fmt.Sprintf("%.300s", status.Error)}, nil
		case status.Filled.Size.Sign() > 0 && status.Filled.Price.Sign() > 0 && !order.Size.Less(status.Filled.Size):
			return rules.Outcome{Size: status.Filled.Size, Value: status.Filled.Size.Mul(status.Filled.Price)}, nil
		}
	}
	return rules.Outcome{}, fmt.Errorf("the venue's reply leaves the order open: %.200q", reply)
}

type statusReply struct {
	Status string `json:"status"`
	Order  struct {
		Status string `json:"status"`
		Order  struct {
			OID       uint64          `json:"oid"`
			Left      decimal.Decimal `json:"sz"`
			Size      decimal.Decimal `json:"origSz"`
			Timestamp int64           `json:"timestamp"`
		} `json:"order"`
	} `json:"order"`
}

func (r *statusReply) ended() bool { return r.Status == "order" && r.Order.Status != "open" }

func (r *statusReply) rejected() bool {
	return strings.HasSuffix(r.Order.Status, "Rejected") || r.Order.Status == "rejected"
}

func (v *Venue) status(ctx context.Context, order *rules.Order, priority venue.Priority) (*statusReply, error) {
	var reply statusReply
	request := query{"type": "orderStatus", "user": order.Account, "oid": order.ClientID}
	return &reply, v.info(ctx, request, lightWeight, priority, &reply)
}

func (v *Venue) resolve(ctx context.Context, order *rules.Order) (rules.Outcome, error) {
	// The clock is read first: only an order that is unknown after its expiry stays unknown.
	clock, err := v.state(ctx, order.Account, "", venue.Exit)
	if err != nil {
		return rules.Outcome{}, err
	}
	switch reply, err := v.status(ctx, order, venue.Exit); {
	case err != nil:
		return rules.Outcome{}, err
	case reply.ended():
		return v.outcomeOf(ctx, order, reply)
	case reply.Status != "unknownOid":
		return rules.Outcome{}, errors.New("the venue has yet to say how the order ended")
	case clock.Time > order.Deadline.Add(expiryMargin).UnixMilli():
		return rules.Outcome{Lapsed: true}, nil
	default:
		return v.send(ctx, order, false)
	}
}

// outcomeOf adds up an order's fills, since its status has no price.
func (v *Venue) outcomeOf(
	ctx context.Context, order *rules.Order, reply *statusReply,
) (outcome rules.Outcome, err error) {
	if reply.rejected() {
		if status := reply.Order.Status; status != "iocCancelRejected" {
			outcome.Refusal = fmt.Sprintf("%.100s", status)
		}
		return outcome, nil
	}
	fills, err := v.fillsOf(ctx, order, reply, venue.Exit)
	for _, fill := range fills {
		outcome.Size, outcome.Fee = outcome.Size.Add(fill.Size), outcome.Fee.Add(fill.Fee)
		outcome.Value = outcome.Value.Add(fill.Size.Mul(fill.Price))
	}
	return outcome, err
}

// fillsOf returns all fills of an order that has ended, or fails.
func (v *Venue) fillsOf(
	ctx context.Context, order *rules.Order, reply *statusReply, priority venue.Priority,
) (fills []*WireFill, err error) {
	status, placed := reply.Order.Status, &reply.Order.Order
	filled, pages := placed.Size.Sub(placed.Left), v.pager(order.Account, priority)
	var found decimal.Decimal
	complete := func() bool {
		fills, found = nil, decimal.Decimal{}
		for _, row := range pages.rows {
			if row.OID == placed.OID && row.Size.Sign() > 0 && row.Price.Sign() > 0 {
				fills, found = append(fills, row), found.Add(row.Size)
			}
		}
		return !found.Less(filled) && (status != "filled" || !found.IsZero())
	}
	if err := pages.read(ctx, placed.Timestamp, complete); err != nil {
		return nil, err
	}
	if !complete() || order.Size.Less(found) {
		return nil, fmt.Errorf("the order is %.40s, and its fills come to %s of %s", status, found, filled)
	}
	return fills, nil
}
