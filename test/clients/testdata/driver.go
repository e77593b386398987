// Does what the suite asks with the Go client, from a module of its own.
package main

import (
	"bufio"
	"context"
	"crypto"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"driver/token"

	"github.com/indenture/indenture/client"
)

type request struct {
	Op, URL, PEM, Account, Ledger, Key, Cursor, ID string

	APIKey         string `json:"api_key"`
	TimeoutMS      int    `json:"timeout_ms"`
	IdempotencyKey string `json:"idempotency_key"`
	ExecutorKeys   any    `json:"executor_keys"`

	Actions               []client.Action
	Irreversible          bool
	Where                 [][]any
	Order, Select, Reveal []string
	Count                 int
	Proof                 json.RawMessage
	Validators            []client.Validator
}

var errInvalidProof = errors.New("invalid proof")

func verify(r request) (any, error) {
	trust := client.Trust{Ledger: r.Ledger, Validators: r.Validators}
	keys, _ := json.Marshal(r.ExecutorKeys)
	if err := json.Unmarshal(keys, &trust.Succession); err != nil {
		return nil, err
	}
	receipt, err := client.VerifyProof(r.Proof, trust)
	if err != nil {
		return nil, errors.Join(errInvalidProof, err)
	}
	return map[string]any{"id": receipt.ID, "args": receipt.Actions[0].Args}, nil
}

func run(ctx context.Context, r request) (any, error) {
	if r.Op == "verify" {
		return verify(r)
	}
	config := client.Config{
		URL: r.URL, APIKey: r.APIKey, Account: r.Account, Ledger: r.Ledger,
		Timeout: time.Duration(r.TimeoutMS) * time.Millisecond,
	}
	if block, _ := pem.Decode([]byte(r.PEM)); block != nil {
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		config.Key = key.(crypto.Signer)
	}
	session, err := client.Open(config)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	typed, items := token.NewToken(session), []any{}
	switch r.Op {
	case "send":
		receipt, err := session.Send(ctx, r.Actions,
			client.SendOptions{IdempotencyKey: r.IdempotencyKey, Irreversible: r.Irreversible})
		if err != nil {
			return nil, err
		}
		return receipt.ID, nil
	case "dry_run":
		receipt, err := session.DryRun(ctx, r.Actions...)
		if err != nil {
			return nil, err
		}
		return receipt.Status, nil
	case "state":
		var value any
		_, err := session.State(ctx, r.Actions[0].Contract, r.Key, &value)
		return value, err
	case "collection":
		selection := client.Selection{Order: r.Order, Select: r.Select, PageSize: 2}
		for _, c := range r.Where {
			values, isList := c[2].([]any)
			if !isList {
				values = c[2:]
			}
			selection.Where = append(selection.Where, client.Where(c[0].(string), c[1].(string), values...))
		}
		for item, err := range client.Collection[any](ctx, session, "token", "balances", selection) {
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	case "proof":
		document, err := session.Proof(ctx, r.ID, client.ProofOptions{Reveal: r.Reveal, Irreversible: r.Irreversible})
		return json.RawMessage(document), err
	case "events":
		feed := client.Feed{Cursor: r.Cursor, Filter: client.Filter{Args: map[string]string{"symbol": r.Key}}}
		for emitted, err := range typed.BalanceEvents(ctx, feed) {
			if err != nil {
				return nil, err
			}
			balance := emitted.Events[0].Balance
			items = append(items, map[string]any{"balance": balance, "cursor": emitted.Message.Cursor})
			if len(items) == r.Count {
				break
			}
		}
		return items, nil
	}
	_, createErr := typed.Create(ctx, token.CreateArgs{Symbol: r.Key, Decimals: 2})
	_, issueErr := typed.Issue(ctx, token.IssueArgs{Symbol: r.Key, To: "admin", Amount: "7.25"})
	balance, err := typed.Balance(ctx, token.BalanceArgs{Symbol: r.Key})
	mine := client.Selection{Where: []client.Condition{client.Where("symbol", "eq", r.Key)}}
	for record, recordErr := range typed.BalancesRecords(ctx, mine) {
		items, err = []any{balance, record.Value.String()}, errors.Join(err, recordErr)
	}
	return items, errors.Join(createErr, issueErr, err)
}

func describe(err error) map[string]any {
	answer := map[string]any{"error": "other", "message": err.Error()}
	if unknown, is := errors.AsType[*client.OutcomeUnknown](err); is {
		answer["error"], answer["idempotency_key"] = "OutcomeUnknown", unknown.IdempotencyKey
	}
	if errors.Is(err, errInvalidProof) {
		answer["error"] = "InvalidProof"
	}
	if refusal, is := errors.AsType[*client.Problem](err); is {
		answer["error"], answer["code"] = "Refused", refusal.Code
		if refusal.Receipt == nil {
			answer["error"] = "LedgerError"
		} else if refusal.Status == http.StatusFailedDependency {
			answer["error"] = "Aborted"
		}
	}
	return answer
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		var value any
		err := client.Decode(lines.Bytes(), &r)
		if err == nil {
			value, err = run(context.Background(), r)
		}
		answer := map[string]any{"ok": value}
		if err != nil {
			answer = describe(err)
		}
		encoded, _ := json.Marshal(answer)
		fmt.Printf("%s\n", encoded)
	}
}
