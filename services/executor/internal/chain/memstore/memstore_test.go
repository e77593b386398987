package memstore_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

func TestTheStoreSuite(t *testing.T) {
	storetest.Run(t, func(*testing.T) chain.Store { return memstore.New() })
}
