//go:build full

package fabricgateway

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc/codes"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAnEndorsementOutlivesItsExecutor(t *testing.T) {
	n := start(t, stacktest.Services)
	standby := n.Serve("executor", n.flags...)
	standby.AwaitReady()
	n.dial(t, standby)
	user := n.org1.Issue("User1", fabricca.Options{})
	app := n.connect(t, user)
	before := must(app.endorse("event", client.WithArguments("before", "")).Submit())
	committed := must(before.Status())
	endorsed := app.endorse("putTransient", client.WithArguments("_implicit_org_Org1MSP", "deal", "price"),
		client.WithTransient(map[string][]byte{"price": []byte("4711")}))
	events := app.events(client.WithStartBlock(committed.BlockNumber))
	var checkpoint client.InMemoryCheckpointer
	checkpoint.CheckpointChaincodeEvent(<-events)

	n.Executor.Kill()
	if event := <-events; event != nil {
		t.Fatalf("the stream went on, with %+v", event)
	}
	// The same connection now leads to the executor that has taken over.
	if again, err := before.Status(); err != nil || *again != *committed {
		t.Fatalf("the status was %+v, and is %+v: %s", committed, again, describe(err))
	}
	if after := app.commit(endorsed); !after.Successful {
		t.Fatalf("after the takeover: %v", after.Code)
	}
	app.want("4711", "getPrivate", "_implicit_org_Org1MSP", "deal")
	app.send("event", "after", "")
	if event := <-app.events(client.WithCheckpoint(&checkpoint)); event == nil || event.EventName != "after" {
		t.Errorf("after the checkpoint comes %+v", event)
	}
}

func TestNoAnsweredSubmissionIsLostInAStopOrACrash(t *testing.T) {
	n := start(t, stacktest.Dev)
	user := n.org1.Issue("User1", fabricca.Options{})
	_, err := n.connect(t, user).SubmitTransaction("crash")
	wantError(t, err, codes.Aborted, "error in simulation")
	for round, end := range []func(){n.Dev.Stop, n.Dev.Kill} {
		app, key := n.connect(t, user), fmt.Sprint("round", round)
		events := app.events()
		var sending sync.WaitGroup
		var mu sync.Mutex
		var answered, unanswered [][]byte
		enough := make(chan struct{})
		for range 32 {
			sending.Go(func() {
				for {
					transaction, err := must(app.NewProposal("add", client.WithArguments(key))).Endorse()
					if err != nil {
						return
					}
					submitted, err := transaction.Submit()
					mu.Lock()
					if err != nil {
						unanswered = append(unanswered, must(transaction.Bytes()))
					} else if answered = append(answered, must(submitted.Bytes())); len(answered) == 200 {
						close(enough)
					}
					mu.Unlock()
				}
			})
		}
		<-enough
		end()
		sending.Wait()
		<-events
		n.Dev.Restart()
		n.dial(t, n.Dev)
		app = n.connect(t, user)
		for _, saved := range answered {
			if committed := must(must(app.gateway.NewCommit(saved)).Status()); !committed.Successful {
				t.Errorf("an answered submission is %v", committed.Code)
			}
		}
		for _, saved := range unanswered { // each counts once, whether or not it had arrived
			app.commit(must(app.gateway.NewTransaction(saved)))
		}
		app.want(fmt.Sprint(len(answered)+len(unanswered)), "get", key)
	}
}

func TestAGreedyOrganisationLeavesRoomForAnother(t *testing.T) {
	n := start(t, func(t testing.TB, options ...stacktest.Option) *stacktest.Stack {
		return stacktest.Dev(t, append(options, stacktest.WithArgs("--execution-timeout", "10m"))...)
	})
	user, honest := n.org1.Issue("Greedy", fabricca.Options{}), n.member(t, n.org2)
	first := honest.send("event", "first", "")

	const streams, places = 1030, 1024
	ended := make(chan error, streams)
	for range streams {
		stream := n.follow(t, user, &gateway.ChaincodeEventsRequest{
			ChannelId: channel, AfterTransactionId: first.TransactionID,
		})
		go func() {
			for {
				if _, err := stream.Recv(); err != nil {
					ended <- err
					return
				}
			}
		}()
	}
	for range streams - places {
		wantError(t, <-ended, codes.ResourceExhausted, "has its share")
	}
	if event := <-honest.events(client.WithStartBlock(first.BlockNumber)); event == nil {
		t.Error("the other organisation got no stream")
	}
	wantError(t, <-ended, codes.ResourceExhausted, "has its share")

	greedy := n.connect(t, user)
	for range 500 {
		go func() { _, _ = must(greedy.NewProposal("hang")).EndorseWithContext(t.Context()) }()
	}
	stacktest.Eventually(t, "the endorsements are under way", func() bool {
		metrics := must(http.Get(n.Dev.MetricsURL))
		defer func() { _ = metrics.Body.Close() }()
		return underWay.Match(must(io.ReadAll(metrics.Body)))
	})
	honest.send("add", "served")
}

// underWay counts the greedy organisation's streams and endorsements together.
var underWay = regexp.MustCompile(`figure="under_way",kind="account",name="org1"\S* 1523\n`)

// BenchmarkTransfers has 256 clients endorse, submit and await transfers, on the cores that the ledger uses too.
func BenchmarkTransfers(b *testing.B) {
	n := start(b, stacktest.Dev)
	app := n.member(b, n.org1)
	app.send("add", "warm")
	for _, accounts := range []int64{100_000, 10} {
		b.Run(fmt.Sprint(accounts, " accounts"), func(b *testing.B) {
			var sending sync.WaitGroup
			var sent atomic.Int64
			for range 256 {
				sending.Go(func() {
					for i := sent.Add(1); i <= int64(b.N); i = sent.Add(1) {
						from, to := fmt.Sprint(i*7919%accounts), fmt.Sprint((i*7919+3)%accounts)
						if _, err := app.SubmitTransaction("move", from, to); err != nil {
							b.Error(describe(err))
							return
						}
					}
				})
			}
			sending.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "tx/s")
		})
	}
}
