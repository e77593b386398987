package audit

import (
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// refusalsFixture is described in test/release/testdata/README.md.
const refusalsFixture = "../../../test/release/testdata/1/refusals"

const release1Codes = `
	DataIsInconsistent DataIsLocked DataIsNotExist DataIsNotLocked DataKeyIsNull DataValueIsNull already_committed
	already_rolled_back constructor_only contract_disabled expired genesis_only global_id_reused group_full
	invalid_abi invalid_args invalid_effect invalid_event invalid_image invalid_key invalid_name invalid_policy
	invalid_until invalid_value item_erased key_exists key_revoked last_admin last_owner ledger_key_required
	limit_exceeded lock_expired lock_forced lock_is_prepared missing_role name_taken no_validators not_admin
	not_key_owner not_lock_holder not_member not_owner not_prepared not_scheduled not_today policy_unmeetable
	recovery_key_required reserved_name retries_exhausted role_not_held signature_required sold_out too_many_admins
	too_many_keys too_many_listeners too_many_validators unknown_account unknown_action unknown_contract
	unknown_data_entry unknown_group unknown_item unknown_key unknown_member unknown_owner unknown_role
	unsupported_protocol validator_key_in_use validator_needed validator_needs_key validators_disagree
	value_too_large version_mismatch`

func TestEveryRefusalOfRelease1StillVerifies(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	export := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(refusalsFixture + ".tar.gz")))))
	if _, err := Import(ctx, Importing{DatabaseURL: url}, export); err != nil {
		t.Fatal(err)
	}
	saved := Expected{Checkpoints: []string{string(must(os.ReadFile(refusalsFixture + ".checkpoint")))}}
	if _, err := Verify(ctx, Verification{DatabaseURL: url, Expected: saved, containers: mimic{}}); err != nil {
		t.Fatal(err)
	}

	db := must(pgstore.Open(ctx, url))
	defer db.Close()
	var entries []ledger.Entry
	for num := must(db.Head(ctx)).Num; num > 0; num-- {
		entries = append(must(db.Blocks(ctx, num, 1))[0].Entries, entries...)
	}
	codes := map[string]bool{}
	for _, entry := range entries {
		if refusal := must(ledger.DecodeReceipt(entry.Receipt)).Error; refusal != nil {
			codes[refusal.Code] = true
		}
	}
	if got := slices.Sorted(maps.Keys(codes)); !slices.Equal(got, strings.Fields(release1Codes)) {
		t.Errorf("the ledger holds the codes %v", got)
	}
	wantWordsOfRelease1(t, db, entries)
}

// wantWordsOfRelease1 runs each refused transaction again. Until the rules are raised, validators of release 1
// check what this release signs, and take other words for a forgery.
func wantWordsOfRelease1(t *testing.T, db *pgstore.Store, entries []ledger.Entry) {
	ctx := t.Context()
	interpreter := must(builtin.Interpreter(must(db.LedgerID(ctx))))
	compared := 0
	for position, stored := range entries {
		then := must(ledger.DecodeReceipt(stored.Receipt))
		if then.Status != ledger.StatusFailed {
			continue
		}
		request := interpret.RequestOf(must(ledger.ParseTransaction(stored.Body)), then)
		attempt := interpreter.Attempt(db.At(int64(position)), ledger.FirstRules, request, then.Time)
		if err := attempt.Finish(ctx, mimic{}); err != nil {
			t.Fatal(err)
		}
		if now := attempt.Receipt.Error; now.Message != then.Error.Message || now.HTTPStatus != then.Error.HTTPStatus {
			t.Errorf("release 1 said %+v, and this one says %+v", *then.Error, *now)
		}
		compared++
	}
	if compared == 0 {
		t.Error("no refusal was compared")
	}
}
