package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func TestOverwritingLargeValuesIsNoRead(t *testing.T) {
	const count, atOnce = 270, 15
	r, large := newRig(t), strings.Repeat("x", ledger.MaxValueBytes-2)
	write := func(from, to int, value any) {
		r.want(r.send(r.do("a", func(c *contract.Context) error {
			for i := from; i < to; i++ {
				c.Put(key(fmt.Sprint(i)), value)
			}
			return nil
		})), ledger.StatusExecuted)
	}
	for from := 0; from < count; from += atOnce {
		write(from, from+atOnce, large)
	}
	write(0, count, 1)
	r.wantStored("269", "1")
}
