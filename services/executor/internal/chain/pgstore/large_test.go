//go:build full

package pgstore_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

func TestAReadThatIsTooLargeIsRefused(t *testing.T) { storetest.RunLarge(t, open(t)) }
