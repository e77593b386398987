package hyperliquid_test

import (
	"testing"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

func TestAFollowCanBeArmedRightAfterItIsMade(t *testing.T) {
	fake, v := open(t, 1200)
	parties := venue.Parties{Leader: fake.Open("100000"), Follower: fake.Open("10000")}
	since, err := v.Admit(t.Context(), &parties, "")
	if err != nil {
		t.Fatal(err)
	}
	feed := v.Watch(parties.Leader)
	poll(t, feed, since)
	poll(t, feed, since)
	parties.Mode = rules.Live
	if _, err := v.Admit(t.Context(), &parties, fake.Approve(parties.Follower)); err != nil {
		t.Error(err)
	}
}

func TestTheLeastBudgetHasRoomForEveryRequest(t *testing.T) {
	r := newRig(t, hyperliquid.MinWeightPerMinute)
	parties := venue.Parties{Leader: r.leader, Follower: r.follower}
	for _, mode := range []rules.Mode{rules.Paper, rules.Live} {
		parties.Mode = mode
		_, err := r.venue.Admit(t.Context(), &parties, r.key)
		r.check(err)
		r.pass(time.Minute)
	}
	_, err := r.venue.CheckKey(t.Context(), r.follower, r.key)
	r.check(err)
	r.pass(time.Minute)
	r.account(r.follower, "xyz:CL", venue.Entry)
	r.pass(time.Minute)
	r.poll(r.venue.Watch(r.leader))
}
