//go:build full

package audit

import (
	"flag"
	"testing"
)

var upgradedBlocks = flag.Int("blocks", 1000, "how many blocks of 1,000 transactions to upgrade; more than 100")

func TestAMillionTransactionsAreUpgraded(t *testing.T) { upgradeLedger(t, *upgradedBlocks, 1000) }
