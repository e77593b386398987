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
	// maxLines is how many lines one instance works on at a time. Its contract may ask for fewer.
	maxLines = 256
	// growthPause is how long a pool makes do with its instances after a further one failed to start.
	growthPause = 5 * time.Second
	// demotion is how long after a time-out a contract's new containers give way to others, so that
	// one which loops in every call cannot take their processor time.
	demotion = time.Minute
)

// errPoolClosed sends a caller back to look for the pool that took this one's place.
var errPoolClosed = errors.New("the pool is closed")

type poolKey struct {
	name, imageHash string
	aside           bool
}

// pool shares the instances of one image among the runs that want it. Each waiting exchange is a
// caller of Run, so the queue is as bounded as they are.
type pool struct {
	host *Host
	poolKey
	// debugged pools have the one instance that connected, and no time-out.
	debugged bool

	mu           sync.Mutex
	image        string
	version      int
	used         time.Time
	ready        []*instance // oldest first, so that the newest go idle when the load falls
	starting     bool
	growAfter    time.Time
	demotedUntil time.Time
	waiting      []*exchange
	closed       bool
}

func (p *pool) place(target *ledger.Contract, x *exchange) error {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return errPoolClosed
	}
	p.image, p.version, p.used = target.Image, max(p.version, target.Version), time.Now()
	if len(p.waiting) == 0 && p.seat(x) {
		p.mu.Unlock()
		return nil
	}
	placed := make(chan error, 1)
	x.placed, p.waiting = placed, append(p.waiting, x)
	p.dispatch()
	p.mu.Unlock()

	select {
	case err := <-placed:
		return err
	case <-x.ctx.Done():
	case <-x.recall:
	}
	p.mu.Lock()
	p.waiting = slices.DeleteFunc(p.waiting, func(other *exchange) bool { return other == x })
	seated := x.instance != nil
	p.mu.Unlock()
	if seated {
		p.release(x)
	}
	return cmp.Or(x.ctx.Err(), contract.ErrRecalled)
}

// seat gives an exchange to the first instance with room for it.
func (p *pool) seat(x *exchange) bool {
	alone := x.alone && !p.debugged
	if alone && p.countReserved() >= max(1, p.host.config.ContractContainers-1) {
		return false // one is left for the calls that are under no suspicion
	}
	for _, in := range p.ready {
		if load := len(in.exchanges); in.reserved || load >= in.concurrency || alone && load > 0 {
			continue
		}
		x.fit(in)
		in.exchanges[x.id], in.reserved = x, alone
		return true
	}
	return false
}

func (p *pool) countReserved() (count int) {
	for _, in := range p.ready {
		if in.reserved {
			count++
		}
	}
	return count
}

// dispatch seats those who wait, oldest first, and starts an instance if some are left.
func (p *pool) dispatch() {
	if len(p.waiting) == 0 {
		return
	}
	mayGrow := !p.debugged && (len(p.ready) == 0 ||
		len(p.ready) < p.host.config.ContractContainers && time.Now().After(p.growAfter))
	full, wanted := false, false
	p.waiting = slices.DeleteFunc(p.waiting, func(x *exchange) bool {
		if !full && p.seat(x) {
			x.placed <- nil
			return true
		}
		reserved := p.countReserved()
		wanted = wanted || !x.alone || reserved < max(1, p.host.config.ContractContainers-1)
		// Where no empty instance is on its way, others hold back until one has emptied.
		full = full || !x.alone || !mayGrow && reserved == 0
		return false
	})
	if wanted && mayGrow && !p.starting {
		p.starting = true
		go p.grow(p.image, time.Now().Before(p.demotedUntil))
	}
}

func (p *pool) demote() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.demotedUntil = time.Now().Add(demotion)
}

// release gives an exchange's seat back.
func (p *pool) release(x *exchange) {
	in := x.instance
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(in.exchanges, x.id)
	if len(in.exchanges) == 0 {
		in.reserved, in.idleSince = false, time.Now()
		if in.retired {
			in.stop()
		}
	}
	p.dispatch()
}

// admit takes in an instance that has connected, unless it has been lost since.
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

// failStart passes a failed start on to those who wait, unless other instances can serve them.
func (p *pool) failStart(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting, p.growAfter = false, time.Now().Add(growthPause)
	if len(p.ready) == 0 {
		p.turnAway(cause)
	}
	p.dispatch()
}

func (p *pool) turnAway(cause error) {
	failed, isFailure := errors.AsType[*contract.Failure](cause)
	for _, x := range p.waiting {
		if isFailure {
			own := *failed
			own.Unstarted, cause = true, &own
		}
		x.placed <- cause
	}
	p.waiting = nil
}

// retire gives an instance no more calls, and stops it once it has none. It reports whether the
// instance has, or since its retirement had, more than one line to blame.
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
	in.retired, in.shared = true, len(in.exchanges) > 1
	p.ready = slices.DeleteFunc(p.ready, func(other *instance) bool { return other == in })
	if len(in.exchanges) == 0 {
		in.stop()
	}
	p.dispatch()
}

// find returns the exchange that an instance knows by id, or nil.
func (p *pool) find(in *instance, id string) *exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return in.exchanges[id]
}
