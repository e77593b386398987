package pgstore

// These functions work on the connection of a backup or a restore, which has no search path. The
// database may be one that release 1 wrote.

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Moved follows the ledger's id in the head of a database that has been retired.
const Moved = " (it has moved)"

// ErrMoved refuses such a database.
var ErrMoved = errors.New("the ledger has moved: `indenture backup --move` retired this database, so that two " +
	"copies cannot both go on; restore that backup, or make another from this database if it is lost")

// Summary describes a ledger at its head.
type Summary struct {
	Ledger       string             `json:"ledger"`
	Blocks       int64              `json:"blocks"`
	Transactions int64              `json:"transactions"`
	Head         ledger.Hash        `json:"head"`
	Checkpoint   string             `json:"checkpoint"`
	Validators   []ledger.Validator `json:"validators"`
}

const selectSummary = `
SELECT ledger, block_num, size, id, checkpoint,
       coalesce((SELECT value FROM executor.state WHERE contract = $1 AND key = $2), '[]')
FROM executor.head JOIN executor.blocks USING (block_num)`

// Summarize also reports whether the database has been retired.
func Summarize(ctx context.Context, conn *pgx.Conn) (s Summary, retired bool, err error) {
	var migrated, upgrading bool
	if err := conn.QueryRow(ctx, `SELECT to_regclass('executor.head') IS NOT NULL, (`+selectUpgrading+`)`).
		Scan(&migrated, &upgrading); err != nil {
		return s, false, err
	}
	if upgrading {
		return s, false, ErrNotUpgraded
	}
	if !migrated {
		return s, false, ErrNoLedger
	}
	var validators []byte
	err = conn.QueryRow(ctx, selectSummary, ledger.ValidatorsKey.Contract, ledger.ValidatorsKey.Key).
		Scan(&s.Ledger, &s.Blocks, &s.Transactions, (*hashColumn)(&s.Head), &s.Checkpoint, &validators)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return s, false, ErrNoLedger
	case err != nil:
		return s, false, err
	case strings.HasSuffix(s.Ledger, UnfinishedImport):
		return s, false, fmt.Errorf("the database holds ledger %s; run the import again", s.Ledger)
	}
	s.Ledger, retired = strings.CutSuffix(s.Ledger, Moved)
	return s, retired, jsonx.Unmarshal(validators, &s.Validators)
}

// ExecutorKeys is empty until the first key has been replaced.
func ExecutorKeys(ctx context.Context, conn *pgx.Conn) (ledger.ExecutorKeys, error) {
	return executorKeysIn(ctx, conn)
}

func executorKeysIn(ctx context.Context, db querier) (keys ledger.ExecutorKeys, err error) {
	const query = `SELECT coalesce((SELECT value FROM executor.state WHERE contract = $1 AND key = $2), '[]')`
	var value []byte
	err = db.QueryRow(ctx, query, ledger.ExecutorKeysKey.Contract, ledger.ExecutorKeysKey.Key).Scan(&value)
	if err == nil {
		err = jsonx.Unmarshal(value, &keys)
	}
	return keys, err
}

// ContractVersions returns the records of sys.contracts whose keys have a prefix.
func ContractVersions(ctx context.Context, conn *pgx.Conn, prefix string) ([]*ledger.Contract, error) {
	const query = `SELECT value FROM executor.state WHERE contract = $1 AND starts_with(key, $2) ORDER BY key`
	rows, _ := conn.Query(ctx, query, ledger.ContractsContract, prefix)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (version *ledger.Contract, err error) {
		var value []byte
		err = row.Scan(&value)
		if err == nil {
			err = jsonx.Unmarshal(value, &version)
		}
		return version, err
	})
}

// Retire keeps every executor from a database, or lets them in again. It reports whether that is a change.
func Retire(ctx context.Context, conn *pgx.Conn, retire bool) (changed bool, err error) {
	summary, retired, err := Summarize(ctx, conn)
	if err != nil || retired == retire {
		return false, err
	}
	if retire {
		summary.Ledger += Moved
	}
	_, err = conn.Exec(ctx, `UPDATE executor.head SET ledger = $1, epoch = epoch + 1`, summary.Ledger)
	return err == nil, err
}

// Adopt makes a restored copy ready for an executor of its own.
func Adopt(ctx context.Context, conn *pgx.Conn, ledgerID string) error {
	const adopt = `
WITH freed AS (UPDATE executor.lease SET holder = 'nobody', url = '', expires_at = '-infinity')
UPDATE executor.head SET ledger = $1`
	_, err := conn.Exec(ctx, adopt, ledgerID)
	return err
}
