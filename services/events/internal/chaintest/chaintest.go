// Package chaintest makes blocks for the service's unit tests, and streams them as an executor does,
// with finality in the test's hands. The tests in test/events use the real executor.
package chaintest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// LedgerID is the id of every chain, unless a test changes it.
const LedgerID = "5d41402abc4b2a76b9719d911017c592"

// A follower finds at a heartbeat that its store was rebuilt, so a short one saves tests time.
const heartbeat = 20 * time.Millisecond

// Start is the time of block 0. Each block comes a minute after the last.
var Start = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// Transfer returns the receipt of a transfer of the token contract.
func Transfer(from, to string) ledger.Receipt {
	trace := ledger.Trace{Receiver: "token", Code: "token", Action: "transfer", Sender: from, Version: 1}
	trace.Args = jsonx.MustMarshal(map[string]string{"to": to, "amount": "5", "symbol": "USD"})
	receipt := ledger.Receipt{TransactionType: ledger.TypeCall, Sender: from, Auth: ledger.AuthSignature,
		Status: ledger.StatusExecuted, SizeBytes: 401, CPUMicros: 12}
	for _, account := range []string{from, to} {
		args := jsonx.MustMarshal(map[string]string{"account": account, "symbol": "USD", "balance": "95"})
		trace.Events = append(trace.Events, ledger.Event{Event: "balance", Args: args})
		receipt.Writes = append(receipt.Writes,
			ledger.Write{Key: ledger.Key{Contract: "token", Key: "balance:USD:" + account}, Value: jsonx.Raw(`"95"`)})
	}
	receipt.Actions = []ledger.Trace{trace}
	return receipt
}

// Block returns the block after parent, or block 1 if that is nil. Receipts get ids from their places.
func Block(parent *ledger.Block, receipts ...ledger.Receipt) *ledger.Block {
	if parent == nil {
		parent = &ledger.Block{Header: ledger.Header{Time: Start}}
	}
	block := &ledger.Block{Header: ledger.Header{
		Version: ledger.FormatVersion, Ledger: LedgerID, Num: parent.Num + 1, Previous: parent.ID,
		Time: parent.Time.Add(time.Minute),
	}}
	for i, receipt := range receipts {
		receipt.Rules = ledger.NewestRules
		receipt.ID, receipt.Time = sha256.Sum256(fmt.Append(nil, block.Num, i)), block.Time
		receipt.Seed = sha256.Sum256(receipt.ID[:])
		receipt.Reads = sha256.Sum256(receipt.Seed[:])
		block.Entries = append(block.Entries, ledger.Entry{Receipt: receipt.Append(nil)})
	}
	block.Root = sha256.Sum256(jsonx.MustMarshal(block.Entries))
	block.ID = block.Hash()
	return block
}

// Chain serves /v1/ledger, /v1/stream and the resumptions.
type Chain struct {
	Client *client.Client

	id           string
	mutex        sync.Mutex
	replica      bool
	blocks       []*ledger.Block
	resumptions  []client.Item
	encoded      []jsonx.Raw
	irreversible int64
	changed      chan struct{}
}

// Serve starts an empty chain, until the test ends.
func Serve(t testing.TB, ledgerID string) *Chain {
	c, routes := &Chain{id: ledgerID, changed: make(chan struct{})}, http.NewServeMux()
	routes.HandleFunc("/v1/ledger", func(w http.ResponseWriter, _ *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		info := client.Info{ID: c.id, Irreversible: c.irreversible, Replica: c.replica}
		if head := c.head(); head != nil {
			info.Head = client.Head{Header: head.Header, ID: head.ID}
		}
		httpx.JSON(w, http.StatusOK, info)
	})
	routes.HandleFunc("/v1/state/"+system.Resumptions.Contract, func(w http.ResponseWriter, _ *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		httpx.JSON(w, http.StatusOK, httpx.Page[client.Item]{Items: c.resumptions})
	})
	routes.HandleFunc("/v1/stream", c.stream)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	c.Client = client.New(server.URL, "")
	return c
}

// Add appends a block that is not irreversible yet, and returns its number.
func (c *Chain) Add(receipts ...ledger.Receipt) int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	block := Block(c.head(), receipts...)
	c.blocks, c.encoded = append(c.blocks, block), append(c.encoded, encode(block))
	c.announce()
	return block.Num
}

// encode writes a block as for a reader who prefers lengths.
func encode(block *ledger.Block) jsonx.Raw {
	type entry struct {
		Length  int       `json:"length"`
		Receipt jsonx.Raw `json:"receipt"`
	}
	encoded := struct {
		ledger.Header
		ID      ledger.Hash `json:"id"`
		Entries []entry     `json:"transactions"`
	}{Header: block.Header, ID: block.ID}
	for _, from := range block.Entries {
		encoded.Entries = append(encoded.Entries, entry{len(from.Receipt), from.Receipt})
	}
	return jsonx.MustMarshal(encoded)
}

func (c *Chain) head() *ledger.Block {
	if len(c.blocks) == 0 {
		return nil
	}
	return c.blocks[len(c.blocks)-1]
}

// Lose drops the blocks after one, records that, and ends the open streams, as a restore does.
func (c *Chain) Lose(after int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.blocks, c.encoded, c.irreversible = c.blocks[:after:after], c.encoded[:after:after], min(c.irreversible, after)
	c.resumptions = append(c.resumptions,
		client.Item{Value: jsonx.MustMarshal(system.Resumption{AfterBlock: after})})
	c.announce()
}

// BeReplica makes the chain say that it may be behind the executor.
func (c *Chain) BeReplica() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.replica = true
}

// Finalize makes the blocks up to num irreversible.
func (c *Chain) Finalize(num int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.irreversible = num
	c.announce()
}

func (c *Chain) announce() {
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Chain) stream(w http.ResponseWriter, r *http.Request) {
	next, _ := strconv.ParseInt(r.FormValue("from_block"), 10, 64)
	c.mutex.Lock()
	resumed := len(c.resumptions)
	c.mutex.Unlock()
	for r.Context().Err() == nil {
		c.mutex.Lock()
		blocks, irreversible, changed, lost := c.encoded, c.irreversible, c.changed, len(c.resumptions) > resumed
		c.mutex.Unlock()
		if lost {
			return
		}
		for ; next <= int64(len(blocks)); next++ {
			fmt.Fprintf(w, `{"block":%s,"irreversible":%d,"head":%d}`+"\n", blocks[next-1], min(irreversible, next),
				len(blocks))
		}
		fmt.Fprintf(w, `{"irreversible":%d,"head":%d}`+"\n", irreversible, len(blocks))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-time.After(heartbeat):
		case <-r.Context().Done():
		}
	}
}
