package interpret_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// privateShelfABI seals each record for its writer and for its group.
func privateShelfABI(indexes string) jsonx.Raw {
	return bytes.Replace(shelfABI(indexes), []byte(`"prefix"`),
		[]byte(`"private":{"audience":["{group}","{$sender}"]},"prefix"`), 1)
}

// stockSealed writes count records with a canary in their keys. The first is for the contract open, and the others
// for bob.
func (s *shelf) stockSealed(count int) {
	s.Commit(s.Signed("admin", readers()...))
	pairs := []string{"i:canary0000", `{"group":"open","n":7}`}
	for i := 1; i < count; i++ {
		pairs = append(pairs, fmt.Sprintf("i:canary%04d", i), `{"group":"bob","n":1}`)
	}
	s.Add(s.Chain.Run(admitted(s.t, s.Chain, do(putting(pairs...)))))
}

// wantAudiences counts the index entries by audience.
func (s *shelf) wantAudiences(want string) {
	s.t.Helper()
	counts := map[ledger.Audience]int{}
	for _, entry := range s.entries() {
		_, audience := ledger.Unseal(entry.Value)
		counts[audience]++
	}
	if got := fmt.Sprint(counts); got != want {
		s.t.Errorf("the entries are for %s, want %s", got, want)
	}
}

func (s *shelf) wantNothingPublic() {
	s.t.Helper()
	for _, entry := range s.Seal().Entries {
		for _, secret := range []string{"canary", ledger.IndexContract} {
			if bytes.Contains(entry.Receipt, []byte(secret)) {
				s.t.Fatalf("a leaf shows %s: %.2000s", secret, entry.Receipt)
			}
		}
	}
}

func TestEntriesHaveTheirRecordsAudience(t *testing.T) {
	s := newShelf(t, privateShelfABI(byGroup))
	s.stockSealed(3)
	s.wantAudiences("map[admin,bob:4 admin,open:2]")
	find := finding(abi.Selection{})
	find.Find.Limit = 1
	other := s.Add(s.Vouched(checktest.Action("open", "do", find)))
	if got := string(other.Receipt.Result); got != `["i:canary0000"]` || len(s.found(abi.Selection{})) != 3 {
		t.Errorf("a contract that is in one audience found %s", got)
	}
	s.Seal() // open is public, and answers for what it returns

	moved := putting("i:canary0001", `{"group":"bob","n":1}`, "i:canary0002", "null")
	moved.Audiences = map[string]ledger.Audience{"i:canary0001": "carol"}
	s.Add(s.Chain.Run(admitted(t, s.Chain, do(moved))))
	s.wantAudiences("map[admin,open:2 carol:2]")
	s.wantNothingPublic()
	s.verify()
}

func TestStepsOverSealedRecordsShowNothingAndKeepTheirReaders(t *testing.T) {
	s := newShelf(t, privateShelfABI("[]"))
	s.stockSealed(2100)
	s.must(updating(system.UpdateContract{Definition: system.Definition{ABI: privateShelfABI(byGroup)}}))
	if task := s.finish(); task.Steps != 2 || task.Records != 0 {
		t.Errorf("the fill ended as %+v", task)
	}
	s.wantAudiences("map[admin,bob:4198 admin,open:2]")

	s.must(updating(system.UpdateContract{Migrate: "double"}))
	s.step()
	s.broken = func(*contract.Context) error { return &ledger.Error{Code: "canary", Message: "canary"} }
	err := s.Begin(s.Scheduled(ledger.ContractsContract, "shelf")).Finish(t.Context(), s.Containers)
	if _, held := errors.AsType[*interpret.Held](err); !held || strings.Contains(err.Error(), "canary") {
		t.Errorf("a step that refuses ended with %v", err)
	}
	s.broken = nil
	if task := s.finish(); task.Records != 0 {
		t.Errorf("the migration ended as %+v", task)
	}
	s.wantAudiences("map[admin,bob:4198 admin,open:2]")

	s.must(updating(system.UpdateContract{Definition: system.Definition{ABI: privateShelfABI("[]")}}))
	s.finish()
	s.wantAudiences("map[]")
	s.wantNothingPublic()
	s.verify()
}
