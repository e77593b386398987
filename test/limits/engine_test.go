package limits_test

import (
	"bytes"
	"context"
	"net/http"
	"path/filepath"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

// post is for any goroutine. It returns the status 0 if no answer came.
func (w *world) post(path string, body any) int {
	response, err := w.admin.Try(http.MethodPost, path, body)
	if err != nil {
		return 0
	}
	return response.Status
}

// dryRuns has the contract answer none until one has been turned away. Another account's query is not.
func dryRuns(w *world) {
	const limit = 256 + 1024
	other := w.admin.CreateAccount("curious")
	held, release := context.WithTimeout(w.Context(), stacktest.Patience)
	defer release()
	w.puppet.orders.Store(new(func(call standin.Call) {
		<-held.Done()
		call.Send("success", object{})
	}))
	statuses, counts := make(chan int, limit+1), map[int]int{}
	for range limit + 1 {
		go func() { statuses <- w.post("/v1/dry-runs/puppet/obey", nil) }()
	}
	first := <-statuses
	other.Post("/v1/dry-runs/sys.accounts/set_data", object{"key": "k", "value": 1}).Want(http.StatusOK)
	release()
	for range limit {
		counts[<-statuses]++
	}
	if first != http.StatusTooManyRequests || counts[http.StatusOK] == 0 ||
		counts[http.StatusOK]+counts[http.StatusTooManyRequests] != limit {
		w.Errorf("the first answer was %d, and the others by status %v", first, counts)
	}
}

// blockSize holds up one block's commit until more than a block's worth has settled behind it.
func blockSize(w *world) {
	const limit = 2000
	var before ledger.Header
	if err := jsonx.Unmarshal([]byte(w.admin.Get("/v1/ledger").Field("head")), &before); err != nil {
		w.Fatal(err)
	}
	batch := listOf(limit+1, func(key string) string {
		return ledger.Sign(w.claims(setData("queued"+key, text(3))), w.sid).Body
	})
	keys := listOf(limit+1, func(key string) object {
		return object{"contract": ledger.AccountsContract, "key": ledger.DataKey("sid", "queued"+key).Key}
	})
	// A contract sees what has settled, committed or not.
	allSettled := make(chan bool, 1)
	w.puppet.orders.Store(new(func(call standin.Call) {
		select {
		case allSettled <- !bytes.Contains(call.Send("get", keys), []byte("null")):
		default:
		}
		call.Send("success", object{})
	}))

	var senders sync.WaitGroup
	send := func(path string, body any) {
		senders.Go(func() {
			if status := w.post(path+"?wait=60s", body); status != http.StatusOK {
				w.Errorf("%s: got %d", path, status)
			}
		})
	}
	w.holdingCommits(func(held func() bool) {
		send("/v1/calls/puppet/echo", nil)
		stacktest.Eventually(w, "a commit is held up", held)
		send("/v1/transactions", batch)
		stacktest.Eventually(w, "the batch has settled", func() bool {
			send("/v1/calls/puppet/obey", nil)
			return <-allSettled
		})
	})
	senders.Wait()

	var blocks httpx.Page[ledger.Header]
	w.admin.Get("/v1/blocks").Want(http.StatusOK).Decode(&blocks)
	var largest int64
	for _, block := range blocks.Items {
		if block.Num > before.Num {
			largest = max(largest, block.Size-block.First)
		}
	}
	if largest != limit {
		w.Errorf("the largest block has %d transactions", largest)
	}
}

// holdingCommits locks the head row meanwhile. held reports whether a commit waits for it.
func (w *world) holdingCommits(meanwhile func(held func() bool)) {
	ctx := w.Context()
	url, err := pgserver.URLIn(filepath.Join(w.stack.Dir, "postgres"))
	if err != nil {
		w.Fatal(err)
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		w.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "BEGIN; SELECT FROM executor.head FOR UPDATE"); err != nil {
		w.Fatal(err)
	}
	meanwhile(func() (held bool) {
		return conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)").Scan(&held) == nil && held
	})
}
