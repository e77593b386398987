// Package access decides who may go on reading: it issues tickets, and ends the streams of a key
// that is revoked and the deliveries of an account that has none left.
package access

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

// Reader is whoever holds a stream.
type Reader struct {
	// Account is empty for another service.
	Account, KeyID string
	// KeyDigest tells the key from a later one with its id. Where it is empty, Admit finds it.
	KeyDigest string
	// Ends is when the key, its token or the ticket expires, if ever.
	Ends time.Time
	// Ticket is nil unless the reader came with one.
	Ticket *Ticket
}

// ErrRevoked ends the streams of a key that the ledger no longer lists.
var ErrRevoked = problem.New(http.StatusUnauthorized, "unauthenticated", "the key has been revoked")

var (
	accountPrefix = ledger.AccountKey("").Key
	// accountWrite is in the bytes of every receipt that writes an account, and spares decoding the rest.
	accountWrite = []byte(ledger.AccountsContract + `","key":"` + accountPrefix)
)

// Streams knows the open streams of one replica.
type Streams struct {
	ledger *client.Client
	limit  int
	usage  *share.Usage

	mutex     sync.Mutex
	byAccount map[string]map[*stream]struct{}
	places    *fair.Places[string, *stream]
}

type stream struct {
	Reader
	since int64
	end   context.CancelCauseFunc
	place *fair.Place[string, *stream]
}

// NewStreams admits up to limit streams at a time. One account may have them all, until others come.
func NewStreams(source *client.Client, limit int, usage *share.Usage, registerer prometheus.Registerer) *Streams {
	s := &Streams{ledger: source, limit: limit, usage: usage, byAccount: map[string]map[*stream]struct{}{},
		places: fair.NewPlaces[string, *stream](limit)}
	usage.Watch(s.report)
	promauto.With(registerer).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_events_streams", Help: "Open SSE streams.",
	},
		func() float64 { return float64(s.Count()) })
	return s
}

// Admit returns a context that ends with ErrRevoked before any block that revokes the reader's key
// is published, or with a 429 problem when the stream must give way to another account's. head is a
// block that the ledger had reached before the call. The caller ends ctx when the stream is over.
func (s *Streams) Admit(ctx context.Context, reader Reader, head int64) (context.Context, error) {
	ctx, release := auth.Until(ctx, reader.Ends)
	ctx, end := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, release)
	admitted := &stream{Reader: reader, since: head, end: end}
	if err := s.add(admitted); err != nil {
		end(err)
		return nil, err
	}
	context.AfterFunc(ctx, func() { s.remove(admitted) })
	if reader.Account == "" {
		return ctx, nil
	}
	// Looking after the stream is listed leaves no moment at which a revocation goes unseen.
	key, err := s.key(ctx, reader.Account, reader.KeyID)
	digest := key.Fingerprint()
	if err == nil && digest != cmp.Or(reader.KeyDigest, digest) {
		err = ErrRevoked
	}
	if err != nil {
		end(err)
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	admitted.KeyDigest = digest
	return ctx, nil
}

// KeyDigest identifies the key that has an id now. It fails with ErrRevoked if none has.
func (s *Streams) KeyDigest(ctx context.Context, name, keyID string) (string, error) {
	key, err := s.key(ctx, name, keyID)
	return key.Fingerprint(), err
}

func (s *Streams) key(ctx context.Context, name, keyID string) (ledger.Credential, error) {
	var account ledger.Account
	if _, err := s.ledger.State(ctx, ledger.AccountKey(name), &account); err != nil {
		return ledger.Credential{}, err
	}
	switch key := account.Key(keyID); {
	case key == nil:
		return ledger.Credential{}, ErrRevoked
	case key.Expired(time.Now()):
		return *key, auth.ErrExpired
	default:
		return *key, nil
	}
}

func (s *Streams) add(added *stream) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	place, pushedOut := s.places.Take(added.Account, added)
	if place == nil {
		return s.tooMany(added.Account)
	}
	if pushedOut != nil {
		pushedOut.Value.end(s.tooMany(pushedOut.Holder))
	}
	added.place = place
	if s.byAccount[added.Account] == nil {
		s.byAccount[added.Account] = map[*stream]struct{}{}
	}
	s.byAccount[added.Account][added] = struct{}{}
	return nil
}

func (s *Streams) tooMany(account string) error {
	refusal := problem.New(http.StatusTooManyRequests, "too_many_streams",
		"this server holds its limit of %d streams (--max-streams), and your account has %d, which is its share; "+
			"close some, or poll /v1/events/messages without wait", s.limit, s.places.Held(account))
	return s.usage.Refuse(cmp.Or(account, auth.Services), "streams", refusal)
}

func (s *Streams) remove(removed *stream) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byAccount[removed.Account], removed)
	if len(s.byAccount[removed.Account]) == 0 {
		delete(s.byAccount, removed.Account)
	}
	s.places.Leave(removed.place)
}

// Count returns the number of open streams.
func (s *Streams) Count() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.places.Used()
}

func (s *Streams) report(add share.AddFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for account, held := range s.places.All() {
		add(share.Account(cmp.Or(account, auth.Services)), share.Streams, float64(held))
	}
}

// Inspect ends the streams whose keys a block revokes.
func (s *Streams) Inspect(block *ledger.Block) {
	if s.Count() == 0 {
		return
	}
	for name, account := range writtenAccounts(block) {
		s.revoke(name, account, block.Num)
	}
}

// writtenAccounts yields each account that a block writes, as often as it does.
func writtenAccounts(block *ledger.Block) iter.Seq2[string, *ledger.Account] {
	return func(yield func(string, *ledger.Account) bool) {
		for _, entry := range block.Entries {
			if !bytes.Contains(entry.Receipt, accountWrite) {
				continue
			}
			receipt, err := ledger.DecodeReceipt(entry.Receipt)
			if err != nil {
				continue // no reader gets past this block either
			}
			for _, write := range receipt.Writes {
				name, found := strings.CutPrefix(write.Key.Key, accountPrefix)
				if !found || write.Contract != ledger.AccountsContract {
					continue
				}
				var account ledger.Account
				_ = jsonx.Unmarshal(write.Value, &account) // a record that cannot be read lists no keys
				if !yield(name, &account) {
					return
				}
			}
		}
	}
}

func (s *Streams) revoke(name string, account *ledger.Account, block int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for open := range s.byAccount[name] {
		key := account.Key(open.KeyID)
		gone := key == nil || open.KeyDigest != "" && open.KeyDigest != key.Fingerprint()
		// An older block, seen while catching up, may be from before the key was added.
		if block > open.since && gone {
			open.end(ErrRevoked)
		}
	}
}

func (s *Streams) each(visit func(*stream)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, streams := range s.byAccount {
		for open := range streams {
			visit(open)
		}
	}
}
