package interpret_test

import (
	"fmt"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestManyWritesRestOnTheOldValuesOnlyUnderTheRulesThatBoundThem(t *testing.T) {
	for _, rules := range []ledger.Rules{ledger.FirstRules, ledger.NewestRules} {
		source := checktest.GovernedUnder(t, rules)
		for _, count := range []int{128, 129} {
			writes := map[string]jsonx.Raw{}
			for i := range count {
				writes[fmt.Sprint(i)] = jsonx.Raw("1")
			}
			call := source.Signed("alice", with(contract.Effects{Writes: writes}))
			read := call.Reads.Covers(ledger.Key{Contract: "open", Key: "7"})
			if codeOf(call) != "executed" || read != (count > 128 && rules > ledger.FirstRules) {
				t.Errorf("%d writes under rules %d: %s, read %v", count, rules, codeOf(call), read)
			}
		}
	}
}
