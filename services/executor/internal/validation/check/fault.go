package check

import (
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Fault says why a block is wrong. Any other error of this package says only that the block could
// not be checked, as when Postgres is away or a container times out, and is worth another try.
type Fault struct {
	Block int64
	// Transaction is zero when the fault is in no one transaction.
	Transaction ledger.Hash
	Reason      string
}

func (f *Fault) Error() string {
	if f.Block == 0 {
		return f.Reason
	}
	if f.Transaction == (ledger.Hash{}) {
		return fmt.Sprintf("block %d: %s", f.Block, f.Reason)
	}
	return fmt.Sprintf("block %d, transaction %s: %s", f.Block, f.Transaction, f.Reason)
}

func blockFault(block *ledger.Block, format string, args ...any) error {
	return &Fault{Block: block.Num, Reason: fmt.Sprintf(format, args...)}
}

func (p *pass) fault(entry *chain.Entry, format string, args ...any) error {
	return &Fault{Block: p.block.Num, Transaction: entry.Receipt.ID, Reason: fmt.Sprintf(format, args...)}
}
