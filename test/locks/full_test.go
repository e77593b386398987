//go:build full

package locks

import (
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// These kills fall also where no wire can be tapped: among the local legs and the coordinator's own writes.
func TestKillsAtRandomMomentsLeaveEverySwapWhole(t *testing.T) {
	const rounds, swapsEach, spread = 10, 24, 150 * time.Millisecond
	p, random := newPair(t), rand.New(rand.NewPCG(1, 2))
	before, statuses := p.books(t), map[string]float64{}
	for round := range rounds {
		var batch []*swap
		var delays []time.Duration
		for range swapsEach {
			batch, delays = append(batch, p.propose(t).aliceHolds().bobHolds()),
				append(delays, time.Duration(random.Int64N(int64(spread))))
		}
		together(t, swapsEach, func(i int) (*stacktest.Response, error) {
			time.Sleep(delays[i]) // so that each has come to another step
			return batch[i].alice.Try(http.MethodPost, "/v1/coordinations/"+batch[i].id+"/start?wait=0s", nil)
		})
		victim := []*stacktest.Process{p.west.Dev, p.east.Dev}[round%2]
		victim.Kill()
		victim.Restart()
		for _, s := range batch {
			statuses[s.end(t)]++
		}
	}
	t.Log(statuses)
	equal(t, "swaps that ended whole", statuses["committed"]+statuses["rolled_back"], rounds*swapsEach)
	p.settled(t, before, statuses["committed"])
}

func TestTheSwapExample(t *testing.T) {
	needs.Program(t, "curl")
	script := exec.CommandContext(t.Context(), filepath.Join(needs.Root(t), "examples", "swap", "swap.sh"), "--bundled",
		"processes")
	script.Env = append(stacktest.Environment(t), "WEST="+testport.Address(t), "EAST="+testport.Address(t))
	output, err := script.CombinedOutput()
	for _, want := range []string{
		"leg_not_authorised",
		"Afterwards: alice has 100 USD and 0 EUR, bob has 0 USD and 100 EUR",
		"At last: alice has 89 USD and 10 EUR, bob has 11 USD and 90 EUR",
	} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%v, and no %q in:\n%s", err, want, output)
		}
	}
}
