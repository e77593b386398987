package contract

import (
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Changes are newer values for keys within one range. A nil value deletes.
type Changes map[string]jsonx.Raw

// ChangesIn returns the writes that lie in a range.
func ChangesIn(keys ledger.Range, writes map[ledger.Key]jsonx.Raw) Changes {
	changes := Changes{}
	for key, value := range writes {
		if key.Contract == keys.Contract && keys.Contains(key.Key) {
			changes[key.Key] = value
		}
	}
	return changes
}

// ReadRange returns the first limit items of one range.
type ReadRange func(limit int) ([]Item, error)

// Over returns the first limit items of a range once the changes are laid over it. It reads once.
func (c Changes) Over(below ReadRange, limit int) ([]Item, error) {
	return Overlay(func() Changes { return c }, below, limit)
}

// Overlay is Over for changes that may grow while the range is read. It asks for them again after each
// read, and reads more if they have made the page short.
func Overlay(changes func() Changes, below ReadRange, limit int) ([]Item, error) {
	for wanted := limit + changes().deletions(); ; wanted *= 2 {
		base, err := below(wanted)
		if err != nil {
			return nil, err
		}
		items := changes().merge(base, limit)
		readAll := len(base) < wanted
		if readAll || len(items) == limit && items[limit-1].Key <= base[wanted-1].Key {
			return items, nil
		}
	}
}

// deletions is how many more items must be read underneath to still fill a page.
func (c Changes) deletions() int {
	count := 0
	for _, value := range c {
		if value == nil {
			count++
		}
	}
	return count
}

func (c Changes) merge(base []Item, limit int) []Item {
	if len(c) == 0 {
		return base[:min(limit, len(base))]
	}
	items := make([]Item, 0, len(base)+len(c))
	for _, item := range base {
		if _, changed := c[item.Key]; !changed {
			items = append(items, item)
		}
	}
	for key, value := range c {
		if value != nil {
			items = append(items, Item{key, value})
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	return items[:min(limit, len(items))]
}
