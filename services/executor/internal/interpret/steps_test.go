package interpret_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func updating(args system.UpdateContract) ledger.Action {
	args.Name, args.AllowBreaking = "shelf", true
	return system.Contracts("update", args)
}

func indexing(indexes string) ledger.Action {
	return updating(system.UpdateContract{Definition: system.Definition{ABI: shelfABI(indexes)}})
}

func (s *shelf) progress() (progress system.Progress) {
	if _, err := chain.Read(s.t.Context(), s.Snapshot(), system.ProgressKey("shelf"), &progress); err != nil {
		s.t.Fatal(err)
	}
	return progress
}

func (s *shelf) step() {
	s.t.Helper()
	s.Add(s.Due(ledger.ContractsContract, "shelf"))
}

func (s *shelf) finish() system.Task {
	s.t.Helper()
	for len(s.progress().Tasks) > 0 {
		s.step()
	}
	finished := s.progress().Finished
	return finished[len(finished)-1]
}

func (s *shelf) wantWait(code string, actions ...ledger.Action) {
	s.t.Helper()
	err := s.Begin(requestOf(s.Chain, actions...)).Finish(s.t.Context(), s.Containers)
	if waits, ok := errors.AsType[*interpret.Waits](err); !ok || waits.Cause.Code != code ||
		waits.Cause.Contract != "shelf" {
		s.t.Errorf("%s ended with %v, and should wait with %s", actions[0].Args, err, code)
	}
}

func TestANewIndexIsFilledWhileWritesGoOnAndFindsWait(t *testing.T) {
	s := newShelf(t, shelfABI(""))
	s.stock(4000)
	s.must(do(putting("i:0007", `{"group":"g","n":"seven"}`)))
	s.must(indexing(byGroup))
	s.step()
	s.wantWait(ledger.CodeIndexNotReady, do(finding(abi.Selection{})))
	// One of each pair is behind the cursor, and the other ahead of it.
	s.must(do(putting("i:0001", `{"group":"g","n":-2}`, "i:3001", `{"group":"g","n":-1}`, "i:0002", "null",
		"i:3002", "null")))
	task := s.finish()
	if task.Steps < 2 || task.Records != 3999 || task.Misfits != 1 || *task.FirstMisfit != (system.Misfit{
		Key: "i:0007", Field: "n",
	}) {
		t.Errorf("the task ended as %+v", task)
	}
	got := s.found(abi.Selection{})
	if len(got) != 3998 || !slices.Equal(got[:3], []string{"i:0001", "i:3001", "i:3999"}) || got[3997] != "i:0007" ||
		len(s.entries()) != 2*3998 {
		t.Errorf("it found %d of %d entries, from %v to %s", len(got), len(s.entries()), got[:3], got[len(got)-1])
	}
	s.must(indexing("[]"))
	s.finish()
	if left := len(s.entries()); left != 0 {
		t.Errorf("%d entries of a dropped index are left", left)
	}
	s.verify()
}

func TestAnIndexThatComesBackHasNoOldEntries(t *testing.T) {
	s := newShelf(t, shelfABI(byGroup))
	s.stock(3)
	s.must(indexing("[]"))
	s.must(do(putting("i:0000", `{"group":"g","n":0}`, "i:0001", "null")))
	s.must(indexing(byGroup), do(putting("i:0003", `{"group":"g","n":5}`)))
	s.finish()
	if got := s.found(abi.Selection{}); !slices.Equal(got, []string{"i:0000", "i:0002", "i:0003"}) ||
		len(s.entries()) != 6 {
		t.Errorf("it found %v in %d entries", got, len(s.entries()))
	}
	s.verify()
}

func TestNothingMeetsAContractWhileItMigrates(t *testing.T) {
	s := newShelf(t, shelfABI(byGroup))
	s.stock(25)
	migrate := updating(system.UpdateContract{Migrate: "double"})
	if got := s.Vouched(migrate, do(chore{})).Receipt.Error; got == nil || got.Code != ledger.CodeMigrating {
		t.Errorf("a transaction that would wait for itself: %v", got)
	}
	s.must(migrate)
	s.step()
	open := func(args chore) ledger.Action { return checktest.Action("open", "do", args) }
	for _, action := range []ledger.Action{
		do(chore{}),
		open(chore{Effects: contract.Effects{Inline: []ledger.Action{do(chore{})}}}),
		open(chore{Effects: contract.Effects{Notify: []string{"shelf"}}}),
		open(chore{Read: &ledger.Key{Contract: "shelf", Key: "i:0000"}}),
		open(finding(abi.Selection{})),
	} {
		s.wantWait(ledger.CodeMigrating, action)
	}
	s.must(open(chore{}))
	if task := s.finish(); task.Steps != 3 || task.Records != 25 {
		t.Errorf("the task ended as %+v", task)
	}
	if got := s.found(abi.Selection{Equal: []jsonx.Raw{jsonx.Raw(`"g"`)}, Greater: jsonx.Raw("46")}); !slices.Equal(
		got, []string{"i:0001", "i:0000"}) {
		t.Errorf("above 46 are %v", got)
	}
	if got := s.Vouched(migrate).Receipt.Error; got == nil || got.Code != "already_migrated" {
		t.Errorf("the same migration again: %v", got)
	}
	s.verify()
}

func TestAReadOfAnotherContractGoesStaleWhenThatBeginsToMigrate(t *testing.T) {
	s := newShelf(t, shelfABI(""))
	view := s.Snapshot()
	read := s.Vouched(checktest.Action("open", "do", chore{Read: &ledger.Key{Contract: "shelf", Key: "k"}}))
	s.must(updating(system.UpdateContract{Migrate: "double"}))
	if view.Holds(&read.Reads, &read.Receipt) {
		t.Error("it could settle in the middle of the migration")
	}
}

func TestAStepThatGoesWrongIsHeldUntilAnUpdateMendsOrAbandonsIt(t *testing.T) {
	s := newShelf(t, shelfABI(byGroup))
	s.stock(25)
	s.must(updating(system.UpdateContract{Migrate: "double"}))
	s.step()
	returning := func(result string) contract.Handler {
		return func(c *contract.Context) error {
			c.Result = jsonx.Raw(result)
			return nil
		}
	}
	for _, test := range []struct {
		want   string
		broken contract.Handler
	}{
		{"no", func(*contract.Context) error { return &ledger.Error{Code: "no"} }},
		{"must return", returning("null")},
		{"must return", returning(`{"next":"i:0009"}`)},
		{"must return", returning(`{"cursor":"i:0019"}`)},
		{"can neither notify", func(c *contract.Context) error {
			c.Notify = []string{"open"}
			return nil
		}},
		{"invalid_record", func(c *contract.Context) error {
			c.Writes["i:x"] = jsonx.Raw("1")
			return returning(`{}`)(c)
		}},
	} {
		s.broken = test.broken
		err := s.Begin(s.Scheduled(ledger.ContractsContract, "shelf")).Finish(t.Context(), s.Containers)
		if held, ok := errors.AsType[*interpret.Held](err); !ok || !strings.Contains(held.Error(), test.want) {
			t.Errorf("got %v, want a hold with %q", err, test.want)
		}
	}
	s.broken = nil
	without := system.UpdateContract{Definition: system.Definition{ABI: jsonx.Raw(`{"abi":1}`)}}
	if got := s.Vouched(updating(without)).Receipt.Error; got == nil || got.Code != ledger.CodeMigrating {
		t.Errorf("an update without the migration: %v", got)
	}
	s.must(updating(system.UpdateContract{Migrate: "double", Definition: system.Definition{Image: "mended"}}))
	s.step()
	if task := s.progress().Tasks[0]; task.Records != 20 {
		t.Errorf("it did not go on from its cursor: %+v", task)
	}
	s.must(updating(system.UpdateContract{AbandonMigration: true}))
	if got := s.found(abi.Selection{Equal: []jsonx.Raw{jsonx.Raw(`"g"`)}, Greater: jsonx.Raw("5")}); len(got) != 20 {
		t.Errorf("%d records are doubled", len(got))
	}
	s.must(updating(system.UpdateContract{Migrate: "other"}))
	if task := s.finish(); task.Records != 25 {
		t.Errorf("another migration did not start over: %+v", task)
	}
	s.verify()
}

func TestAnUpdateThatForgetsItsNewMigrationIsRefused(t *testing.T) {
	s := newShelf(t, jsonx.Raw(`{"abi":1}`))
	args := system.UpdateContract{Name: "shelf", Definition: system.Definition{
		ABI: jsonx.Raw(`{"abi":1,"actions":{"double":{"migration":true}}}`),
	}}
	if got := s.Vouched(system.Contracts("update", args)).Receipt.Error; got == nil ||
		!strings.Contains(got.Message, "--migrate double") {
		t.Errorf("got %v", got)
	}
	args.Migrate = "double"
	s.must(system.Contracts("update", args))

	args.Name, args.Image, args.ImageHash = "born", "shelf", "sha256:"+strings.Repeat("0", 64)
	s.must(system.Contracts("create", system.CreateContract{Name: args.Name, Definition: args.Definition}))
	if got := s.Vouched(system.Contracts("update", args)).Receipt.Error; got == nil || got.Code != "already_migrated" {
		t.Errorf("a migration that the contract was created with: %v", got)
	}
}

func TestARecordSaysWhetherFormatsAreChecked(t *testing.T) {
	const dated = `{"abi":1,"actions":{"do":{"args":{"type":"string","format":"date"}}}}`
	for rules, want := range map[ledger.Rules]bool{ledger.FirstRules: false, ledger.NewestRules: true} {
		c := checktest.NewUnder(t, rules)
		definition := system.Definition{Image: "x", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: []byte(dated)}
		c.Commit(c.Vouched(system.Contracts("create", system.CreateContract{Name: "x", Definition: definition})))
		if rules == ledger.FirstRules {
			c.Commit(c.Upgrade(ledger.NewestRules))
		}
		again := system.Contracts("update", system.UpdateContract{Name: "x", Definition: definition})
		if got := c.Add(c.Vouched(again)); got.Receipt.Error != nil {
			t.Fatal(got.Receipt.Error)
		}
		err := c.Interpreter.Admit(t.Context(), c.Snapshot(), ledger.NewestRules,
			requestOf(c, checktest.Action("x", "do", "soon")))
		if (err != nil) != want {
			t.Errorf("stored under rules %d: %v", rules, err)
		}
	}
}
