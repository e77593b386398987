package pgstore

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const lockRows = `SELECT FROM state WHERE contract = $1 AND key = ANY($2) ORDER BY key FOR UPDATE`

// The arrays are unnested side by side in a SELECT list, which streams them. In FROM, each would be copied first.
const updateRows = `
WITH done AS (
    UPDATE state SET value = c.value, position = c.position, block_num = $6
    FROM (SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::bigint[]))
        AS c (contract, key, replaces, value, position)
    WHERE state.contract = c.contract AND state.key = c.key AND state.position = c.replaces RETURNING 1)
SELECT require(count(*) = cardinality($1), 'a row is not the version that was read') FROM done`

const deleteRows = `
WITH done AS (
    DELETE FROM state
    USING (SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[])) AS c (contract, key, replaces)
    WHERE state.contract = c.contract AND state.key = c.key AND state.position = c.replaces RETURNING 1)
SELECT require(count(*) = cardinality($1), 'a row is not the version that was read') FROM done`

const insertRows = `
INSERT INTO state (contract, key, value, position, block_num)
SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::bigint[]), $5`

// writeState updates and deletes rows, each only if it is the version that was read. For a new row, the primary
// key makes the same check.
func writeState(tx *pipeline, blockNum int64, net []chain.Change) {
	var created, updated, deleted changeRows
	var locks []string
	for i := range net {
		c := &net[i]
		if c.Contract == ledger.LocksContract {
			locks = append(locks, c.Key.Key)
		}
		switch existed := c.Replaced.Value != nil; {
		case existed && c.Value != nil:
			updated.add(c, len(net)-i)
		case existed:
			deleted.add(c, len(net)-i)
		case c.Value != nil:
			created.add(c, len(net)-i)
		}
	}
	if len(locks) > 0 {
		tx.Queue(lockRows, ledger.LocksContract, locks)
	}
	if r := &updated; len(r.keys) > 0 {
		tx.Queue(updateRows, r.contracts, r.keys, r.replaces, r.values, r.positions, blockNum)
	}
	if r := &deleted; len(r.keys) > 0 {
		tx.Queue(deleteRows, r.contracts, r.keys, r.replaces)
	}
	if r := &created; len(r.keys) > 0 {
		tx.Queue(insertRows, r.contracts, r.keys, r.values, r.positions, blockNum)
	}
}

// changeRows are changes by column.
type changeRows struct {
	contracts, keys, values []string
	replaces, positions     []int64
}

// add is told how many changes may yet come.
func (r *changeRows) add(c *chain.Change, left int) {
	if r.keys == nil {
		r.contracts, r.keys, r.values = make([]string, 0, left), make([]string, 0, left), make([]string, 0, left)
		r.replaces, r.positions = make([]int64, 0, left), make([]int64, 0, left)
	}
	r.contracts, r.keys = append(r.contracts, c.Contract), append(r.keys, c.Key.Key)
	r.replaces, r.positions = append(r.replaces, c.Replaced.Position), append(r.positions, c.Position)
	r.values = append(r.values, string(c.Value))
}
