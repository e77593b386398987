package storetest

import (
	"fmt"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func historyJoinsStoredAndSettled(t *testing.T, store chain.Store) {
	l := Open(t, store)
	spell := func(view contract.Reader, before int64, limit int) (text string) {
		for _, revision := range got(view.History(t.Context(), Key("x"), before, limit)) {
			text += fmt.Sprintf("%d=%s ", revision.Position, []byte(revision.Value))
		}
		return text
	}
	l.Add(l.Settle(Set("x", "1")), l.Settle(Set("y", "1")), l.Settle(Set("x", "1")))
	l.Add(l.SettleSealed(Signed("1", "do"), Set("x", "9")), l.Settle(Set("x", "null")))
	same(t, "a page past a sealed write", spell(store.At(5), contract.Newest, 2), "4= 2=1 ")
	same(t, "a past history", spell(store.At(2), contract.Newest, 9), "0=1 ")

	settled := []chain.Entry{l.Settle(Set("x", "2")), l.Settle(Set("x", "3"))}
	durable, latest := l.State.Durable(), l.State.Latest()
	defer durable.Close()
	defer latest.Close()
	check := func() {
		same(t, "the committed history", spell(durable, contract.Newest, 9), "4= 2=1 0=1 ")
		same(t, "the settled history", spell(latest, contract.Newest, 9), "6=3 5=2 4= 2=1 0=1 ")
		same(t, "a page of both", spell(latest, 6, 2), "5=2 4= ")
	}
	check()
	l.Add(append(settled, l.Settle(Set("x", "4")))...)
	check() // the store now has more than either snapshot shows
}
