package sim

import (
	"context"
	"crypto/ed25519"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
)

// retryPause follows a request that the executor did not answer.
const retryPause = 250 * time.Millisecond

// validatorNode is a validator without HTTP. Its replies to ballots and its checks are the real ones.
type validatorNode struct {
	*process
	world    *world
	name     string
	key      ed25519.PrivateKey
	cosigner ledger.Cosigner
	disk     *memstore.Store

	// These are lost in a crash.
	replica *replica // nil while it is down
	stop    context.CancelFunc
	talksTo *executor
}

func startValidator(w *world, name string) *validatorNode {
	v := &validatorNode{process: w.newProcess(), world: w, name: name, key: keyOf(name), disk: memstore.New()}
	v.cosigner = must(ledger.NewCosigner(name, v.key))
	v.start()
	return v
}

func (v *validatorNode) start() {
	ctx, stop := context.WithCancel(v.world.ctx)
	v.stop, v.replica, v.talksTo = stop, nil, nil
	v.Go(func() {
		if !machine.Sleep(ctx, v, v.world.between(0, 300*time.Millisecond)) {
			return
		}
		own := openReplica(v.world, v.name, v.disk, false)
		own.chain.Machine, v.replica = v, own
		v.Go(func() { v.voteAlways(ctx, own) })
		v.followAlways(ctx, own)
	})
}

func (v *validatorNode) crash() {
	v.stop()
	v.start()
}

// travel takes a message over the network, and reports whether it arrived.
func (v *validatorNode) travel(ctx context.Context, x *executor) bool {
	v.sleep(0, 2*time.Millisecond)
	return ctx.Err() == nil && v.world.elapsed >= v.cutUntil && x.isServing()
}

// reach sends a request, and returns the executor that got it, or nil. A validator stays with one
// executor until that stops, even if it has been deposed.
func (v *validatorNode) reach(ctx context.Context) *executor {
	if v.talksTo == nil || !v.talksTo.isServing() {
		v.talksTo = v.world.active
	}
	x := v.talksTo
	if !v.travel(ctx, x) {
		return nil
	}
	x.Wait(0) // it may be frozen
	if !x.isServing() {
		return nil
	}
	return x
}

func (v *validatorNode) followAlways(ctx context.Context, own *replica) {
	for ctx.Err() == nil {
		connected := v.follow(ctx, own)
		if !connected {
			machine.Sleep(ctx, v, retryPause)
		}
	}
}

// follow takes the executor's next blocks, and reports whether the connection held.
func (v *validatorNode) follow(ctx context.Context, own *replica) bool {
	x := v.reach(ctx)
	if x == nil {
		return false
	}
	if tip := x.chain.Tip(); tip.Head.Num <= own.head() {
		// To save time, only a block after which the ledger is quiet for a while is cosigned.
		if v.Wait(time.Second, tip.Moved, ctx.Done(), x.ctx.Done()) == machine.TimedOut {
			v.cosign(ctx, own)
		}
		return true
	}
	blocks, err := x.chain.Blocks(x.ctx, own.head()+1)
	shown := make([]ledger.Block, len(blocks))
	for i := 0; i < len(blocks) && err == nil; i++ {
		shown[i] = *blocks[i]
		shown[i].Entries, err = x.chain.EntriesFor(x.ctx, v.name, ledger.Viewer{}, blocks[i], blocks[i].Entries)
	}
	if err != nil || !v.travel(ctx, x) {
		return false
	}
	for i := range shown {
		v.world.checkPartsShown(v.name, &shown[i])
		own.extend(&shown[i])
	}
	if v.world.chance(0.1) {
		v.cosign(ctx, own)
	}
	return true
}

func (v *validatorNode) cosign(ctx context.Context, own *replica) {
	head := own.chain.Tip().Head
	x := v.reach(ctx)
	if x == nil || x.chain.Tip().Irreversible >= head.Num {
		return
	}
	line := must(v.cosigner.Cosign(head.Header.Checkpoint()))
	v.checkRefusal(x.votes.Cosign(x.ctx, v.name, []quorum.Cosignature{{BlockNum: head.Num, Line: line}}))

	tip, holders := x.chain.Tip(), 0
	if tip.Cosigned == nil || tip.Cosigned.BlockNum < tip.ValidatorsSince {
		return
	}
	for _, other := range v.world.validators {
		if must(other.disk.Head(ctx)).Num >= tip.Cosigned.BlockNum {
			holders++
		}
	}
	if 3*holders <= 2*len(tip.Validators) {
		v.world.fail(Finality, "block %d is irreversible, and %d validators have it", tip.Cosigned.BlockNum, holders)
	}
}

func (v *validatorNode) voteAlways(ctx context.Context, own *replica) {
	voter := validator.Voter{
		Chain: own.chain, Interpreter: v.world.interpreter, Containers: newContainers(v.world, v.process),
		Key: v.key, Now: v.wallClock,
	}
	for after := int64(0); ctx.Err() == nil; {
		ballots, answered := v.askForBallots(ctx, after)
		if !answered {
			after = 0
			machine.Sleep(ctx, v, retryPause)
			continue
		}
		for _, encoded := range ballots {
			var ballot quorum.Ballot
			if err := jsonx.Unmarshal(encoded, &ballot); err != nil {
				panic(err)
			}
			after = ballot.Num
			v.world.checkBallotShown(v.name, &ballot)
			v.Go(func() { v.vote(ctx, own, voter, &ballot) })
		}
	}
}

func (v *validatorNode) askForBallots(ctx context.Context, after int64) (ballots []jsonx.Raw, answered bool) {
	x := v.reach(ctx)
	if x == nil {
		return nil, false
	}
	ballots, err := x.votes.Ballots(x.ctx, v.name, ledger.NewestRules, after)
	return ballots, v.travel(ctx, x) && err == nil
}

func (v *validatorNode) vote(ctx context.Context, own *replica, voter validator.Voter, ballot *quorum.Ballot) {
	reply, results, err := voter.Answer(ctx, ballot)
	v.world.tell("%s agrees with %d of the %d calls of ballot %d (%v)",
		v.name, len(results), len(ballot.Items), ballot.Num, err)
	own.keep(results)
	if x := v.reach(ctx); x != nil {
		v.checkRefusal(x.votes.Cast(v.name, ballot.Num, &reply))
	}
}

// checkRefusal fails the world if the executor took an honest validator's message for a malformed one.
func (v *validatorNode) checkRefusal(err error) {
	if err != nil && problem.StatusOf(err) == http.StatusBadRequest {
		v.world.fail(Soundness, "the executor refused %s: %v", v.name, err)
	}
}
