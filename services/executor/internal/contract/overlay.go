package contract

import (
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/jsonx"
)

// Changes are newer values for keys within one range. A nil value deletes.
type Changes map[string]jsonx.Raw

// Deletions is how many more items must be read underneath to still fill a page.
func (c Changes) Deletions() int {
	count := 0
	for _, value := range c {
		if value == nil {
			count++
		}
	}
	return count
}

// Over returns the first limit items once the changes are laid over base. Base is the start of the
// range, read with a limit of at least limit plus Deletions.
func (c Changes) Over(base []Item, limit int) []Item {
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
