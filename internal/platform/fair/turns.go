package fair

// maxIdle bounds the idle holders whose service is remembered. Past it, the least served is forgotten.
const maxIdle = 100_000

// Turns decides who is served next: the ready holder that has had the least service. Service is
// any measured cost, such as nanoseconds. A holder saves up nothing while it is idle, and does not
// lose a debt by going idle. The zero value is ready for use.
type Turns[K comparable] struct {
	// level is the service of the least served ready holder, as last seen. A newcomer starts there.
	level       int64
	seq         uint64
	byHolder    map[K]*rank[K]
	ready, idle ranking[K]
}

// Ready says that a holder has work. It does nothing if the holder is ready already.
func (t *Turns[K]) Ready(holder K) {
	r := t.entry(holder)
	if t.ready.has(r) {
		return
	}
	if t.idle.has(r) {
		t.idle.remove(r)
	}
	t.seq++
	r.score, r.seq = max(r.score, t.level), t.seq
	t.ready.add(r)
}

// Idle says that a holder has no more work.
func (t *Turns[K]) Idle(holder K) {
	if r := t.byHolder[holder]; r != nil && t.ready.has(r) {
		t.ready.remove(r)
		t.idle.add(r)
		t.forget()
	}
}

// Next names the least served ready holder that accept agrees to; a nil accept agrees to all. The
// holder stays ready. Each holder that accept turns down adds O(1) to the call.
func (t *Turns[K]) Next(accept func(K) bool) (holder K, ok bool) {
	r := t.ready.first(0, accept)
	if r == nil {
		return holder, false
	}
	t.level = max(t.level, t.ready[0].score)
	t.forget()
	return r.holder, true
}

// Charge adds to a holder's service, and puts it behind others that have had as much. Charge an
// estimate when work starts, and the difference, which may be negative, when its cost is known.
func (t *Turns[K]) Charge(holder K, cost int64) {
	r := t.entry(holder)
	t.seq++
	r.score, r.seq = r.score+cost, t.seq
	switch {
	case t.ready.has(r):
		t.ready.reorder(r)
		return
	case t.idle.has(r):
		t.idle.reorder(r)
	default:
		t.idle.add(r)
	}
	t.forget()
}

// Lead is how much more service a holder has had than a newcomer would start with.
func (t *Turns[K]) Lead(holder K) int64 {
	if r := t.byHolder[holder]; r != nil {
		return max(r.score-t.level, 0)
	}
	return 0
}

// Len counts the ready holders.
func (t *Turns[K]) Len() int { return len(t.ready) }

func (t *Turns[K]) entry(holder K) *rank[K] {
	r := t.byHolder[holder]
	if r == nil {
		if t.byHolder == nil {
			t.byHolder = map[K]*rank[K]{}
		}
		r = &rank[K]{holder: holder, score: t.level}
		t.byHolder[holder] = r
	}
	return r
}

// forget drops the idle holders that are no different from a newcomer.
func (t *Turns[K]) forget() {
	for len(t.idle) > maxIdle || len(t.idle) > 0 && t.idle[0].score <= t.level {
		delete(t.byHolder, t.idle[0].holder)
		t.idle.remove(t.idle[0])
	}
}
