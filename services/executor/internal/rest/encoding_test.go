package rest

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// BenchmarkEncoding compares the JSON that this package writes by hand with the library's. Every transaction
// passes through one of the two answers, and through the block stream once for each follower.
func BenchmarkEncoding(b *testing.B) {
	receipt := &ledger.Receipt{
		Rules: ledger.FirstRules, Sender: "alice", Status: ledger.StatusExecuted, Time: time.Now(),
		Result: jsonx.Raw("1"),
		Actions: []ledger.Trace{{Receiver: "token", Code: "token", Action: "transfer",
			Args: jsonx.Raw(`{"to":"bob"}`)}},
	}
	outcome := &engine.Outcome{Receipt: receipt, Leaf: receipt.AppendWorded(nil), BlockNum: 1000, Position: 100_000}
	entry := ledger.Entry{Body: strings.Repeat("a", typicalTransactionBytes), Receipt: outcome.Leaf}
	block := &ledger.Block{Entries: slices.Repeat([]ledger.Entry{entry}, 100)}
	result := &struct {
		Receipt  jsonx.Raw `json:",inline"`
		BlockNum int64     `json:"block_num"`
		Position int64     `json:"position"`
	}{outcome.Leaf, outcome.BlockNum, outcome.Position}
	brief := &struct {
		ID       ledger.Hash `json:"id"`
		Status   string      `json:"status"`
		BlockNum int64       `json:"block_num"`
		Result   jsonx.Raw   `json:"result"`
	}{receipt.ID, "executed", outcome.BlockNum, receipt.Result}

	var buffer []byte
	out := bufio.NewWriterSize(io.Discard, writeBytes)
	for _, encoding := range []struct {
		name   string
		byHand func()
		value  any
	}{
		{"result", func() { buffer = appendResult(buffer[:0], outcome.Leaf, outcome.BlockNum, outcome.Position) },
			result},
		{"brief", func() { buffer = appendBrief(buffer[:0], outcome) }, brief},
		{"block", func() { writeBlock(out, block, block.Entries, withBodies) }, block},
	} {
		b.Run(encoding.name+"/hand", func(b *testing.B) {
			for b.Loop() {
				encoding.byHand()
			}
		})
		b.Run(encoding.name+"/library", func(b *testing.B) {
			var encoded bytes.Buffer
			for b.Loop() {
				encoded.Reset()
				if err := json.MarshalWrite(&encoded, encoding.value); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
