package client

import (
	"bufio"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Heartbeat is the longest that an executor leaves its block stream silent.
const Heartbeat = time.Second

// silenceLimit tells a frozen executor from a quiet one.
const silenceLimit = 5 * Heartbeat

// Info describes a ledger as it stands.
type Info struct {
	// Replica is set by a validator or a replica, whose head may be behind the executor's.
	Replica bool `json:"replica,omitzero"`

	ID           string             `json:"id"`
	Head         Head               `json:"head"`
	Irreversible int64              `json:"irreversible"`
	ExecutorKey  ed25519.PublicKey  `json:"executor_key"`
	NoteKey      string             `json:"checkpoint_key"`
	RecoveryKey  ed25519.PublicKey  `json:"recovery_key"`
	Validators   []ledger.Validator `json:"validators"`
	Rules        ledger.Rules       `json:"rules"`
	Index        Index              `json:"index"`

	// ExecutorKeys are all that have signed blocks, oldest first. Release 1 leaves them out.
	ExecutorKeys ledger.ExecutorKeys `json:"executor_keys,omitempty"`
}

// Keys returns what the ledger's checkpoints and proofs are checked with.
func (i *Info) Keys() proof.Keys {
	return proof.Keys{Ledger: i.ID, Executor: i.ExecutorKey, Succession: i.ExecutorKeys, Validators: i.Validators}
}

// Index says how far the index that is stored behind the commit has come. No answer depends on that.
type Index struct {
	// Stored counts the transactions whose index is in Postgres. That of later ones is in memory.
	Stored int64 `json:"stored"`
	// CaughtUp means that nothing is left to store or to merge until more is committed.
	CaughtUp bool `json:"caught_up"`
}

// Head is the newest block's header.
type Head struct {
	ledger.Header
	ID ledger.Hash `json:"id"`
}

// Item is one key of the state.
type Item struct {
	Key      string    `json:"key"`
	Value    jsonx.Raw `json:"value"`
	BlockNum int64     `json:"block_num"`
	// Audience is set for a sealed value.
	Audience ledger.Audience `json:"audience,omitzero"`
}

// Info returns the ledger's id, head and public keys.
func (c *Client) Info(ctx context.Context) (*Info, error) {
	var info Info
	return &info, c.Do(ctx, http.MethodGet, "/v1/ledger", nil, &info)
}

// State decodes a key's committed value into out, and reports whether the key exists.
func (c *Client) State(ctx context.Context, key ledger.Key, out any) (bool, error) {
	var item Item
	err := c.Do(ctx, http.MethodGet, "/v1/state/"+url.PathEscape(key.Contract)+"/"+url.PathEscape(key.Key), nil, &item)
	if problem.StatusOf(err) == http.StatusNotFound {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, jsonx.Unmarshal(item.Value, out)
}

// List returns a page of the keys with a prefix. The cursor is the key to go on after.
func (c *Client) List(ctx context.Context, contract, prefix, cursor string, limit int) (httpx.Page[Item], error) {
	var page httpx.Page[Item]
	query := url.Values{"prefix": {prefix}, "cursor": {cursor}, "limit": {fmt.Sprint(limit)}}
	err := c.Do(ctx, http.MethodGet, "/v1/state/"+url.PathEscape(contract)+"?"+query.Encode(), nil, &page)
	return page, err
}

// Stream selects what Follow receives.
type Stream struct {
	From int64
	// Bodies adds each transaction's JWS and each block's votes to the receipts.
	Bodies bool
	// Parts adds the sealed parts that the reader may see. Bodies does too.
	Parts bool
	// Prefix, if set, leaves out the transactions that ran no contract whose name has that prefix.
	// The blocks still come, but their entries no longer match their positions.
	Prefix string
	// Rules, if set, are the newest that the reader can check. Under later ones it gets CodeUpgradeNeeded.
	Rules ledger.Rules
	// Sparse lets the executor leave out blocks in which Prefix keeps nothing. The first block still comes,
	// and so does the newest, a little later.
	Sparse bool
	// Borrow spares the parsing and copying of receipts. They are then good only until handle returns, and
	// nothing has checked that they are JSON. It does nothing together with Bodies.
	Borrow bool
}

// CodeUpgradeNeeded refuses a reader that does not know the ledger's rules.
const CodeUpgradeNeeded = "upgrade_needed"

// Follow hands each update of the block stream to handle, until ctx ends, handle fails or the
// stream breaks. It never returns nil: the caller follows again from where it has come to.
func (c *Client) Follow(ctx context.Context, stream Stream, handle func(ledger.Update) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() { cancel(errors.New("the block stream fell silent")) })
	defer watchdog.Stop()

	path := fmt.Sprintf("/v1/stream?from_block=%d&bodies=%t", stream.From, stream.Bodies)
	if stream.Parts {
		path += "&parts=true"
	}
	if stream.Prefix != "" {
		path += "&prefix=" + url.QueryEscape(stream.Prefix)
	}
	if stream.Rules != 0 {
		path += fmt.Sprintf("&rules=%d", stream.Rules)
	}
	header := http.Header{}
	if stream.Sparse {
		header.Add("Prefer", PreferSparse)
	}
	if stream.Borrow {
		header.Add("Prefer", PreferLengths)
	}
	response, err := c.Open(ctx, http.MethodGet, path, header, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	lines := bufio.NewScanner(watchedReader{response.Body, watchdog})
	lines.Buffer(make([]byte, 64<<10), maxAnswerBytes)
	for lines.Scan() && lines.Err() == nil {
		update, err := decodeUpdate(lines.Bytes(), stream.Borrow)
		if err != nil {
			return fmt.Errorf("block stream: %w", err)
		}
		if err := handle(update); err != nil {
			return err
		}
	}
	return unreachable(cmp.Or(context.Cause(ctx), lines.Err(), io.EOF))
}

// watchedReader runs the watchdog only while it waits, so that a slow handler does not set it off.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(silenceLimit)
	defer r.watchdog.Stop()
	return r.Reader.Read(p)
}
