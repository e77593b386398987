package validator_test

import (
	"bytes"
	"crypto/ed25519"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
)

func voterOn(source *checktest.Chain) validator.Voter {
	return validator.Voter{
		Chain: source.Open(len(source.Blocks)), Interpreter: source.Interpreter, Containers: &checktest.Puppets{},
		Key: checktest.Key("v1"), Now: func() time.Time { return source.Now },
	}
}

// ballotFor asks about a call that has just run on the newest block.
func ballotFor(source *checktest.Chain, call *checktest.Call) *quorum.Ballot {
	receipt := &call.Receipt
	return &quorum.Ballot{
		Version: ledger.FormatVersion, Block: int64(len(source.Blocks)), Time: receipt.Time,
		Items: []quorum.Item{{
			Body: call.Transaction.Body, Auth: receipt.Auth, KeyID: receipt.KeyID, Result: receipt.ResultDigest(),
		}},
	}
}

func TestAVoteSignsTheResultThatTheValidatorGetsOnTheBallotsBlock(t *testing.T) {
	source := checktest.Governed(t)
	source.Commit(source.Signed("alice", checktest.Set("open", "x", "1")))
	copyX := checktest.Do("guarded", checktest.Script{Copy: &ledger.Key{Contract: "open", Key: "x"}})
	ballot := ballotFor(source, source.Signed("alice", copyX))
	onTheBlock := voterOn(source)
	source.Commit(source.Signed("alice", checktest.Set("open", "x", "2")))

	for name, voter := range map[string]validator.Voter{"on the block": onTheBlock, "past it": voterOn(source)} {
		reply, reusable, err := voter.Answer(t.Context(), ballot)
		if err != nil || !bytes.Equal(reply.Results, ballot.Items[0].Result[:]) || len(reusable) != 1 {
			t.Errorf("%s: it agrees with %x and differs with %s: %v", name, reply.Results, reply.Differs, err)
		}
		vote := ledger.Vote{Version: ledger.FormatVersion, Block: ballot.Block, Results: reply.Results}
		if !ed25519.Verify(keyfile.Public(voter.Key), vote.Statement(source.ID), reply.Signature) {
			t.Errorf("%s: the signature is not of that vote", name)
		}
	}
}

func TestAValidatorThatGetsAnotherResultShowsItsOwn(t *testing.T) {
	source := checktest.Governed(t)
	call := source.Signed("alice", checktest.Set("guarded", "k", "1"))
	call.Receipt.Writes[0].Value = jsonx.Raw("2")
	reply, reusable, err := voterOn(source).Answer(t.Context(), ballotFor(source, call))
	if err != nil || len(reply.Results)+len(reusable) > 0 {
		t.Fatalf("it agrees with %x: %v", reply.Results, err)
	}
	if own, err := ledger.DecodeReceipt(reply.Differs); err != nil || string(own.Writes[0].Value) != "1" {
		t.Errorf("it shows %s: %v", reply.Differs, err)
	}
}

func TestAValidatorDoesNotTakeTheExecutorsWord(t *testing.T) {
	source := checktest.Governed(t)
	voter, action := voterOn(source), checktest.Set("guarded", "k", "1")
	account, _ := source.Snapshot().Get(t.Context(), ledger.AccountKey("alice"))
	// run gives a transaction the receipt that it would have if it were sound.
	run := func(key string, change func(*ledger.Claims)) *quorum.Ballot {
		claims := source.Claims("alice", action)
		change(&claims)
		return ballotFor(source, source.Run(&interpret.Request{
			Transaction: ledger.Sign(claims, checktest.Key(key)),
			Auth:        ledger.AuthSignature, KeyID: checktest.Credential("alice").ID, Account: account[0],
		}))
	}
	agrees := func(ballot *quorum.Ballot) bool {
		reply, _, _ := voter.Answer(t.Context(), ballot)
		return len(reply.Results) > 0
	}
	unchanged := func(*ledger.Claims) {}
	for name, ballot := range map[string]*quorum.Ballot{
		"another's signature": run("admin", unchanged),
		"another ledger":      run("alice", func(c *ledger.Claims) { c.Ledger = "another" }),
		"an expired call":     run("alice", func(c *ledger.Claims) { c.Exp = float64(source.Now.Unix()) }),
	} {
		if agrees(ballot) {
			t.Errorf("it voted for %s", name)
		}
	}
	sound := run("alice", unchanged)
	for skew, want := range map[time.Duration]bool{
		0: true, validator.MaxClockSkew: true, validator.MaxClockSkew + 1: false, -validator.MaxClockSkew - 1: false,
	} {
		voter.Now = func() time.Time { return sound.Time.Add(skew) }
		if agrees(sound) != want {
			t.Errorf("with its clock %s ahead, it votes: %v", skew, !want)
		}
	}
}

// To a validator without them, the sealed keys of a contract look absent, and a result that ignores them looks right.
func TestAValidatorThatLacksAContractsSealedValuesDoesNotVoteOnIt(t *testing.T) {
	source := checktest.Governed(t)
	source.Commit(source.Signed("admin", system.Contracts("update", system.UpdateContract{
		Name: "open", AllowBreaking: true,
		Definition: system.Definition{ABI: jsonx.Raw(`{"abi":1,"private":false,"actions":{"do":{}}}`)},
	})))
	sealed := source.Commit(source.Signed("alice", checktest.Do("open", checktest.Script{Effects: contract.Effects{
		Writes: map[string]jsonx.Raw{"k": jsonx.Raw("1")}, Audiences: map[string]ledger.Audience{"k": "alice"},
	}})))
	sealed.Entries[0].Parts = nil
	read := checktest.Do("guarded", checktest.Script{Copy: &ledger.Key{Contract: "open", Key: "k"}})
	reply, _, err := voterOn(source).Answer(t.Context(), ballotFor(source, source.Signed("alice", read)))
	if len(reply.Results) == 0 {
		t.Errorf("what an unguarded contract holds is the executor's word, yet it does not vote: %+v, %v", reply, err)
	}

	source.Commit(source.Signed("admin", system.Contracts("update", system.UpdateContract{
		Name: "open", Definition: system.Definition{Policy: ledger.PolicyMajority},
	})), checktest.Validators...)
	reply, _, err = voterOn(source).Answer(t.Context(), ballotFor(source, source.Signed("alice", read)))
	if len(reply.Results) > 0 || reply.Differs != nil || reply.Lacks != "open" {
		t.Errorf("it replies %+v, %v", reply, err)
	}
}
