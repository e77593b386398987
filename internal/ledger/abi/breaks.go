package abi

import (
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

const maxBreaks = 100

// Breaks names the changes from one ABI to the next that can break a caller or a subscriber: args that admit less,
// results and events that promise less, and notifications that no longer arrive. Where it cannot tell, it names the
// change. The answer is the same on every machine, and takes at most maxComparisonSteps.
//
// Whether the answer is empty decides a transaction, so a change to that needs a new version of the rules.
func Breaks(before, after *ABI) []string {
	c := &comparison{budget: maxComparisonSteps}
	c.breaks = append(before.disclosures(after), chaincodeBreaks(before.fabric, after.fabric)...)
	for _, dropped := range before.Notifications {
		if !slices.Contains(after.Notifications, dropped) {
			c.breaks = append(c.breaks, "notification "+dropped.Contract+"/"+dropped.Action+" was removed")
		}
	}
	for _, name := range before.ActionNames() {
		old, next := before.actions[name], after.actions[name]
		switch {
		case name == ledger.ConstructorAction || old.Migration: // nobody can call these
		case next == nil || next.Migration:
			c.breaks = append(c.breaks, "action "+name+" was removed")
		default:
			if old.Query != next.Query {
				c.breaks = append(c.breaks, fmt.Sprintf("action %s: query changed from %t to %t", name, old.Query,
					next.Query))
			}
			c.schemas("action "+name+": args", old.args, next.args, false)
			c.schemas("action "+name+": result", next.result, old.result, true)
		}
	}
	for _, name := range before.EventNames() {
		if next := after.events[name]; next == nil {
			c.breaks = append(c.breaks, "event "+name+" was removed")
		} else {
			c.schemas("event "+name+": args", next, before.events[name], true)
		}
	}
	c.breaks = append(c.breaks, collectionBreaks(before, after)...)
	if len(c.breaks) > maxBreaks || c.budget < 0 {
		return append(c.breaks[:min(len(c.breaks), maxBreaks)], "the ABIs differ in more than can be listed")
	}
	return c.breaks
}
