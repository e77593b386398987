package reports

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Listed is a collection, and how far its tables have come.
type Listed struct {
	*abi.Collection
	Contract string
	// Table is its name in SQL.
	Table    string
	Ready    bool
	BlockNum int64
}

const selectStatuses = `
SELECT id, obstacle IS NULL AND published, block_num FROM collections JOIN readiness USING (id) WHERE id = ANY ($1)`

// List returns the first collections that are wanted, by contract and name. It knows of all that the ledger had when it
// was called.
func (p *Projection) List(ctx context.Context, wanted func(contract, name string) bool, limit int) ([]*Listed, error) {
	request := Request{
		Contract: ledger.ContractsContract, MinBlock: p.chain.Tip().Head.Num,
		Deadline: time.Now().Add(postgres.ReadTimeout),
	}
	if err := p.await(ctx, request, func(int64) error { return nil }); errors.Is(err, behind) {
		return nil, problem.Unavailable("the list of collections cannot be read now: %s; try again", behind)
	}
	var all []*Listed
	known, byID := *p.collections.catalogue.Load(), map[int64]*Listed{}
	for _, contract := range slices.Sorted(maps.Keys(known)) {
		for _, t := range known[contract] {
			if len(all) < limit && wanted(contract, t.Name) {
				byID[t.id] = &Listed{
					Collection: t.Collection, Contract: contract,
					Table: publicSchema + "." + viewName(contract, t.Name),
				}
				all = append(all, byID[t.id])
			}
		}
	}
	var id, blockNum int64
	var ready bool
	rows, _ := p.pool.Query(ctx, selectStatuses, slices.Collect(maps.Keys(byID)))
	_, err := pgx.ForEachRow(rows, []any{&id, &ready, &blockNum}, func() error {
		byID[id].Ready, byID[id].BlockNum = ready, blockNum
		return nil
	})
	return all, err
}
