package interpret

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Request is a transaction with all that stays the same between its attempts.
type Request struct {
	*ledger.Transaction
	Auth ledger.Auth
	// KeyID names the sender's key. Whoever makes the request checks the signature or the API key;
	// an attempt checks that the account still holds that key.
	KeyID string
	// Account, if set, is the sender's record in which KeyID was found good. It spares parsing
	// the record, and checking the signature, again.
	Account jsonx.Raw
	Seed    ledger.Hash
	// Unchecked skips the check of the key, for a run whose result is not stored.
	Unchecked bool

	// Private is set by Admit if any of the actions is. If it fails, the args of all of them are sealed.
	Private bool
	// Guarded is set by Admit if an action's contract has a policy that asks for votes.
	Guarded bool

	admitted []admitted
	// proposal spares decoding that of a Fabric client again.
	proposal *fabric.Proposal
}

// RequestOf returns the request that gave a receipt, for running it again.
func RequestOf(tx *ledger.Transaction, receipt *ledger.Receipt) *Request {
	return &Request{
		Transaction: tx, Auth: receipt.Auth, KeyID: receipt.KeyID, Seed: receipt.Seed,
		Private: receipt.PublicBody(tx) == "",
	}
}

// Admit refuses, with a *ledger.Error, a request that is sure to fail on view. Attempts make the
// same checks; this one spares the ledger a receipt, and learns the ABIs' hints.
func (in *Interpreter) Admit(ctx context.Context, view contract.Reader, rules ledger.Rules, request *Request) error {
	get := func(ctx context.Context, key ledger.Key) (jsonx.Raw, error) { return first(view.Get(ctx, key)) }
	request.Private = request.Private || request.Fabric != nil && request.Fabric.Seal != nil
	err := in.admit(ctx, get, rules, request)
	// Any action may be private where admit has not seen all of them, or one carries others.
	if !request.Private && (err != nil || slices.ContainsFunc(request.Actions, isBuiltin)) {
		var failed error
		request.Private, failed = judge{in, request, rules, get, get, nil}.anyPrivate(ctx, request.Sender,
			request.Actions, 0)
		request.Private, err = request.Private || callsNewlyPrivate(request.Actions), cmp.Or(err, failed)
	}
	// Admission guesses on the safe side, but older rules can seal nothing.
	request.Private = request.Private && rules.Has(ledger.SealedParts)
	return err
}

// callsNewlyPrivate reports whether actions call a contract to which an earlier one gives an ABI with a mark.
func callsNewlyPrivate(actions []ledger.Action) bool {
	var marked []string
	for _, action := range actions {
		if slices.Contains(marked, action.Contract) {
			return true
		}
		var defined system.CreateContract
		if action.Contract == ledger.ContractsContract && len(actions) > 1 &&
			jsonx.Unmarshal(action.Args, &defined) == nil && bytes.Contains(defined.ABI, []byte(`"private":`)) {
			marked = append(marked, defined.Name)
		}
	}
	return false
}

func isBuiltin(action ledger.Action) bool { return ledger.IsSystemName(action.Contract) }

func (in *Interpreter) admit(ctx context.Context, get getter, rules ledger.Rules, request *Request) error {
	for i := range request.Actions {
		action := &request.Actions[i]
		found, err := in.load(ctx, action.Contract, request, rules, get, get)
		if err != nil {
			return err
		}
		found = found.running(action.Action)
		declared, err := found.action(action, rules, false)
		if err != nil {
			return err
		}
		if err := request.checkSigned(found); err != nil {
			return err
		}
		passed, err := admit(declared, request.Sender, action)
		if err != nil {
			return err
		}
		if err := (judge{in, request, rules, get, get, nil}).inspectCarried(ctx, found, action, 0); err != nil {
			return err
		}
		if !request.Private && found.maySeal() {
			request.Private, err = found.isPrivate(ctx, get, true, request.Sender, action)
			if err != nil {
				return err
			}
		}
		// Checkers admit nothing, and so guess nothing. A contract may say that it used all it was sent, and a key
		// that only a checker sent could then make an honest receipt look dated too early. Under the first rules
		// even the receipt may show what was sent.
		if rules.Has(ledger.ReadsWithoutPrefetch) {
			passed.likely = found.habits.likelyKeys(request.Sender, action)
		}
		request.admitted, request.Guarded = append(request.admitted, passed), request.Guarded ||
			found.Policy != ledger.PolicyAny
		if action.Contract == ledger.ContractsContract {
			break // the contracts that later actions call may be about to change
		}
	}
	return nil
}

// Hints returns the keys that an admitted request is likely to read only, and to write.
func (r *Request) Hints() (reads, writes []ledger.Key) {
	for i, passed := range r.admitted {
		reads = slices.Grow(reads, len(passed.reads)+len(passed.likely))
		writes = slices.Grow(writes, len(passed.writes)+len(passed.likely))
		for _, key := range passed.reads {
			reads = append(reads, ledger.Key{Contract: r.Actions[i].Contract, Key: key})
		}
		for _, key := range passed.writes {
			writes = append(writes, ledger.Key{Contract: r.Actions[i].Contract, Key: key})
		}
		for _, key := range passed.likely {
			if key.writes {
				writes = append(writes, key.Key)
			} else {
				reads = append(reads, key.Key)
			}
		}
	}
	return reads, writes
}

// IsQuery reports whether an admitted request begins with a read-only action.
func (r *Request) IsQuery() bool { return r.admitted[0].declared.Query }

// CallsChaincode reports whether an admitted request begins with a function of chaincode. Only running one shows
// whether it is read-only.
func (r *Request) CallsChaincode() bool { return r.admitted[0].input != nil }

func (r *Request) checkSigned(callee *loaded) error {
	if callee.SignedOnly && r.Auth == ledger.AuthAPIKey && !r.Unchecked {
		return ledger.Refuse("signature_required", callee.Name)
	}
	return nil
}

func first(values []jsonx.Raw, err error) (jsonx.Raw, error) {
	if err != nil {
		return nil, err
	}
	return values[0], nil
}
