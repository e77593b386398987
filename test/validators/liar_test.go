package validators

import (
	"crypto/ed25519"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// liar is an executor that holds the ledger's real key, and shows a validator whatever it is told to.
type liar struct {
	*httptest.Server
	key     ed25519.PrivateKey
	ballots chan jsonx.Raw
	votes   chan vote

	mu     sync.Mutex
	blocks []*ledger.Block
	lines  []cosignature
}

type cosignature struct {
	BlockNum int64  `json:"block_num"`
	Line     string `json:"line"`
}

type vote struct {
	Results []byte    `json:"results"`
	Differs jsonx.Raw `json:"differs"`
}

func newLiar(t *testing.T, stack *stacktest.Stack) *liar {
	key, err := keyfile.ReadKey[ed25519.PrivateKey](filepath.Join(stack.Dir, "executor.pem"))
	if err != nil {
		t.Fatal(err)
	}
	l := &liar{key: key, ballots: make(chan jsonx.Raw, 1), votes: make(chan vote, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/stream", l.stream)
	routes.HandleFunc("GET /v1/ballots", func(w http.ResponseWriter, _ *http.Request) {
		var page httpx.Page[jsonx.Raw]
		select {
		case ballot := <-l.ballots:
			page.Items = append(page.Items, ballot)
		case <-time.After(time.Second / 4):
		}
		httpx.JSON(w, http.StatusOK, page)
	})
	routes.HandleFunc("POST /v1/ballots/{num}/votes", func(_ http.ResponseWriter, r *http.Request) {
		l.votes <- decode[vote](r)
	})
	routes.HandleFunc("POST /v1/cosignatures", func(_ http.ResponseWriter, r *http.Request) {
		sent := decode[httpx.Page[cosignature]](r)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lines = append(l.lines, sent.Items...)
	})
	l.Server = httptest.NewServer(routes)
	t.Cleanup(func() {
		l.CloseClientConnections()
		l.Close()
	})
	return l
}

func decode[T any](r *http.Request) (decoded T) {
	body, _ := io.ReadAll(r.Body)
	_ = jsonx.Unmarshal(body, &decoded) // a request that was cut short carries nothing
	return decoded
}

func (l *liar) stream(w http.ResponseWriter, r *http.Request) {
	for next := number(r.URL.Query().Get("from_block")); r.Context().Err() == nil; {
		l.mu.Lock()
		update := ledger.Update{Head: int64(len(l.blocks))}
		if next <= update.Head {
			update.Block, next = l.blocks[next-1], next+1
		}
		l.mu.Unlock()
		_, _ = w.Write(append(jsonx.MustMarshal(update), '\n'))
		if _ = http.NewResponseController(w).Flush(); update.Block == nil {
			time.Sleep(time.Second / 20) // between heartbeats
		}
	}
}

// show signs blocks as one chain, and serves them.
func (l *liar) show(blocks []*ledger.Block) {
	var log ledger.Log
	var previous ledger.Hash
	signed := make([]*ledger.Block, len(blocks))
	for i, block := range blocks {
		b := *block
		for _, entry := range b.Entries {
			log.Append(nil, entry.Receipt)
		}
		b.Previous, b.Root = previous, log.Root()
		b.ID, b.Checkpoint = b.Hash(), b.Header.Checkpoint().Sign(l.key)
		signed[i], previous = &b, b.ID
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.blocks = signed
}

func (l *liar) cosignatures() []cosignature {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

func (l *liar) newestCosigned() (num int64) {
	for _, line := range l.cosignatures() {
		num = max(num, line.BlockNum)
	}
	return num
}

// poll asks for a vote on one call that the executor vouches for, and claims a receipt for it.
func (l *liar) poll(t *testing.T, block int64, tx *ledger.Transaction, claimed *ledger.Receipt) vote {
	t.Helper()
	l.ballots <- jsonx.MustMarshal(map[string]any{"v": 1, "ballot": 1, "block_num": block, "time": claimed.Time,
		"calls": []any{map[string]any{
			"transaction": tx.Body, "auth": ledger.AuthAPIKey, "key_id": claimed.KeyID, "seed": claimed.Seed,
			"result": claimed.ResultDigest(),
		}}})
	select {
	case reply := <-l.votes:
		return reply
	case <-time.After(stacktest.Patience):
		t.Fatal("the validator did not answer the ballot")
		return vote{}
	}
}
