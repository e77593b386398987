package demo

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Rounds of payments come in waves, between these rates a second.
	slowest, fastest = 1.0, 4.0
	wave             = 50 * time.Second

	seats             = 8
	seatPause         = 5 * time.Second
	coordinationPause = 15 * time.Second
	orders            = 20
)

var memos = []string{"coffee", "rent", "train tickets", "books", "lunch", "thank you!", "déjeuner"}

// pay has some shoppers each pay the next at the same time, now and then more than they have.
func (c cast) pay(ctx context.Context) (time.Duration, error) {
	var round errgroup.Group
	order := rand.Perm(len(shoppers))
	for i := range 1 + rand.N(len(shoppers)) {
		from, to, amount := shoppers[order[i]], shoppers[order[(i+1)%len(order)]], hundredths(0.01+20*rand.Float64())
		if rand.N(40) == 0 {
			amount = "5000"
		}
		round.Go(func() error {
			return send(ctx, c[from], action("token", "transfer",
				args{"to": to, "amount": amount, "symbol": cash, "memo": pick(memos)}))
		})
	}
	phase := 2 * math.Pi * float64(time.Now().UnixNano()%int64(wave)) / float64(wave)
	rate := slowest + (fastest-slowest)*(1+math.Sin(phase))/2
	return time.Duration(float64(time.Second) / rate), round.Wait()
}

// bookSeat locks a seat for a guest, and commits or rolls back after a while. The lease ends a lock
// that the demo is stopped in the middle of.
func (c cast) bookSeat(ctx context.Context) (time.Duration, error) {
	client, path, guest := c[shoppers[0]], fmt.Sprintf("/v1/locks/demo.seat-%d/", 1+rand.N(seats)), pick(shoppers)
	if err := client.Do(ctx, http.MethodPost, path+"set", args{"value": guest, "lease": "1m"}, nil); err != nil {
		return seatPause, err
	}
	rest(ctx, "locks", seatPause, nil)
	return time.Second, client.Do(ctx, http.MethodPost, path+pick([]string{"commit", "commit", "rollback"}),
		args{"value": guest}, nil)
}

// coordinate changes two keys by two-phase commit.
func (c cast) coordinate(ctx context.Context) (time.Duration, error) {
	order := fmt.Sprintf("demo.order-%d", 1+rand.N(orders))
	changes := []args{{"key": order + ".payment", "value": hundredths(100 * rand.Float64())},
		{"key": order + ".parcel", "value": "shipped"}}
	return coordinationPause, c[shoppers[1]].Do(ctx, http.MethodPost, "/v1/coordinations",
		args{"participants": []args{{"name": "local", "changes": changes}}}, nil)
}
