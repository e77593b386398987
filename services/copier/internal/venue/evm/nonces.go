package evm

import (
	"maps"
	"sync"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// reservationTime is how long an order may take from being signed to being counted by the node.
const reservationTime = 30 * time.Second

// nonces keeps apart the orders that several follows of one wallet sign at once. It only saves time:
// of two orders with one nonce, as from two replicas, one trades and the other lapses.
type nonces struct {
	mutex    sync.Mutex
	reserved map[walletMarket]reservation
}

type walletMarket struct {
	wallet eth.Address
	market string
}

type reservation struct {
	next  eth.Number
	until time.Time
}

// reserve returns an order's first nonce, which is the node's pending one or later. count says how
// many the order needs if it starts there. An earlier order in the same market gives up its own: it
// has been sent, or was dropped and is being decided again.
func (n *nonces) reserve(
	order walletMarket, pending eth.Number, now time.Time, count func(first eth.Number) int,
) eth.Number {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	maps.DeleteFunc(n.reserved, func(other walletMarket, r reservation) bool {
		return other == order || now.After(r.until)
	})
	first := pending
	for other, r := range n.reserved {
		if other.wallet == order.wallet {
			first = max(first, r.next)
		}
	}
	if n.reserved == nil {
		n.reserved = map[walletMarket]reservation{}
	}
	n.reserved[order] = reservation{first + eth.Number(count(first)), now.Add(reservationTime)}
	return first
}

// release gives up the nonces of an order that will not be sent.
func (n *nonces) release(order walletMarket) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	delete(n.reserved, order)
}
