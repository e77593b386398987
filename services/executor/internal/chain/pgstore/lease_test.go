package pgstore

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func TestALeaseIsTakenEarlyOnlyFromAHolderThatCannotAnswer(t *testing.T) {
	const importing = "an import"
	url := pgtest.URL(t)
	take := func(as string) (*Store, bool) {
		db, err := Open(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(db.Close)
		var lease Lease
		if as == importing {
			lease.Held, err = db.OccupyLease(t.Context())
		} else {
			lease, err = db.HoldLease(t.Context(), as, time.Hour)
		}
		if err != nil {
			t.Fatal(err)
		}
		return db, lease.Held
	}
	for _, c := range []struct {
		holder, taker    string
		connected, taken bool
	}{
		{"http://a", "http://b", false, false},
		{"", "", false, false},
		{"http://a", "http://a", true, false},
		{"http://a", "http://a", false, true},
		{importing, "http://a", true, false},
		{importing, "http://a", false, true},
		{"http://a", importing, true, false},
		{"http://a", importing, false, true},
	} {
		holder, held := take(c.holder)
		if !held {
			t.Fatalf("%+v: a free lease was refused", c)
		}
		if !c.connected {
			// Closing the store would leave its backends to end in their own time.
			if _, err := holder.Pool.Exec(t.Context(),
				`UPDATE lease SET holder = 'one without connections'`); err != nil {
				t.Fatal(err)
			}
		}
		taker, taken := take(c.taker)
		if taken != c.taken {
			t.Errorf("%+v: taken is %v", c, taken)
		}
		if _, err := taker.Pool.Exec(t.Context(), `UPDATE lease SET expires_at = '-infinity'`); err != nil {
			t.Fatal(err)
		}
		holder.Close()
		taker.Close()
	}
}
