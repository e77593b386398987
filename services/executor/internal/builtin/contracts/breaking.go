package contracts

import (
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// compare completes update with the stored ABI, and acts on what differs.
func compare(c *contract.Context, update system.Update, args system.UpdateContract) error {
	if !c.Rules.Has(ledger.BreakingUpdatesRefused) && !c.Rules.Has(ledger.Collections) {
		return nil
	}
	var document jsonx.Raw
	_, err := c.Get(ledger.ABIKey(update.Before.ABIHash), &document)
	if err != nil {
		return err
	}
	update.BeforeABI, err = abi.LoadFor(update.Before, document)
	if err != nil {
		return fmt.Errorf("stored ABI of %s: %w", update.Before.Name, err)
	}
	if update.After.ABIHash == update.Before.ABIHash {
		update.AfterABI = update.BeforeABI
	}
	if err := planTasks(c, update, args); err != nil || args.AllowBreaking {
		return err
	}
	return refuseBreaking(c, update)
}

func refuseBreaking(c *contract.Context, update system.Update) error {
	if breaks := update.Breaks(); len(breaks) > 0 {
		return ledger.Refuse("breaking_change", update.Before.Name, errors.New(summarise(breaks)))
	}
	orphans, err := update.Orphans(func(after string, limit int) ([]jsonx.Raw, error) {
		keys := ledger.PrefixRange(ledger.ScheduleContract, ledger.ScheduleKey(update.Before.Name, "").Key)
		items, err := c.Reader.Range(c.Ctx, keys.After(after), limit)
		records := make([]jsonx.Raw, len(items))
		for i, item := range items {
			records[i] = item.Value
		}
		return records, err
	})
	if err == nil && len(orphans) > 0 {
		return ledger.Refuse("breaking_change/schedule", update.Before.Name, orphans[0])
	}
	return err
}

func summarise(breaks []string) string {
	const shown = 5
	if len(breaks) > shown {
		breaks = append(breaks[:shown], fmt.Sprintf("and %d more", len(breaks)-shown))
	}
	return strings.Join(breaks, "; ")
}
