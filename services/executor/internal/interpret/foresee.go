package interpret

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// AudienceOf returns the audience that the ABI gives a call's args, without running it. It is empty if the call
// is public, or if its contract is unknown.
func (in *Interpreter) AudienceOf(
	ctx context.Context, view contract.Reader, rules ledger.Rules, sender string, action ledger.Action,
) (ledger.Audience, error) {
	get := func(ctx context.Context, key ledger.Key) (jsonx.Raw, error) { return first(view.Get(ctx, key)) }
	request := &Request{Transaction: &ledger.Transaction{}}
	callee, err := in.load(ctx, action.Contract, request, rules, get, get)
	if _, unknown := errors.AsType[*ledger.Error](err); unknown {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if private, err := callee.isPrivate(ctx, get, false, sender, &action); !private || err != nil {
		return "", err
	}
	return callee.markOf(action.Action).Audience(sender, action.Args), nil
}
