package evm

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// maxDelay keeps a chain that has stopped finalising from making very old entries look fresh.
	maxDelay = time.Hour
	// delayPeriod is longer than the steps in which a tag moves, so that a period sees a longest delay.
	delayPeriod = 30 * time.Minute
)

// finality knows which block is final, and how long that takes.
type finality struct {
	tag   string
	depth eth.Number

	mutex sync.Mutex
	final eth.Header
	// longest holds the longest delays of this period and the one before.
	longest     [2]time.Duration
	periodStart time.Time
}

// blocks returns the newest block and the newest final one.
func (f *finality) blocks(ctx context.Context, client *eth.Client) (head, final eth.Header, err error) {
	head, err = client.Header(ctx, eth.Latest)
	if err != nil {
		return head, final, err
	}
	if f.tag == "" {
		final, err = client.Header(ctx, head.Number-min(head.Number, f.depth))
	} else {
		final, err = client.Header(ctx, f.tag)
		if eth.Refused(err) {
			err = fmt.Errorf("on a chain without the tag %s, set --evm-finality to a number of blocks: %w", f.tag, err)
		}
	}
	if err != nil {
		return head, final, err
	}
	final = f.note(head, final)
	if head.Number < final.Number {
		head = final
	}
	return head, final, nil
}

// note never goes back. A provider's nodes differ, and the balances of an earlier block would lack a
// swap that has been booked.
func (f *finality) note(head, final eth.Header) eth.Header {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if final.Number >= f.final.Number {
		f.final = final
	}
	if head.Time().Sub(f.periodStart) > delayPeriod {
		f.longest, f.periodStart = [2]time.Duration{0, f.longest[0]}, head.Time()
	}
	f.longest[0] = max(f.longest[0], head.Time().Sub(f.final.Time()))
	return f.final
}

// delay returns how long blocks have lately taken to become final.
func (f *finality) delay() time.Duration {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return min(maxDelay, max(f.longest[0], f.longest[1]))
}
