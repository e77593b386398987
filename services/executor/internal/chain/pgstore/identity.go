package pgstore

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// identity is what a replay has in common with its original: the id, followed by the nonce's key if it is signed.
type identity []byte

const (
	idBytes             = len(ledger.Hash{})
	signedIdentityBytes = idBytes + len(chain.DedupKey{})
)

func identityOf(tx *ledger.Transaction) identity {
	key, signed := tx.UsedNonce()
	if !signed {
		return slices.Clone(tx.ID[:])
	}
	return slices.Concat(tx.ID[:], key[:])
}

func (i identity) isWellFormed() bool { return len(i) == idBytes || i.isSigned() }

func (i identity) isSigned() bool { return len(i) == signedIdentityBytes }

func (i identity) id() ledger.Hash { return ledger.Hash(i) }

// nonceKey needs one that is signed.
func (i identity) nonceKey() chain.DedupKey { return chain.DedupKey(i[idBytes:]) }

// shortHash is what nonces.Of gives for its transaction.
func (i identity) shortHash() nonces.Hash {
	if i.isSigned() {
		return nonces.Shorten(i[idBytes:])
	}
	return nonces.Shorten(i)
}

// refuseReplay gives a *chain.DuplicateError if a transaction may not be in one ledger with this one.
func (i identity) refuseReplay(tx *ledger.Transaction) error {
	switch key, signed := tx.UsedNonce(); {
	case bytes.HasPrefix(i, tx.ID[:]):
		return &chain.DuplicateError{What: chain.UniqueID, Detail: tx.ID.String()}
	case i.isSigned() && signed && i.nonceKey() == key:
		return &chain.DuplicateError{What: chain.UniqueNonce, Detail: fmt.Sprintf("%.80q of %s", tx.Nonce, tx.Sender)}
	}
	return nil
}

const selectIdentities = `SELECT first, identity FROM frames WHERE first = ANY($1) AND identity IS NOT NULL`

// readIdentities visits those of the transactions at some positions, in any order. It unpacks no large one, or
// a sender could have megabytes read for each few hundred bytes that use such a transaction's nonce again.
func readIdentities(ctx context.Context, db querier, positions []int64, visit func(identity) error) error {
	var position int64
	var stored []byte
	large := map[int64]bool{}
	rows, _ := db.Query(ctx, selectIdentities, positions)
	if _, err := pgx.ForEachRow(rows, []any{&position, &stored}, func() error {
		if !identity(stored).isWellFormed() {
			return fmt.Errorf("position %d: %w", position, errNoncesDamaged)
		}
		large[position] = true
		return visit(stored)
	}); err != nil {
		return translate(err)
	}
	small := slices.DeleteFunc(slices.Clone(positions), func(position int64) bool { return large[position] })
	return readTransactions(ctx, db, small, func(_ chain.Committed, tx *ledger.Transaction) error {
		return visit(identityOf(tx))
	})
}
