package upkeep_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestResume(t *testing.T) {
	builtintest.Play(t, "", map[string]string{
		"the executor records restores and losses": `
			sys!executor ledger.resume {"after_block":1} => restored
			sys!executor ledger.resume {"after_block":2,"lost_block":9} => loss_accepted
			show ledger/resumed:0000000000000002 => "lost_block":9`,
		"nobody else can void the cursors of release 1": `
			admin! ledger.resume {"after_block":1} => 403 ledger_key_required
			show ledger/resumed:0000000000000001 => absent`,
	})
}
