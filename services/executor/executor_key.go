package executor

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/executorkeys"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// checkSigningKey refuses an executor that could not sign the next block. So a standby that was not given a new
// key ends when that takes over, and not when it is needed.
func (s *Service) checkSigningKey(ctx context.Context) error {
	var succession ledger.ExecutorKeys
	stored, err := s.store.Versions(ctx, []ledger.Key{ledger.ExecutorKeysKey})
	if err == nil && stored[0].Value != nil {
		err = jsonx.Unmarshal(stored[0].Value, &succession)
	}
	if err == nil {
		_, err = s.keys.newest(succession)
	}
	return err
}

// screenNewKey turns away a transaction that hands the ledger to a key which this executor lacks.
func (s *Service) screenNewKey(ledgerChain *chain.Chain, actions []ledger.Action) error {
	for _, action := range actions {
		var args system.ReplaceExecutorKey
		if action.Contract != ledger.AccountsContract || action.Action != "replace_executor_key" ||
			jsonx.Unmarshal(action.Args, &args) != nil {
			continue
		}
		after := make(ledger.ExecutorKeys, max(1, len(ledgerChain.Tip().ExecutorKeys))+1)
		after[len(after)-1].PublicKey = args.PublicKey
		if _, err := executorkeys.Newest(s.keys.dir, after); err != nil {
			return problem.New(http.StatusConflict, "executor_lacks_key", "the executor does not have that key as %s, "+
				"or cannot read it; `indenture executor-key prepare` makes it in the executor's folder",
				executorkeys.Path("", len(after)))
		}
	}
	return nil
}
