package onledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/contracts/exchange"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	answerWait = "5s"
	// transactionLifetime keeps repeats from piling up while the exchange is down.
	transactionLifetime = time.Minute
)

type wireOrder struct {
	Account     string          `json:"account"`
	Market      string          `json:"market"`
	Side        rules.Side      `json:"side"`
	Price       decimal.Decimal `json:"price"`
	Size        decimal.Decimal `json:"size"`
	TimeInForce string          `json:"time_in_force"`
	KeepResting bool            `json:"keep_resting"`
	ClientID    string          `json:"client_id"`
	Deadline    time.Time       `json:"deadline"`
}

type wireOutcome struct {
	Status  string          `json:"status"`
	Filled  decimal.Decimal `json:"filled"`
	Value   decimal.Decimal `json:"value"`
	Code    string          `json:"code"`
	Message string          `json:"message"`
}

// Prepare implements venue.Venue. The client id is all that an order needs.
func (v *Venue) Prepare(context.Context, *rules.Order, string) error { return nil }

// Resolve implements venue.Venue. The exchange answers a client id that it knows with the first
// outcome, so asking and placing are one atomic step.
func (v *Venue) Resolve(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.Send(ctx, orders)
}

// Send implements venue.Venue. Batches go one after another, since all want the same book.
func (v *Venue) Send(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	info, err := v.client.Info(ctx)
	if err != nil {
		return nil, err
	}
	outcomes := venue.Outcomes{}
	for len(orders) > 0 {
		size := min(len(orders), exchange.MaxBatchOrders)
		answers, err := v.place(ctx, info.ID, orders[:size])
		if err != nil {
			return outcomes, err
		}
		var deferred []rules.Order
		for i, answer := range answers {
			switch id := orders[i].ClientID; {
			case answer.Status == exchange.StatusDeferred:
				deferred = append(deferred, orders[i])
			case answer.Code == exchange.CodeExpired:
				outcomes[id] = rules.Outcome{Lapsed: true}
			case answer.Status == exchange.StatusRefused:
				outcomes[id] = rules.Outcome{Refusal: answer.Code + ": " + answer.Message,
					KeyInvalid: answer.Code == "not_agent"}
			default:
				outcomes[id] = rules.Outcome{Size: answer.Filled, Value: answer.Value}
			}
		}
		if len(deferred) == size {
			return outcomes, errors.New("the exchange deferred a whole batch")
		}
		orders = slices.Concat(deferred, orders[size:])
	}
	return outcomes, nil
}

func (v *Venue) place(ctx context.Context, ledgerID string, orders []rules.Order) ([]wireOutcome, error) {
	wire := make([]wireOrder, len(orders))
	for i, o := range orders {
		wire[i] = wireOrder{
			Account: o.Account, Market: o.Market, Side: o.Side, Price: o.Limit, Size: o.Size, ClientID: o.ClientID,
			TimeInForce: exchange.ImmediateOrCancel, KeepResting: true, Deadline: o.Deadline.UTC(),
		}
	}
	transaction := ledger.Sign(ledger.Claims{
		Ledger: ledgerID, Sender: v.agent, Nonce: ledger.NewNonce(),
		Exp: float64(v.now().Add(transactionLifetime).Unix()),
		Actions: []ledger.Action{
			{Contract: contract, Action: "place_many", Args: jsonx.MustMarshal(map[string]any{"orders": wire})},
		},
	}, v.key)
	answer, err := v.client.As("").Submit(ctx, client.Submission{Signed: transaction.Body, Wait: answerWait})
	if err != nil {
		return nil, err
	}
	if answer.Status != ledger.StatusExecuted {
		return nil, fmt.Errorf("transaction %s is %s: %s", transaction.ID, answer.Status, answer.Reason)
	}
	var outcomes []wireOutcome
	if err := jsonx.Unmarshal(answer.Result.Result, &outcomes); err != nil {
		return nil, err
	}
	if len(outcomes) != len(orders) {
		return nil, errors.New("the exchange answered for another number of orders")
	}
	return outcomes, nil
}
