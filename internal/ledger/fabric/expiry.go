package fabric

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// A collection's blockToLive was chosen for blocks of seconds, and this ledger can make a thousand in one. So it
// counts periods, which are cut as an orderer cuts blocks: a chaincode's write opens one, and a timer ends it.
const (
	// Period is an orderer's default batch time-out.
	Period = 2 * time.Second
	// PeriodsKey holds the number of periods that have ended.
	PeriodsKey = "periods"

	expiryPrefix = "x:"
)

// Expires returns the period with whose end a value goes that is written in another, or zero if it stays.
func (c *Collection) Expires(written int64) int64 {
	if c.BlocksToLive == 0 {
		return 0
	}
	return written + c.BlocksToLive + 1
}

// ExpiryKey is a place in the queue of all that expires. It stays when its value is replaced or deleted, since the
// past value must still be erased.
func ExpiryKey(period int64, key HashedKey) string { return expiryBound(period) + ":" + key.String() }

func expiryBound(period int64) string { return fmt.Sprintf("%s%019d", expiryPrefix, period) }

// DueExpiries covers the ExpiryKeys up to a period, and that period's.
func DueExpiries(contract string, period int64) ledger.Range {
	return ledger.Range{Contract: contract, Start: expiryPrefix, End: expiryBound(period + 1)}
}

// ParseExpiryKey undoes ExpiryKey.
func ParseExpiryKey(stored string) (period int64, key HashedKey, err error) {
	digits, rest, _ := strings.Cut(strings.TrimPrefix(stored, expiryPrefix), ":")
	if period, err = strconv.ParseInt(digits, 10, 64); err != nil {
		return 0, key, err
	}
	key, err = parseHashedKey(rest)
	return period, key, err
}
