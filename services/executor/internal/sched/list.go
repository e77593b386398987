package sched

// list is a set that adds and removes in constant time. Its order is arbitrary but, unlike a map's,
// the same whenever the steps are the same.
type list[T listItem] []T

type listItem interface {
	comparable
	listIndex() *int
}

// listed is embedded in what can be in one list at a time.
type listed struct{ index int }

func (l *listed) listIndex() *int { return &l.index }

func (l *list[T]) add(item T) {
	*item.listIndex() = len(*l)
	*l = append(*l, item)
}

func (l *list[T]) remove(item T) {
	assert(l.contains(item), "only what is in a list can be removed from it")
	items, index := *l, *item.listIndex()
	last := len(items) - 1
	items[index] = items[last]
	*items[index].listIndex() = index
	clear(items[last:])
	*l = items[:last]
}

func (l list[T]) contains(item T) bool {
	index := *item.listIndex()
	return index < len(l) && l[index] == item
}
