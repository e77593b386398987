package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	// firstWait is how long a command is silent before it says what its transaction waits for.
	firstWait = 10 * time.Second
	pollWait  = 30 * time.Second
)

// sending says how to send a transaction.
type sending struct {
	sign bool
	// governed changes are signed if the ledger has validators.
	governed       bool
	idempotencyKey string
	irreversible   bool
	// patience, if set, is how long to wait before returning a transaction that is still pending.
	patience time.Duration
}

// send submits actions and waits for their outcome. A refusal is returned as a problem. Commands
// make their own actions, so that the user's key signs nothing that a server wrote.
func (s *Session) send(ctx context.Context, how sending, actions ...ledger.Action) (*ledger.Result, error) {
	if s.proposeFor != "" {
		return nil, s.propose(ctx, how, system.Propose{Account: s.proposeFor, Actions: actions})
	}
	return s.sendOwn(ctx, how, actions...)
}

// sendOwn is send, whatever --for says.
func (s *Session) sendOwn(ctx context.Context, how sending, actions ...ledger.Action) (*ledger.Result, error) {
	start := time.Now()
	how.sign = how.sign || s.Key == "" || s.account != ""
	if how.governed && !how.sign {
		info, err := s.Ledger.Info(ctx)
		if err != nil {
			return nil, err
		}
		how.sign = len(info.Validators) > 0
	}
	answer, err := s.submit(ctx, how, actions)
	if hasCode(err, "signature_required") && !how.sign && s.SigningKeyPath != "" {
		how.sign = true
		answer, err = s.submit(ctx, how, actions)
	}
	if err != nil {
		return nil, err
	}
	return s.await(ctx, how, start, &answer.Result)
}

func (s *Session) submit(ctx context.Context, how sending, actions []ledger.Action) (*client.Answer, error) {
	submission := client.Submission{Actions: actions, IdempotencyKey: how.idempotencyKey,
		Wait: min(cmp.Or(how.patience, firstWait), firstWait).String()}
	if how.sign {
		var err error
		submission.Signed, err = s.sign(ctx, actions)
		if err != nil {
			return nil, err
		}
	}
	return s.Ledger.Submit(ctx, submission)
}

func (s *Session) sign(ctx context.Context, actions []ledger.Action) (string, error) {
	key, err := s.Signer()
	if err != nil {
		return "", err
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return "", err
	}
	sender, err := s.whoami(ctx)
	if err != nil {
		return "", err
	}
	var account ledger.Account
	if _, err := s.Ledger.State(ctx, ledger.AccountKey(sender), &account); err != nil {
		return "", err
	}
	public, _ := ledger.PublicKeyBytes(key.Public()) // Signer has checked its kind
	isIt := func(held ledger.Credential) bool { return bytes.Equal(held.PublicKey, public) }
	if !slices.ContainsFunc(account.Keys, isIt) {
		return "", fmt.Errorf("%s is not a key of account %s; name its account with --as", s.SigningKeyPath, sender)
	}
	tx, err := ledger.SignWith(newClaims(cmp.Or(s.ledgerID, info.ID), sender, actions), key)
	if err != nil {
		return "", err
	}
	return tx.Body, nil
}

func signed(ledgerID, sender string, key ed25519.PrivateKey, actions ...ledger.Action) string {
	return ledger.Sign(newClaims(ledgerID, sender, actions), key).Body
}

func newClaims(ledgerID, sender string, actions []ledger.Action) ledger.Claims {
	expiry := time.Now().Add(ledger.DefaultLifetime).Unix()
	return ledger.Claims{
		Ledger: ledgerID, Sender: sender, Nonce: ledger.NewNonce(), Exp: float64(expiry), Actions: actions,
	}
}

func (s *Session) whoami(ctx context.Context) (string, error) {
	if s.account != "" {
		return s.account, nil
	}
	var identity auth.Identity
	err := s.Ledger.Do(ctx, http.MethodGet, "/v1/whoami", nil, &identity)
	return identity.Account, err
}

func (s *Session) await(
	ctx context.Context, how sending, start time.Time, result *ledger.Result,
) (*ledger.Result, error) {
	path := "/v1/transactions/" + result.ID.String() + "?until=durable"
	if how.irreversible {
		path = "/v1/transactions/" + result.ID.String() + "?until=irreversible"
	}
	for unconfirmed, told := how.irreversible, ""; unconfirmed ||
		result.Status == ledger.StatusPending; unconfirmed = false {
		wait := pollWait
		if how.patience > 0 {
			wait = max(0, min(wait, how.patience-time.Since(start)))
			if wait == 0 && !unconfirmed {
				return result, nil
			}
		}
		if result.Status == ledger.StatusPending && result.Reason != told {
			told = result.Reason
			note("transaction %s is pending (%s); it stays so if you stop waiting", result.ID, told)
		}
		result = &ledger.Result{}
		if err := s.Ledger.Do(ctx, http.MethodGet, path+"&wait="+wait.Round(time.Millisecond).String(), nil,
			result); err != nil {
			return nil, err
		}
	}
	return result, refusalOf(result)
}

// refusalOf gives a receipt without effects the problem that the API would have answered with.
func refusalOf(result *ledger.Result) error {
	if result.Error == nil {
		return nil
	}
	status := cmp.Or(result.Error.HTTPStatus, http.StatusUnprocessableEntity)
	if result.Status == ledger.StatusAborted {
		status = http.StatusFailedDependency
	}
	refusal := problem.New(status, result.Error.Code, "%s", result.Error.Message)
	refusal.ID, refusal.Receipt = result.ID.String(), result.AppendWorded(nil)
	return refusal
}

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*problem.Problem](err)
	return ok && refusal.Code == code
}
