package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func TestATransactionMayOverwriteOnlySoManyBytes(t *testing.T) {
	const fitting, atOnce = ledger.MaxOverwrittenBytes / ledger.MaxValueBytes, 15
	r, large := newRig(t), strings.Repeat("x", ledger.MaxValueBytes-2)
	write := func(from, to int, value any, status ledger.Status) {
		r.want(r.send(r.do("a", func(c *contract.Context) error {
			for i := from; i < to; i++ {
				c.Put(key(fmt.Sprint(i)), value)
			}
			return nil
		})), status)
	}
	for from := 0; from < fitting; from += atOnce {
		write(from, min(from+atOnce, fitting), large, ledger.StatusExecuted)
	}
	write(-1, 0, 1, ledger.StatusExecuted)
	write(-1, 2*fitting, 2, ledger.StatusFailed)
	write(0, 2*fitting, 3, ledger.StatusExecuted)
	r.wantStored("-1", "1")
	r.wantStored("0", "3")
}
