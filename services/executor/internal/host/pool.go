package host

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// growthPause is how long a pool waits to grow again after an extra instance failed to start.
	growthPause = 5 * time.Second
	// lowPriorityPeriod is how long after a time-out a contract's new containers have low priority. A contract
	// that loops in every call then cannot take the processor from the others.
	lowPriorityPeriod = time.Minute
)

// errPoolClosed tells a caller to look the pool up again.
var errPoolClosed = errors.New("the pool is closed")

type poolKey struct {
	name, owner     string
	imageHash       string
	protocol        ledger.Protocol
	scratch, replay bool
	query           bool
	confidential    bool
	peer            peer
}

func keyOf(target *ledger.Contract, replay bool) poolKey {
	return poolKey{
		name: target.Name, owner: target.Owner, imageHash: target.ImageHash, protocol: target.Speaks(),
		scratch: target.Scratch, replay: replay, confidential: target.Confidential,
	}
}

// pool shares the instances of one image among the runs that want it. Each waiting delivery has a
// caller blocked in Run, so the number of callers bounds the queue.
type pool struct {
	host *Host
	poolKey
	// debugged is set if the pool's only instance is a debugger. Its calls have no time-out.
	debugged bool

	mu               sync.Mutex
	image            string
	version          int
	used             time.Time
	ready            []*instance // oldest first, so that the newest go idle when the load falls
	starting         bool
	growAfter        time.Time
	lowPriorityUntil time.Time
	waiting          []*delivery // by turn
	closed           bool
}

func (p *pool) place(target *ledger.Contract, d *delivery) error {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return errPoolClosed
	}
	p.image, p.version, p.used = target.Image, max(p.version, target.Version), time.Now()
	if in := p.instanceFor(d); in != nil && len(p.waiting) == 0 {
		p.assign(d, in)
		p.mu.Unlock()
		return nil
	}
	placed := make(chan error, 1)
	d.placed = placed
	p.enqueue(d)
	p.dispatch()
	p.mu.Unlock()

	select {
	case err := <-placed:
		return err
	case <-d.ctx.Done():
	case <-d.recall:
	}
	p.mu.Lock()
	p.waiting = slices.DeleteFunc(p.waiting, func(other *delivery) bool { return other == d })
	assigned := d.instance != nil
	p.mu.Unlock()
	if assigned {
		p.release(d)
	}
	return cmp.Or(d.ctx.Err(), contract.ErrRecalled)
}

// enqueue has payers take turns, so that one with nothing waiting goes ahead of another's backlog.
func (p *pool) enqueue(d *delivery) {
	if len(p.waiting) > 0 {
		d.turn = p.waiting[0].turn + 1
	}
	for _, other := range p.waiting {
		if other.payer == d.payer {
			d.turn = other.turn + 1
		}
	}
	at := len(p.waiting)
	for at > 0 && p.waiting[at-1].turn > d.turn {
		at--
	}
	p.waiting = slices.Insert(p.waiting, at, d)
}

// instanceFor returns the first instance with room for the delivery, or nil.
func (p *pool) instanceFor(d *delivery) *instance {
	alone := p.runsAlone(d)
	if alone && p.countReserved() >= p.maxReserved() {
		return nil
	}
	for _, in := range p.ready {
		if load := len(in.deliveries); !in.reserved && load < in.features.Concurrency && (!alone || load == 0) {
			return in
		}
	}
	return nil
}

func (p *pool) assign(d *delivery, in *instance) {
	d.fit(in)
	in.deliveries[d.ID], in.reserved = d, p.runsAlone(d)
}

func (p *pool) runsAlone(d *delivery) bool { return d.alone && !p.debugged }

// maxReserved leaves one instance for the calls that need not run alone, if the pool may have several.
func (p *pool) maxReserved() int { return max(1, p.host.config.ContractContainers-1) }

func (p *pool) countReserved() (count int) {
	for _, in := range p.ready {
		if in.reserved {
			count++
		}
	}
	return count
}

// dispatch assigns waiting deliveries in turn, and starts an instance if some still wait.
func (p *pool) dispatch() {
	if len(p.waiting) == 0 {
		return
	}
	mayGrow := !p.debugged && (len(p.ready) == 0 ||
		len(p.ready) < p.host.config.ContractContainers && time.Now().After(p.growAfter))
	full, wanted := false, false
	p.waiting = slices.DeleteFunc(p.waiting, func(d *delivery) bool {
		if !full {
			if in := p.instanceFor(d); in != nil {
				p.assign(d, in)
				d.placed <- nil
				return true
			}
		}
		reserved := p.countReserved()
		wanted = wanted || !d.alone || reserved < p.maxReserved()
		// A call that runs alone needs an empty instance. If none is coming, later calls wait so that one drains.
		full = full || !d.alone || !mayGrow && reserved == 0
		return false
	})
	if wanted && mayGrow && !p.starting {
		p.starting = true
		go p.grow(p.image, time.Now().Before(p.lowPriorityUntil))
	}
}

func (p *pool) lowerPriority() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lowPriorityUntil = time.Now().Add(lowPriorityPeriod)
}

// release frees the room that a delivery took in its instance.
func (p *pool) release(d *delivery) {
	in := d.instance
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(in.deliveries, d.ID)
	if len(in.deliveries) == 0 {
		in.reserved, in.idleSince = false, time.Now()
		if in.retired {
			in.stop()
		}
	}
	p.dispatch()
}

// admit adds a connected instance to the pool, unless the instance has been lost since.
func (p *pool) admit(in *instance) (admitted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.retired {
		return false
	}
	p.starting, p.ready, in.idleSince = false, append(p.ready, in), time.Now()
	p.dispatch()
	return true
}

// failStart passes a failed start on to the waiting deliveries, unless other instances can serve them.
func (p *pool) failStart(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting, p.growAfter = false, time.Now().Add(growthPause)
	if len(p.ready) == 0 {
		p.failWaiting(cause)
	}
	p.dispatch()
}

func (p *pool) failWaiting(cause error) {
	failed, isFailure := errors.AsType[*contract.Failure](cause)
	for _, d := range p.waiting {
		if isFailure {
			own := *failed
			own.Unstarted, cause = true, &own
		}
		d.placed <- cause
	}
	p.waiting = nil
}

// retire gives an instance no more calls, and stops it once it has none. It reports whether the
// instance had several deliveries when it was first retired, so that any of them may be to blame.
func (p *pool) retire(in *instance) (shared bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(in)
	return in.shared
}

func (p *pool) retireLocked(in *instance) {
	if in.retired {
		return
	}
	in.retired, in.shared = true, len(in.deliveries) > 1
	p.ready = slices.DeleteFunc(p.ready, func(other *instance) bool { return other == in })
	if len(in.deliveries) == 0 {
		in.stop()
	}
	p.dispatch()
}

// find returns the delivery that an instance knows by id, or nil.
func (p *pool) find(in *instance, id string) *delivery {
	p.mu.Lock()
	defer p.mu.Unlock()
	return in.deliveries[id]
}
