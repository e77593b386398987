package fabricimport_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/fabricimport"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabricsnapshot"
)

type entry = fabricsnapshot.Entry

var target = fabricimport.Target{
	Contract: &ledger.Contract{Name: "cc", ImageHash: "sha256:1"},
	Definition: &fabric.Definition{
		Collections: []fabric.Collection{{Name: "bids", Members: []string{"A"}, BlocksToLive: 10}},
	},
}

func plan(t *testing.T, folder string) (made *fabricimport.Plan, misfits []fabricimport.Misfit) {
	t.Helper()
	snapshot, err := fabricimport.Open(folder)
	if err == nil {
		made, err = snapshot.Plan("cc", target, func(misfit fabricimport.Misfit) { misfits = append(misfits, misfit) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return made, misfits
}

// receiver takes chunks as a contract does, until it has a number of them.
type receiver struct {
	next  ledger.Hash
	room  int
	state map[string]string
}

var errFull = errors.New("the ledger is gone")

func (r *receiver) send(action ledger.Action) error {
	var chunk fabric.Chunk
	var records []fabric.Record
	if r.room--; r.room < 0 {
		return errFull
	}
	if err := errors.Join(jsonx.Unmarshal(action.Args, &chunk), jsonx.Unmarshal(chunk.Records, &records)); err != nil {
		return err
	}
	if fabric.ChunkDigest(sha256.Sum256(chunk.Records), chunk.Next) != r.next {
		return errors.New("it is not the next chunk")
	}
	r.next = chunk.Next
	for _, record := range records {
		writes, err := record.Writes(target.Contract, target.Definition)
		if err != nil {
			return err
		}
		for key, value := range writes {
			r.state[key] = string(value)
		}
	}
	return nil
}

func TestEveryKindOfRecordArrivesAndEveryMisfitIsReported(t *testing.T) {
	made, misfits := plan(t, fabricsnapshot.Write(t,
		entry{Chaincode: "_lifecycle", Key: "a", Value: "the peer's"},
		entry{Chaincode: "before", Key: "a", Value: "another's"},
		entry{Chaincode: "cc", Key: "\x00type\x00a\x00", Value: "\x00"},
		entry{Chaincode: "cc", Key: "\x00\U0010FFFFinitialized", Value: "1.0"},
		entry{Chaincode: "cc", Key: "a", Value: `{"n":1}`, Policy: []byte{1}},
		entry{Chaincode: "cc", Key: "large", Value: strings.Repeat("x", ledger.MaxValueBytes)},
		entry{Chaincode: "cc", Key: strings.Repeat("k", ledger.MaxChaincodeKeyBytes), Value: "1"},
		entry{Chaincode: "cc", Key: "\xff", Value: "1"},
		entry{Chaincode: "later", Key: "a", Value: "another's"},
		entry{Chaincode: "cc", Collection: "bids", Key: "b", Value: "7", Age: 4},
		entry{Chaincode: "cc", Collection: "unknown", Key: "b", Value: "7"},
	))
	r := &receiver{next: made.Digest, room: 1, state: map[string]string{}}
	if err := made.Send(r.next, r.send); err != nil || r.next != (ledger.Hash{}) {
		t.Fatal(err, r.next)
	}
	bid := fabric.HashKey("bids", "b")
	want := map[string]string{
		"k:\x01\x01type\x01\x01a\x01\x01": `"base64:AA=="`,
		"initialized":                     `"sha256:1"`,
		"k:a":                             `{"n":1}`,
		"m:a":                             `{"VALIDATION_PARAMETER":"AQ=="}`,
		"has_metadata":                    "true",
		bid.Key():                         fmt.Sprintf(`{"hash":"%x","expires":7}`, sha256.Sum256([]byte("7"))),
		fabric.ExpiryKey(7, bid):          "true",
	}
	if !maps.Equal(r.state, want) {
		t.Errorf("got %q", r.state)
	}
	for i, reason := range []string{"a value has at most", "key", "UTF-8", `no collection "unknown"`} {
		if len(misfits) != 4 || !strings.Contains(misfits[i].Reason, reason) {
			t.Fatalf("no misfit for %s in %.200q", reason, misfits)
		}
	}
	if source := made.Source; source.Records != 4 || source.LeftOut != 4 || made.Hashes != 1 || made.Policies != 1 ||
		source.LastBlockHash.String() != fabricsnapshot.LastBlockHash ||
		source.LastBlockNumber != fabricsnapshot.LastBlock {
		t.Errorf("got %+v", made)
	}
}

func TestAnImportGoesOnFromAnyChunk(t *testing.T) {
	var entries []entry
	for i := range 1100 {
		entries = append(entries, entry{Chaincode: "cc", Key: fmt.Sprint(i), Value: "small"})
	}
	for i := range 3 {
		entries = append(entries,
			entry{Chaincode: "cc", Key: fmt.Sprint("large", i), Value: strings.Repeat("x", 200<<10)})
	}
	folder := fabricsnapshot.Write(t, entries...)
	first, _ := plan(t, folder)
	r, runs := &receiver{next: first.Digest, state: map[string]string{}}, 0
	for err := errFull; err != nil; runs++ {
		if !errors.Is(err, errFull) {
			t.Fatal(err)
		}
		again, _ := plan(t, folder)
		r.room = 1
		err = again.Send(r.next, r.send)
	}
	if runs != 4 || len(r.state) != len(entries) || r.next != (ledger.Hash{}) {
		t.Errorf("%d runs brought %d keys", runs, len(r.state))
	}
}

func TestASnapshotThatHasChangedIsRefusedByItsFile(t *testing.T) {
	write := func() string {
		return fabricsnapshot.Write(t, entry{Chaincode: "cc", Key: "a", Value: "1"},
			entry{Chaincode: "other", Collection: "bids", Key: "b", Value: "7"},
			entry{Chaincode: "lscc", Key: "a", Value: "1"})
	}
	snapshot, err := fabricimport.Open(write())
	if err != nil || !slices.Equal(snapshot.Chaincodes(), []string{"cc", "other"}) {
		t.Fatal(snapshot, err)
	}
	files, _ := os.ReadDir(write())
	for _, file := range files {
		for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 3) }} {
			folder := write()
			if err := spoil(filepath.Join(folder, file.Name())); err != nil {
				t.Fatal(err)
			}
			if _, err := fabricimport.Open(folder); err == nil || !strings.Contains(err.Error(), file.Name()) {
				t.Errorf("%s: %v", file.Name(), err)
			}
		}
	}
}

func TestPrivateValuesMustBeThoseOfTheSnapshot(t *testing.T) {
	made, _ := plan(t, fabricsnapshot.Write(t, entry{Chaincode: "cc", Collection: "bids", Key: "b", Value: "secret"}))
	read := func(text string) ([]fabric.PrivateValue, error) {
		path := filepath.Join(t.TempDir(), "values.jsonl")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return made.ReadValues(path)
	}
	values, err := read("\ufeff" + `{"collection":"bids","key":"b","value":"secret"}` + "\r\n\r\n")
	want := []fabric.PrivateValue{{Collection: "bids", Key: "b", Value: []byte("secret")}}
	if !reflect.DeepEqual(values, want) {
		t.Errorf("got %q, %v", values, err)
	}
	for line, want := range map[string]string{
		`{"collection":"bids","key":"b","value":"secret "}`:     "does not have the hash",
		`{"collection":"bids","key":"secret","value":"secret"}`: "no such key",
		`{"collection":"Bids","key":"b","value":"secret"}`:      `no collection "Bids"`,
		`{"collection":"bids","key":"b","value":{"secret":1}}`:  "a line is an object",
	} {
		_, err := read("\n" + line)
		if err == nil || !strings.Contains(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
