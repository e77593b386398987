package audit

import "iter"

// rows is a scan that shows its next row before it is taken.
type rows[T any] struct {
	pull func() (T, error, bool)
	stop func()
	next *T
}

func openRows[T any](scan iter.Seq2[T, error]) *rows[T] {
	r := &rows[T]{}
	r.pull, r.stop = iter.Pull2(scan)
	return r
}

// peek returns nil at the end.
func (r *rows[T]) peek() (*T, error) {
	if r.next == nil {
		row, err, ok := r.pull()
		if err != nil || !ok {
			return nil, err
		}
		r.next = &row
	}
	return r.next, nil
}

// takeIf returns the next row if it is wanted, and otherwise nil.
func (r *rows[T]) takeIf(wanted func(*T) bool) (*T, error) {
	row, err := r.peek()
	if row == nil || !wanted(row) {
		return nil, err
	}
	r.next = nil
	return row, nil
}

func always[T any](*T) bool { return true }
