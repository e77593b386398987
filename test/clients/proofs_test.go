package clients_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

func (u use) prove(payment object, reveal ...string) (id string, document proof.Inclusion) {
	must(u.t, jsonx.Unmarshal(u.do("send", payment, object{"irreversible": true}).Raw, &id))
	answer := u.do("proof", object{"id": id, "irreversible": true, "reveal": reveal})
	must(u.t, jsonx.Unmarshal(answer.Raw, &document))
	return id, document
}

func testProofs(u use) {
	id, honest := u.prove(u.pay("nist", "17"))
	proved := u.do("verify", object{"proof": honest, "validators": u.info.Validators})
	u.want(proved.field("id")+" "+proved.field("args.amount"), id+" 17")

	for _, change := range []func(p *proof.Inclusion){
		func(p *proof.Inclusion) { p.Leaf = bytes.Replace(p.Leaf, []byte(`"17"`), []byte(`"71"`), 1) },
		func(p *proof.Inclusion) { p.Index-- },
		func(p *proof.Inclusion) { p.Path = p.Path[1:] },
		func(p *proof.Inclusion) { p.Checkpoint = strings.Replace(p.Checkpoint, "block/v1 ", "block/v1 1", 1) },
		func(p *proof.Inclusion) { p.Checkpoint = "" },
	} {
		forged := honest
		change(&forged)
		u.fails("InvalidProof", "", "verify", object{"proof": forged})
	}
	u.fails("InvalidProof", "", "verify", object{"proof": honest, "ledger": strings.Repeat("0", 32)})
	stranger := ledger.Validator{Name: u.info.Validators[0].Name, PublicKey: keyfile.Public(keyOf(1))}
	u.fails("InvalidProof", "", "verify", object{"proof": honest, "validators": []ledger.Validator{stranger}})
}

func testRevealedParts(u use) {
	u.symbol += "p"
	u.do("send", call("token", "create", object{"symbol": u.symbol, "decimals": 0, "private": true}))
	_, honest := u.prove(call("token", "issue", object{"symbol": u.symbol, "to": "nist", "amount": "4711"}), "args")
	u.want(u.do("verify", object{"proof": honest}).field("args.amount"), "4711")
	at := slices.IndexFunc(honest.Parts, func(part proof.Part) bool { return len(part.Value) > 0 })

	// The same bytes, with the salt's last moved to the front of the value.
	var moved struct {
		Parts []object `json:"parts"`
	}
	var forged object
	must(u.t, errors.Join(jsonx.Unmarshal(jsonx.MustMarshal(honest), &moved),
		jsonx.Unmarshal(jsonx.MustMarshal(honest), &forged)))
	salt := moved.Parts[at]["salt"].(string)
	last, _ := hex.DecodeString(salt[30:])
	moved.Parts[at]["salt"], moved.Parts[at]["value"] = salt[:30]+"\n\n", slices.Concat(last, honest.Parts[at].Value)
	forged["parts"] = moved.Parts
	if got := u.fails("InvalidProof", "", "verify", object{"proof": forged}); strings.Contains(got.String(), "Syntax") {
		u.t.Errorf("the hashes passed, and only the value's spelling did not: %s", got)
	}

	honest.Parts[at].Value = bytes.Replace(honest.Parts[at].Value, []byte("4711"), []byte("4712"), 1)
	u.fails("InvalidProof", "", "verify", object{"proof": honest})
	testUnaccountedParts(u)
}

// testUnaccountedParts has the executor slip parts into a receipt whose validators would not be shown them.
func testUnaccountedParts(u use) {
	key := keyOf(1)
	id := ledger.ID(keyfile.Public(key))
	for _, test := range []struct {
		status ledger.Status
		part   ledger.Part
		holds  bool
	}{
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartWrite, Contract: "open", Name: "k"}, true},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartWrite, Contract: "sys.index", Name: "open:k"}, true},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartWrite, Contract: "sys.schedule", Name: "due:1:open:n"},
			true},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartEvent, Contract: "open", Name: "paid"}, true},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartWrite, Contract: "token", Name: "balance:CHF:eve"}, false},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartWrite, Contract: "sys.schedule", Name: "action:token:n"},
			false},
		{ledger.StatusExecuted, ledger.Part{Kind: ledger.PartEvent, Contract: "token", Name: "balance"}, false},
		{ledger.StatusAborted, ledger.Part{Kind: ledger.PartWrite, Contract: "open", Name: "k"}, false},
		{ledger.StatusAborted, ledger.Part{Kind: ledger.PartResult, Contract: "open"}, false},
	} {
		test.part.Audience, test.part.Value, test.part.Salt = "eve", jsonx.Raw(`"9"`), ledger.Salt{1}
		parts := ledger.Parts{test.part}
		receipt := ledger.Receipt{
			Rules: ledger.NewestRules, Status: test.status, Actions: []ledger.Trace{{Receiver: "open"}},
			Sealed: parts.Root(), SealedBy: []string{"open", "token"},
		}
		leaf := receipt.Append(nil)
		checkpoint := ledger.Checkpoint{Ledger: id, Size: 1, Root: ledger.Hash(tlog.RecordHash(leaf)), BlockNum: 1}
		included := proof.Inclusion{
			Leaf: leaf, Checkpoint: checkpoint.Sign(key),
			ExecutorKeys: ledger.ExecutorKeys{{PublicKey: keyfile.Public(key)}},
		}
		must(u.t, included.Reveal(parts, []string{"all"}))
		if request := (object{"ledger": id, "proof": included}); test.holds {
			u.do("verify", request)
		} else {
			u.fails("InvalidProof", "", "verify", request)
		}
	}
}

func keyOf(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32))
}

func testReplacedKeys(u use) {
	first, second := keyOf(1), keyOf(2)
	id := ledger.ID(keyfile.Public(first))
	handedOver := ledger.HandOver(id, 1, first, keyfile.Public(second))
	keys := ledger.ExecutorKeys{{PublicKey: keyfile.Public(first)}, handedOver}
	keys[1].FromBlock = 5
	receipt := ledger.Receipt{Rules: ledger.NewestRules, Actions: []ledger.Trace{{}}}
	signedBy := func(key ed25519.PrivateKey, block int64) object {
		leaf := receipt.Append(nil)
		checkpoint := ledger.Checkpoint{Ledger: id, Size: 1, Root: ledger.Hash(tlog.RecordHash(leaf)), BlockNum: block}
		return object{"ledger": id, "proof": proof.Inclusion{
			Leaf: leaf, Checkpoint: checkpoint.Sign(key), ExecutorKeys: keys,
		}}
	}
	u.do("verify", signedBy(second, 5))
	u.do("verify", signedBy(first, 4), object{"executor_keys": keys})
	u.fails("InvalidProof", "", "verify", signedBy(first, 5), object{"executor_keys": keys})
	keys[1].PublicKey = keyfile.Public(keyOf(3))
	u.fails("InvalidProof", "", "verify", signedBy(keyOf(3), 5))
}
