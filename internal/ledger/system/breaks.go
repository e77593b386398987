package system

import (
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// BundledNames are the contracts that come with the program. The ledger's rules depend on this list.
var BundledNames = []string{"token", "exchange"}

// HasBundledImage reports whether a contract runs the image that the program made for its name.
func HasBundledImage(contract *ledger.Contract) bool {
	return strings.HasPrefix(contract.Image, "indenture.local/bundled-"+contract.Name+":")
}

// Update is a step from one version of a contract to the next.
type Update struct {
	Before, After       *ledger.Contract
	BeforeABI, AfterABI *abi.ABI
}

// Breaks names what the update can break, apart from scheduled actions.
func (u Update) Breaks() []string {
	var breaks []string
	if HasBundledImage(u.Before) && !HasBundledImage(u.After) && u.Before.ImageHash != u.After.ImageHash {
		breaks = append(breaks, "other code replaces the bundled "+u.Before.Name)
	}
	if u.Before.SystemToken != "" && u.Before.SystemToken != u.After.SystemToken {
		breaks = append(breaks, "the system token is no longer "+u.Before.SystemToken)
	}
	for _, name := range u.AfterABI.ActionNames() {
		if u.AfterABI.Action(name).Migration && u.BeforeABI.Action(name) == nil && name != u.After.Migrating {
			breaks = append(breaks, fmt.Sprintf("the new migration %[1]s is not run (--migrate %[1]s runs it)", name))
		}
	}
	return append(breaks, abi.Breaks(u.BeforeABI, u.AfterABI)...)
}

// These bound the search for orphans, so that it stays within what one transaction may read.
const (
	orphanPageSize     = 100
	maxSearchedActions = 5_000
	maxSearchedBytes   = 4 << 20
)

// SchedulePages returns the records of a contract's scheduled actions that follow a key, in order.
type SchedulePages func(after string, limit int) ([]jsonx.Raw, error)

// Orphans names the contract's own scheduled actions that can run before the update and not after it.
// Where Breaks finds nothing, those are the ones that pin the version. The pins of other contracts do not
// count, or anybody could stand in the way of an update.
func (u Update) Orphans(pages SchedulePages) ([]string, error) {
	var orphans []string
	after, size := "", 0
	for count := 0; count < maxSearchedActions && size < maxSearchedBytes; count += orphanPageSize {
		records, err := pages(after, orphanPageSize)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			var scheduled ledger.Scheduled
			if err := jsonx.Unmarshal(record, &scheduled); err != nil {
				return nil, fmt.Errorf("a scheduled action of %s: %w", u.Before.Name, err)
			}
			if u.orphans(&scheduled) {
				orphans = append(orphans, scheduled.Name)
			}
			after, size = ledger.ScheduleKey(scheduled.Sender, scheduled.Name).Key, size+len(record)
		}
		if len(records) < orphanPageSize {
			break
		}
	}
	return orphans, nil
}

func (u Update) orphans(scheduled *ledger.Scheduled) bool {
	return scheduled.Action.Contract == u.Before.Name &&
		accepts(u.Before.Version, u.BeforeABI, scheduled) && !accepts(u.Before.Version+1, u.AfterABI, scheduled)
}

func accepts(version int, parsed *abi.ABI, scheduled *ledger.Scheduled) bool {
	action := &scheduled.Action
	declared := parsed.Action(action.Action)
	if declared == nil || action.Action == ledger.ConstructorAction ||
		action.Version != 0 && action.Version != version {
		return false
	}
	_, _, err := declared.Admit(scheduled.Sender, action.Args)
	return err == nil
}
