//go:build full

package copier_test

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestCopiesOnALedgerWithValidators(t *testing.T) {
	copiesInProportion(t, openMarket(t,
		stacktest.Dev(t, stacktest.WithArgs("--validators", "4", "--copier-sample-interval", "100ms")), "guarded"))
}
