package interpret_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestADryRunGainsNothingByChangingRights(t *testing.T) {
	c := withPlayers(t, player{})
	c.Add(c.Run(admitted(t, c,
		act("vault/hide", `{"do":{"writes":{"k1":"bob","k2":"own"},"audiences":{"k1":["bob"]}}}`))))
	read := act("vault/show",
		`{"get":[{"contract":"vault","key":"k1"},{"contract":"vault","key":"k2"}],"scan":"vault"}`)
	const all, own = `"bob own k1=bob k2=own"`, `" own k2=own"`
	for _, test := range []struct {
		first ledger.Action
		want  string
	}{
		{act("sys.accounts/grant_role", `{"account":"admin","role":"auditor"}`), own},
		{act("sys.contracts/update", `{"name":"vault","image":"other","image_hash":"sha256:`+
			strings.Repeat("1", 64)+`"}`), own},
		{act("safe/show", `{"do":{"inline":[{"contract":"sys.groups","action":"add_member",`+
			`"args":{"group":"deal","account":"carol"}}]}}`), own},
		{act("sys.groups/create", `{"name":"new"}`), all},
		{act("plain/show", `{}`), all},
	} {
		call := c.Begin(admitted(t, c, test.first, read))
		err := call.FinishDryRun(t.Context(), c.Containers, func() (ledger.Viewer, error) { return as("admin"), nil })
		if got := string(call.Receipt.Result); err != nil || got != test.want {
			t.Errorf("after %s it reads %s (%v, %v)", test.first.Action, got, err, call.Receipt.Error)
		}
	}
}

// bloated is storage in which the values of vault are as large as can be.
type bloated struct{ contract.Reader }

func (b bloated) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	if len(keys) > 256 && keys[0].Contract == "vault" {
		return nil, contract.ErrReadTooLarge
	}
	return b.Reader.Get(ctx, keys...)
}

func (b bloated) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	items, err := b.Reader.Range(ctx, keys, limit)
	if len(items) > 256 {
		return nil, contract.ErrReadTooLarge
	}
	return items, err
}

// gauge reads all keys of vault at once, and then their range.
type gauge []ledger.Key

func (g gauge) Run(ctx context.Context, _ *ledger.Contract, run contract.Run) error {
	values, failed := run.Session.Reader().Get(ctx, g...)
	items, err := run.Session.Reader().Range(ctx, ledger.PrefixRange("vault", "k"), ledger.MaxRangeItems)
	if err := errors.Join(failed, err); err != nil {
		return err
	}
	outcome := &contract.Outcome{}
	outcome.Result = fmt.Appendf(nil, `"%s|%s|%d"`, values[0], values[1], len(items))
	run.Session.Finish(outcome)
	return nil
}

func TestHiddenValuesDoNotBringAReadToStoragesLimit(t *testing.T) {
	c := withPlayers(t, player{})
	keys, writes := gauge{{Contract: "vault", Key: "kz"}}, map[string]int{"kz": 7}
	for i := range 400 {
		keys, writes[fmt.Sprint("k", i)] = append(keys, ledger.Key{Contract: "vault", Key: fmt.Sprint("k", i)}), 1
	}
	c.Add(c.Run(admitted(t, c,
		act("vault/hide", fmt.Sprintf(`{"do":{"writes":%s,"audiences":{"kz":"public"}}}`, jsonx.MustMarshal(writes))))))
	request := admitted(t, c, act("plain/show", `{}`))
	attempt := c.Interpreter.Attempt(bloated{c.Snapshot()}, ledger.NewestRules, request, c.Now)
	if err := attempt.Finish(t.Context(), keys); err != nil || string(attempt.Receipt.Result) != `"7|null|1"` {
		t.Errorf("it reads %s (%v)", attempt.Receipt.Result, err)
	}
}

func TestAnAbsentKeyMakesACallPublicOnlyWhileNothingCanBeSealed(t *testing.T) {
	c := withPlayers(t, player{})
	c.Commit(c.Signed("admin", act("vault/show", `{"do":{"writes":{"known:b":1},"audiences":{"known:b":[]}}}`)))
	withKey := c.Snapshot()
	c.Commit(c.Signed("admin", act("vault/show", `{"do":{"deletes":["known:b"]}}`)))
	c.Appoint(checktest.Validators...)
	guard := system.UpdateContract{Name: "vault", Definition: system.Definition{Policy: ledger.PolicyMajority}}
	c.Commit(c.Signed("admin", system.Contracts("update", guard)), checktest.Validators...)
	if admitted(t, c, act("vault/maybe", `{"name":"b"}`)).Private {
		t.Error("a call that could only be aborted is private")
	}
	request := requestOf(c, act("vault/maybe", `{"name":"b"}`))
	view := withVaultOf{c.Snapshot(), withKey}
	if err := c.Interpreter.Admit(t.Context(), view, ledger.NewestRules, request); err != nil || !request.Private {
		t.Errorf("a key that was absent still counts as public (%v)", err)
	}
}

type withVaultOf struct {
	contract.Reader
	other contract.Reader
}

func (v withVaultOf) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	if keys[0].Contract == "vault" {
		return v.other.Get(ctx, keys...)
	}
	return v.Reader.Get(ctx, keys...)
}
