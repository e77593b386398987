package hyperliquid

import (
	"sync"
	"time"
)

const (
	// pollingShare of the budget may go to watching idle leaders.
	pollingShare = 2.0 / 3
	// basePollWeight is a poll of one dex, with its share of a sweep, which reads the fills and the funds.
	basePollWeight = lightWeight + float64(heavyWeight+lightWeight)/pollsPerSweep
	// A leader that has missed forgetAfterPolls polls and a minute is no longer watched.
	forgetAfterPolls = 3
)

// pace knows the leaders whose polls weigh more than the least, because they use builders' dexes.
type pace struct {
	mutex    sync.Mutex
	extra    map[string]extraWeight // by leader
	interval time.Duration
}

type extraWeight struct {
	weight int
	at     time.Time
}

func (p *pace) note(leader string, builderDexes int, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.extra == nil {
		p.extra = map[string]extraWeight{}
	}
	if builderDexes == 0 {
		delete(p.extra, leader)
	} else {
		p.extra[leader] = extraWeight{builderDexes * lightWeight, now}
	}
}

// PollInterval implements venue.Venue.
func (v *Venue) PollInterval(leaders int) time.Duration {
	p, now := &v.pace, v.options.Now()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	weight := float64(leaders) * basePollWeight
	for leader, extra := range p.extra {
		if now.Sub(extra.at) > forgetAfterPolls*p.interval+time.Minute {
			delete(p.extra, leader)
		} else {
			weight += float64(extra.weight)
		}
	}
	seconds := weight / (v.budget.perSecond * pollingShare)
	p.interval = time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
	return p.interval
}
