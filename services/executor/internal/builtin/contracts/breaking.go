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

// refuseBreaking completes update with the stored ABI. A nil AfterABI means that the update keeps that one.
func refuseBreaking(c *contract.Context, update system.Update) error {
	var document jsonx.Raw
	_, err := c.Get(ledger.ABIKey(update.Before.ABIHash), &document)
	if err != nil {
		return err
	}
	update.BeforeABI, err = abi.Load(document)
	if err != nil {
		return fmt.Errorf("stored ABI of %s: %w", update.Before.Name, err)
	}
	if update.AfterABI == nil {
		update.AfterABI = update.BeforeABI
	}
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
