package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func fill(room *Room[int], holder int) {
	for room.Take(holder, 1) {
	}
}

func TestALoneHolderFillsMostOfARoomAndNewcomersStillFit(t *testing.T) {
	room := NewRoom[int](60_000)
	fill(room, 0)
	if held := room.Held(0); held != 50_000 {
		t.Fatalf("a lone holder got %d", held)
	}
	for holder := 1; holder <= 64; holder++ {
		fill(room, holder)
		if room.Held(holder) < 58 {
			t.Fatalf("holder %d got %d", holder, room.Held(holder))
		}
	}
	if room.Used() > 60_000 {
		t.Fatalf("%d are used", room.Used())
	}
}

func TestGreedyHoldersOfARoomEndUpEqualAsItDrains(t *testing.T) {
	room := NewRoom[int](10_000)
	for range 200 {
		for holder := range 3 {
			room.Add(holder, -room.Held(holder)/10)
			fill(room, holder)
		}
	}
	if first, last := room.Held(0), room.Held(2); first > last*11/10 || last < 2500 {
		t.Fatalf("the first has %d and the last %d", first, last)
	}
}

func TestTheLargestHolderLosesItsNewestPlaces(t *testing.T) {
	places := NewPlaces[string, int](6)
	for i := range 6 {
		if place, out := places.Take("greedy", i); place == nil || out != nil {
			t.Fatalf("place %d was not free", i)
		}
	}
	for _, want := range []int{5, 4, 3} {
		_, out := places.Take("honest", 0)
		if out == nil || out.Holder != "greedy" || out.Value != want || places.Leave(out) {
			t.Fatalf("pushed out %+v, want %d", out, want)
		}
	}
	for _, holder := range []string{"greedy", "honest"} {
		if place, _ := places.Take(holder, 0); place != nil || places.Held(holder) != 3 {
			t.Fatalf("%s has %d", holder, places.Held(holder))
		}
	}
}

func TestAQueueKeepsEachHoldersOrderAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	queue := NewQueue[int, int](50)
	var all []*Place[int, int]
	inside, last := map[int]bool{}, map[int]int{}
	pop := func() {
		place := queue.Pop(nil)
		if !inside[place.Value] || place.Value < last[place.Holder] {
			t.Fatalf("popped %d after %d", place.Value, last[place.Holder])
		}
		delete(inside, place.Value)
		last[place.Holder] = place.Value
		queue.Charge(place.Holder, random.Int64N(100))
	}
	for i := range 20_000 {
		switch step := random.IntN(10); {
		case step < 6 || len(inside) == 0:
			place, out := queue.Push(random.IntN(1+random.IntN(20)), i)
			if place != nil {
				all, inside[i] = append(all, place), true
			}
			if out != nil {
				delete(inside, out.Value)
			}
		case step < 9:
			pop()
		default:
			place := all[max(0, len(all)-1-random.IntN(80))]
			if queue.Remove(place) != inside[place.Value] {
				t.Fatalf("removing %d", place.Value)
			}
			delete(inside, place.Value)
		}
		if queue.Len() != len(inside) || queue.Len() > 50 {
			t.Fatalf("the queue has %d, want %d", queue.Len(), len(inside))
		}
	}
	for len(inside) > 0 {
		pop()
	}
	if queue.Pop(nil) != nil {
		t.Fatal("an empty queue gave an item")
	}
}

func TestTurnsEvenOutCostAndNeitherIdlenessNorLatenessEarnsCredit(t *testing.T) {
	var turns Turns[string]
	costs, served := map[string]int64{"slow": 1000, "fast": 10}, map[string]int64{}
	turns.Ready("slow")
	for i := range 10_100 {
		if i == 100 {
			turns.Ready("fast")
			clear(served)
		}
		holder, _ := turns.Next(nil)
		turns.Idle(holder)
		turns.Charge(holder, costs[holder])
		turns.Ready(holder)
		served[holder] += costs[holder]
	}
	if difference := served["slow"] - served["fast"]; difference < -2000 || difference > 2000 {
		t.Fatalf("served %v", served)
	}
}

func TestNextSkipsHoldersThatAreTurnedDown(t *testing.T) {
	var turns Turns[int]
	for _, holder := range rand.New(rand.NewPCG(3, 4)).Perm(100) {
		turns.Ready(holder)
		turns.Charge(holder, int64(holder))
	}
	for least := range 101 {
		holder, ok := turns.Next(func(holder int) bool { return holder >= least })
		if ok != (least < 100) || ok && holder != least {
			t.Fatalf("got %d, %v, want %d", holder, ok, least)
		}
	}
}

func TestTurnsRememberABoundedNumberOfIdleHolders(t *testing.T) {
	var turns Turns[int]
	for holder := range maxIdle + 10 {
		turns.Charge(holder, int64(holder+1))
	}
	if len(turns.byHolder) != maxIdle || turns.Lead(0) != 0 || turns.Lead(maxIdle) == 0 {
		t.Fatalf("%d are remembered", len(turns.byHolder))
	}
}

func TestAGateServesANewcomerAtOnceBesideAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate[string](4, 10)
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error, 20)
		for range 20 {
			go func() {
				leave, err := gate.Enter(ctx, "greedy")
				if err == nil {
					<-ctx.Done()
					leave()
				}
				results <- err
			}()
		}
		synctest.Wait()
		if inside, waiting := gate.Load(); inside != 3 || waiting != 10 || !errors.Is(<-results, ErrFull) {
			t.Fatalf("%d inside, %d waiting", inside, waiting)
		}
		began := time.Now()
		leave, err := gate.Enter(ctx, "honest")
		if err != nil || time.Since(began) != 0 {
			t.Fatalf("after %v: %v", time.Since(began), err)
		}
		leave()
		cancel()
		synctest.Wait()
		if inside, waiting := gate.Load(); inside != 0 || waiting != 0 {
			t.Fatalf("at the end, %d inside and %d waiting", inside, waiting)
		}
	})
}

func TestAPacedHolderGetsItsPartOfTheTimeAndAllOfItWhenNobodyElseWantsIt(t *testing.T) {
	for contended, want := range map[bool]time.Duration{true: 25 * time.Second, false: 300 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			gate := NewPacedGate(4, 100, Pace[string]{Part: 0.25, Applies: func(string) bool { return contended }})
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
			defer cancel()
			var inside atomic.Int64
			for range 50 {
				go func() {
					for ctx.Err() == nil {
						if leave, err := gate.Enter(ctx, "reader"); err == nil {
							time.Sleep(100 * time.Millisecond)
							inside.Add(int64(100 * time.Millisecond))
							leave()
						}
					}
				}()
			}
			time.Sleep(101 * time.Second)
			if got := time.Duration(inside.Load()); (got - want).Abs() > time.Second {
				t.Errorf("contended %v: inside for %v, want %v", contended, got, want)
			}
		})
	}
}
