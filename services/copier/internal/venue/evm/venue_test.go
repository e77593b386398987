//go:build full

package evm_test

import (
	"testing"

	"github.com/indenture/indenture/services/copier/internal/venue/venuetest"
)

func TestSuite(t *testing.T) {
	venuetest.Run(t, func(t *testing.T) venuetest.World {
		r := newRig(t)
		offer := func(string) { r.SetPool(r.gold, r.Quote, "1000000", "99600000") }
		offer("")
		return venuetest.World{
			Venue: r.venue, Leader: r.leader.String(), Follower: r.follower.String(), AgentKey: r.follower.Key,
			Market: r.gold.String(), Pool: true, Settle: r.Settle, Offer: offer,
			LeaderBuys: func(size string) {
				r.Buy(r.leader, r.gold, size)
				r.Settle()
			},
		}
	})
}
