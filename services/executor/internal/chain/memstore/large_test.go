//go:build full

package memstore_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

func TestAReadThatIsTooLargeIsRefused(t *testing.T) { storetest.RunLarge(t, memstore.New()) }
