package audit

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/transparency-dev/formats/log"
	merkle "github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"golang.org/x/mod/sumdb/note"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// answer spells the proofs' members again, so that nothing of the product reads them.
type answer struct {
	Leaf       []byte   `json:"leaf"`
	Index      uint64   `json:"index"`
	Path       [][]byte `json:"path"`
	Checkpoint string   `json:"checkpoint"`
}

func testIndependentProofs(t *testing.T, b *books) {
	alice, hasher := b.alice(t), rfc6962.DefaultHasher
	verifier, err := note.NewVerifier(alice.Get("/v1/ledger").Field("checkpoint_key"))
	if err != nil {
		t.Fatal(err)
	}
	open := func(text string) *log.Checkpoint {
		t.Helper()
		checkpoint, _, _, err := log.ParseCheckpoint([]byte(text), verifier.Name(), verifier)
		if err != nil {
			t.Fatal(err)
		}
		return checkpoint
	}
	older := open(string(alice.Get("/v1/checkpoint").Want(200).Body))
	pay(alice)
	middle := open(string(alice.Get("/v1/checkpoint?irreversible=true").Want(200).Body))
	pay(alice)

	listed := alice.Get("/v1/transactions").Want(200)
	for i := range middle.Size + 1 {
		id := listed.Field(fmt.Sprintf("items.%d.id", i))
		var got answer
		alice.Get("/v1/transactions/" + strings.ToUpper(id) + "/proof").Want(200).Decode(&got)
		signed := open(got.Checkpoint)
		if err := merkle.VerifyInclusion(hasher, got.Index, signed.Size, hasher.HashLeaf(got.Leaf), got.Path,
			signed.Hash); err != nil || stacktest.Field(got.Leaf, "id") != id {
			t.Errorf("transaction %s: %v\n%s", id, err, got.Leaf)
		}
	}

	var newest, between answer
	alice.Get(fmt.Sprint("/v1/consistency?from=", older.Size)).Want(200).Decode(&newest)
	alice.Get(fmt.Sprint("/v1/consistency?from=", older.Size, "&to=", middle.Size)).Want(200).Decode(&between)
	for to, path := range map[*log.Checkpoint][][]byte{open(newest.Checkpoint): newest.Path, middle: between.Path} {
		if err := merkle.VerifyConsistency(hasher, older.Size, to.Size, path, older.Hash, to.Hash); err != nil ||
			to.Size <= older.Size {
			t.Errorf("from %d to %d: %v", older.Size, to.Size, err)
		}
	}
}

func testRefusedProofs(t *testing.T, b *books) {
	for path, want := range map[string]string{
		"/v1/transactions/" + strings.Repeat("0", 64) + "/proof": "404 not_in_a_block",
		"/v1/transactions/abc/proof":                             "400 invalid_request",
		"/v1/checkpoint?irreversible=perhaps":                    "400 invalid_request",
		"/v1/consistency":                                        "400 invalid_request",
		"/v1/consistency?from=0":                                 "400 invalid_request",
		"/v1/consistency?from=3&to=2":                            "400 invalid_request",
		"/v1/consistency?from=1000000":                           "409 log_too_short",
		"/v1/consistency?from=1&to=9223372036854775807":          "409 log_too_short",
	} {
		if got := b.alice(t).Get(path); fmt.Sprint(got.Status, " ", got.Field("code")) != want {
			t.Errorf("%s: got %s, want %s", path, got.Body, want)
		}
		stacktest.NewClient(t, b.URL, "").Get(path).Want(401)
	}
}

func testSavedProof(t *testing.T, b *books) {
	alice, file := b.alice(t), scratch(t, "payment.json")
	id, info := pay(alice).Field("id"), alice.Get("/v1/ledger")
	ends(t, b.Command("proof", id, file), 0, "Saved "+file)
	offline := func(args ...string) *exec.Cmd {
		command := exec.Command(stacktest.Binary(t), append([]string{"proof", "verify"}, args...)...)
		command.Env = []string{}
		return command
	}
	key := info.Field("executor_key")
	ends(t, offline(file, "--executor-key", key), 0, "The proof holds", id, `token balance {"account":"admin"`)
	ends(t, offline(file, "--keys", write(t, scratch(t, "ledger.json"), info.Body), "--json"), 0, `"memo":"<é>"`)
	ends(t, offline(file), unchecked, "--executor-key")
	ends(t, offline(file, "--executor-key", info.Field("recovery_key")), wrong, "not a checkpoint of ledger")
	ends(t, offline(file, "--executor-key", key, "--validator", "v1="+info.Field("recovery_key")), wrong,
		"too few validators")

	var saved answer
	if err := jsonx.Unmarshal(read(t, file), &saved); err != nil {
		t.Fatal(err)
	}
	saved.Leaf = bytes.Replace(saved.Leaf, []byte(`"account":"admin"`), []byte(`"account":"alice"`), 1)
	ends(t, offline(write(t, file, jsonx.MustMarshal(saved)), "--executor-key", key), wrong,
		"the receipt is not at position")
}
