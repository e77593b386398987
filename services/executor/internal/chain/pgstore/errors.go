package pgstore

import (
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// translate turns what Postgres reports into the errors of package chain, and leaves others as they are.
func translate(err error) error {
	if err == nil {
		return nil
	}
	if pgerror.IsUnavailable(err) {
		return fmt.Errorf("%w: %w", chain.ErrUnavailable, err)
	}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		return err
	}
	switch refusal.Code {
	case pgerrcode.RaiseException: // from require, which the statements give these errors' texts
		for _, known := range []error{chain.ErrFenced, chain.ErrWrongParent, chain.ErrStaleVersion} {
			if refusal.Message == known.Error() {
				return known
			}
		}
	case pgerrcode.UniqueViolation:
		switch refusal.ConstraintName {
		case "idempotency_keys_pkey":
			return &chain.DuplicateError{What: chain.UniqueIdempotencyKey, Detail: refusal.Detail}
		case "state_pkey":
			return fmt.Errorf("%w: %s", chain.ErrStaleVersion, refusal.Detail)
		}
	}
	return err
}
