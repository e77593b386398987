package validator_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
)

// replicaOf returns a replica that holds a ledger's first blocks, and whose executor sends the updates.
func replicaOf(t *testing.T, source *checktest.Chain, held int, updates ...ledger.Update) *validator.Validator {
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, update := range updates {
			_, _ = w.Write(append(jsonx.MustMarshal(update), '\n'))
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(executor.Close)
	return validator.New(validator.Parts{
		Chain: source.Open(held), Interpreter: source.Interpreter, Containers: &checktest.Puppets{},
		Executor: client.New(executor.URL, ""),
	}, service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now})
}

// runUntil returns the error with which a validator stops by itself, or nil once it has reached a tip.
func runUntil(t *testing.T, v *validator.Validator, reached func(chain.Tip) bool) error {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		v.Chain.Await(ctx, reached)
		stop()
	}()
	err := v.Run(ctx)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func updatesOf(blocks []*ledger.Block) (updates []ledger.Update) {
	head := blocks[len(blocks)-1].Num
	for _, block := range blocks {
		updates = append(updates, ledger.Update{Block: block, Head: head, Irreversible: block.Num})
	}
	return updates
}

func TestAReplicaStopsAtAWrongBlockAndKeepsThoseBefore(t *testing.T) {
	source := checktest.Busy(t)
	sound := int64(len(source.Blocks))
	source.Commit(source.Signed("alice", checktest.Set("guarded", "k", "1")), "v1") // too few votes
	replica := replicaOf(t, source, 0, updatesOf(source.Blocks)...)
	err := runUntil(t, replica, func(tip chain.Tip) bool { return tip.Head.Num > sound })
	if fault, wrong := errors.AsType[*check.Fault](err); !wrong || fault.Block != sound+1 {
		t.Errorf("it stopped with %v", err)
	}
	if head, _ := replica.Chain.Store.Head(t.Context()); head.ID != source.Blocks[sound-1].ID {
		t.Errorf("it has stored %d blocks, want %d", head.Num, sound)
	}
}

func TestAReplicaStopsAtANonceThatAnEarlierBlockUsed(t *testing.T) {
	source := checktest.Governed(t)
	first := source.Signed("alice", checktest.Set("open", "k", "1"))
	held := source.Commit(first).Num
	claims := first.Transaction.Claims
	claims.Actions = []ledger.Action{checktest.Set("open", "k", "2")}
	source.Commit(source.Run(interpret.RequestOf(ledger.Sign(claims, checktest.Key("alice")), &first.Receipt)))
	replica := replicaOf(t, source, int(held), updatesOf(source.Blocks[held:])...)
	err := runUntil(t, replica, func(tip chain.Tip) bool { return tip.Head.Num > held })
	if fault, wrong := errors.AsType[*check.Fault](err); !wrong || !strings.Contains(fault.Reason, "the nonce") {
		t.Errorf("it stopped with %v", err)
	}
}

func cosigned(t *testing.T, block *ledger.Block, names ...string) string {
	note := block.Checkpoint
	for _, name := range names {
		cosigner, err := ledger.NewCosigner(name, checktest.Key(name))
		if err != nil {
			t.Fatal(err)
		}
		line, err := cosigner.Cosign(block.Header.Checkpoint())
		if err != nil {
			t.Fatal(err)
		}
		note += line
	}
	return note
}

func TestCosignaturesMakeABlockIrreversibleAndTheExecutorsWordDoesNot(t *testing.T) {
	source := checktest.Governed(t)
	final := source.Commit(source.Signed("alice", checktest.Set("open", "k", "1")))
	head := source.Commit(source.Signed("alice", checktest.Set("open", "k", "2")))
	updates := updatesOf(source.Blocks) // which call every block irreversible
	updates[len(updates)-1].Cosigned = cosigned(t, final, "v1", "v2", "v3")
	replica := replicaOf(t, source, 0, updates...)
	if err := runUntil(t, replica, func(tip chain.Tip) bool { return tip.Cosigned != nil }); err != nil {
		t.Fatal(err)
	}

	fork := *head
	fork.Time = fork.Time.Add(time.Second)
	checktest.Sign(&fork)
	for name, note := range map[string]string{
		"too few":                  cosigned(t, head, "v1", "v2"),
		"one who is no validator":  cosigned(t, head, "v1", "v2", "alice"),
		"those of another history": cosigned(t, &fork, "v1", "v2", "v3"),
	} {
		err := replica.Finalize(t.Context(), note)
		if got := replica.Chain.Tip().Irreversible; err != nil || got != final.Num {
			t.Errorf("after %s, block %d is irreversible, want %d: %v", name, got, final.Num, err)
		}
	}
}
