package audit

import (
	"bytes"
	"io"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// FuzzImport does what Import does, short of storing. Whatever it accepts must be blocks that the
// executor signed, with their own receipts.
func FuzzImport(f *testing.F) {
	source := checktest.Busy(f)
	for _, blocks := range []int{1, 4, len(source.Blocks)} {
		export := exportOf(f, source.Blocks[:blocks])
		f.Add(export)
		f.Add(export[:len(export)/2])
		f.Add(bytes.Replace(export, []byte(`"executed"`), []byte(`"aborted" `), 1))
	}
	f.Add([]byte("ledger.json"))
	f.Fuzz(func(t *testing.T, file []byte) {
		_ = withoutTags(io.Discard, bytes.NewReader(file))
		export, err := openExport(bytes.NewReader(file), Expected{Ledger: source.ID})
		if err != nil {
			return
		}
		config := check.Config{Executor: export.executor.Executor, Interpreter: source.Interpreter, Past: source}
		checker := check.New(config, ledger.Header{}, ledger.Log{}, state.New(checktest.Empty{}, 0, 1<<20))
		_ = export.each(func(block *ledger.Block) error {
			if _, err := checker.Check(t.Context(), block); err != nil {
				return err
			}
			if honest := source.Blocks[block.Num-1]; block.ID != honest.ID ||
				!bytes.Equal(jsonx.MustMarshal(block.Entries[0]), jsonx.MustMarshal(honest.Entries[0])) {
				t.Errorf("another block %d was accepted", block.Num)
			}
			return nil
		})
	})
}
