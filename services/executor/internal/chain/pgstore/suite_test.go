package pgstore_test

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

func TestTheStoreSuite(t *testing.T) { storetest.Run(t, open) }

func open(t *testing.T) chain.Store {
	db, err := pgstore.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	if _, err := db.HoldLease(t.Context(), "", time.Hour); err != nil {
		t.Fatal(err)
	}
	return db
}
