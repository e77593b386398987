package executor

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/ownerkeys"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/node"
)

const takeKeysAdvice = "with which whoever runs it could replace the validators; move them away with " +
	"`indenture take-keys FOLDER --keys-dir KEYS`, and keep that folder on another machine"

// heldOwnerKeys names the files that an executor with validators must not have.
func (s *Service) heldOwnerKeys() string {
	if s.config.KeepsOwnerKeys {
		return ""
	}
	return strings.Join(ownerkeys.Held(s.config.KeysDir), " and ")
}

// checkOwnerKeys refuses an executor that has both validators and the keys that overrule them.
func (s *Service) checkOwnerKeys(ctx context.Context) error {
	held := s.heldOwnerKeys()
	if held == "" {
		return nil
	}
	guarded, err := chain.Read(ctx, s.store.At(math.MaxInt64), ledger.ValidatorsKey, new([]ledger.Validator))
	if err != nil || !guarded {
		return err
	}
	return node.Fatalf("the ledger has validators, but the executor's folder %s holds %s, %s",
		s.config.KeysDir, held, takeKeysAdvice)
}

// screenValidators turns away a transaction after which checkOwnerKeys would end the executor.
func (s *Service) screenValidators(actions []ledger.Action) error {
	if !slices.ContainsFunc(actions, appointsValidator) {
		return nil
	}
	if held := s.heldOwnerKeys(); held != "" {
		return problem.New(http.StatusConflict, "executor_holds_owner_keys", "the executor holds %s, %s", held,
			takeKeysAdvice)
	}
	return nil
}

func appointsValidator(action ledger.Action) bool {
	if action.Contract != ledger.AccountsContract || action.Action != "create" && action.Action != "grant_role" {
		return false
	}
	var args struct {
		Role  string         `json:"role"`
		Roles []ledger.Grant `json:"roles"`
	}
	_ = jsonx.Unmarshal(action.Args, &args) // the contract refuses what does not decode
	return args.Role == ledger.RoleValidator ||
		slices.ContainsFunc(args.Roles, func(grant ledger.Grant) bool { return grant.Role == ledger.RoleValidator })
}
