package audit

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// Seed imports a running ledger into a validator's database, unless that holds a ledger already. An import
// runs no contract, so the validator then needs no image of an old version.
func Seed(ctx context.Context, source *client.Client, databaseURL string, progress Progress) error {
	db, err := pgstore.Open(ctx, databaseURL)
	if err != nil {
		return err
	}
	stored, err := db.LedgerID(ctx)
	db.Close()
	if err != nil || stored != "" && !strings.HasSuffix(stored, pgstore.UnfinishedImport) {
		return err
	}
	reader, writer := io.Pipe()
	exporting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, err := Export(exporting, Exporting{Ledger: source}, writer)
		writer.CloseWithError(err)
	}()
	_, err = Import(ctx, Importing{DatabaseURL: databaseURL, Progress: progress}, reader)
	return errors.Join(err, reader.Close())
}
