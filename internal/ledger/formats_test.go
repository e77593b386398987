package ledger_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// These tests spell each format out as docs/reference/formats.md does. Ledgers hold these bytes, so a change
// that fails here needs a new format version, never a new expectation.

// The first test key of RFC 8032, and the id of the ledger that it would sign.
const (
	rfcSeed  = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
	ledgerID = "e4d3f475e271aa5177f803874b6af973"
)

var (
	key    = ed25519.NewKeyFromSeed(new(must(ledger.ParseHash(rfcSeed)))[:])
	public = key.Public().(ed25519.PublicKey)
	noon   = time.Date(2026, 1, 2, 13, 0, 0, 500_000_000, time.FixedZone("east", 3600))
	encode = base64.RawURLEncoding.EncodeToString
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func filled(b byte) ledger.Hash { return ledger.Hash(bytes.Repeat([]byte{b}, sha256.Size)) }

func hashOf(text string) ledger.Hash { return sha256.Sum256([]byte(text)) }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestLedgerID(t *testing.T) { equal(t, ledger.ID(public), ledgerID) }

const payload = `{"v":1,"ledger":"` + ledgerID + `","sender":"alice","nonce":"n-1","exp":1767355200,` +
	`"actions":[{"contract":"token","action":"transfer","args":{"to":"böb","n":9007199254740993},"version":2}]}`

var claims = ledger.Claims{Ledger: ledgerID, Sender: "alice", Nonce: "n-1", Exp: 1767355200, Actions: []ledger.Action{
	{Contract: "token", Action: "transfer", Args: jsonx.Raw(`{"to":"böb","n":9007199254740993}`), Version: 2},
}}

// jws signs as a client in another language would.
func jws(header, payload string) string {
	signed := encode([]byte(header)) + "." + encode([]byte(payload))
	return signed + "." + encode(ed25519.Sign(key, []byte(signed)))
}

func TestTransaction(t *testing.T) {
	signed := ledger.Sign(claims, key)
	equal(t, signed.Body, jws(`{"alg":"EdDSA"}`, payload))
	equal(t, signed.ID.String(), "a94168c5f8ff89d1153284be1c1c200ffdc7828f678c9d0416f15ceb498bbdd5")
	equal(t, must(ledger.ParseTransaction(signed.Body)).ID, signed.ID)
	equal(t, ledger.Sign(claims, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))).ID, signed.ID)
	equal(t, ledger.Vouch(claims).Body, encode([]byte(`{"alg":"none"}`))+"."+encode([]byte(payload))+".")
	nonce := hashOf("indenture/nonce/v1\nalice\nn-1")
	equal(t, claims.NonceKey(), [16]byte(nonce[:]))
}

var receipt = ledger.Receipt{
	Rules: 1, Type: 105, ID: filled(1), TransactionType: 104, Sender: "alice", Auth: ledger.AuthAPIKey, KeyID: "laptop",
	Status: ledger.StatusExecuted, Time: noon, Seed: filled(2), Reads: filled(3),
	Actions: []ledger.Trace{
		{
			Receiver: "token", Code: "token", Action: "transfer", Sender: "alice", Version: 2,
			Args:   jsonx.Raw(`{"n":1.50,"a":"\u00e9"}`),
			Events: []ledger.Event{{Event: "moved", Args: jsonx.Raw(`{}`)}}, Result: jsonx.Raw(`true`),
		},
		{Receiver: "shop", Code: "token", Action: "transfer", Sender: "alice", Version: 1, Depth: 1,
			Args: jsonx.Raw(`{}`)},
	},
	Writes: []ledger.Write{{Key: ledger.Key{Contract: "shop", Key: "<é>\u2028\"\n"}, Value: jsonx.Raw(`1e3`)},
		{Key: ledger.Key{Contract: "token", Key: "gone"}}},
	Result: jsonx.Raw(`true`), SizeBytes: 300, CPUMicros: 42,
}

var leaf = fmt.Sprintf(
	`{"v":1,"type":105,"id":"%s","transaction_type":104,"sender":"alice","auth":"api_key","key_id":"laptop",`+
		`"status":"executed","time":"2026-01-02T12:00:00.5Z","seed":"%s","reads":"%s","actions":[`+
		`{"receiver":"token","code":"token","action":"transfer","sender":"alice","version":2,"depth":0,`+
		`"args":{"n":1.50,`+
		`"a":"\u00e9"},`+
		`"events":[{"event":"moved","args":{}}],"result":true},`+
		`{"receiver":"shop","code":"token","action":"transfer","sender":"alice","version":1,"depth":1,"args":{},`+
		`"events":[]}],`+
		`"writes":[{"contract":"shop","key":"<é>`+"\u2028"+
		`\"\n","value":1e3},{"contract":"token","key":"gone","value":null}],`+
		`"result":true,"size_bytes":300,"cpu_us":42}`, filled(1), filled(2), filled(3))

func TestReceipt(t *testing.T) {
	equal(t, string(receipt.Append(nil)), leaf)
	equal(t, string(must(ledger.DecodeReceipt([]byte(leaf))).Append(nil)), leaf)

	failed := ledger.Receipt{
		Rules: 1, TransactionType: 103, Sender: "shop", Auth: ledger.AuthSchedule, Status: ledger.StatusFailed,
		Time:  noon.Truncate(time.Second),
		Error: &ledger.Error{Code: "name_taken", Message: "no", Contract: "sys.contracts", HTTPStatus: 409},
	}
	equal(t, string(failed.Append(nil)),
		fmt.Sprintf(`{"v":1,"type":105,"id":"%s","transaction_type":103,"sender":"shop","auth":"schedule",`+
			`"status":"failed","time":"2026-01-02T12:00:00Z","seed":"%[1]s","reads":"%[1]s","actions":[],"writes":[],`+
			`"result":null,`+
			`"error":{"code":"name_taken","message":"no","contract":"sys.contracts","http_status":409},"size_bytes":0,`+
			`"cpu_us":0}`, ledger.Hash{}))

	if _, err := ledger.DecodeReceipt([]byte(strings.Replace(leaf, `"v":1`, `"v":3`, 1))); !errors.Is(err,
		ledger.ErrUnknownRules) {
		t.Error("a receipt of a later format was read")
	}
}

var header = ledger.Header{
	Version: 1, Ledger: ledgerID, Num: 7, Previous: filled(4), Time: noon, First: 9, Size: 10, Root: filled(5),
}

func TestBlockID(t *testing.T) {
	equal(t, header.Hash(), hashOf(fmt.Sprintf(
		`{"v":1,"ledger":"%s","block_num":7,"previous":"%s","block_time":"2026-01-02T12:00:00.5Z","first":9,`+
			`"size":10,"root":"%s"}`,
		ledgerID, filled(4), filled(5))))
}

const origin = "indenture/" + ledgerID

func signNote(text string) string {
	id := hashOf(origin + "\n\x01" + string(public))
	return text + "\n— " + origin + " " +
		base64.StdEncoding.EncodeToString(slices.Concat(id[:4], ed25519.Sign(key, []byte(text)))) + "\n"
}

func TestCheckpoint(t *testing.T) {
	checkpoint := header.Checkpoint()
	text := fmt.Sprintf("%s\n10\nBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQU=\nblock/v1 7 %s\n", origin, header.Hash())
	signed := signNote(text)
	equal(t, checkpoint.Sign(key), signed)

	// A tlog-cosignature is a key id, a time, and a signature of that time and the text.
	validator := ledger.Validator{Name: "validator-1", PublicKey: public}
	line := must(must(ledger.NewCosigner(validator.Name, key)).Cosign(checkpoint))
	cosignature := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(line, "— validator-1 ")))
	id := hashOf("validator-1\n\x04" + string(public))
	equal(t, string(cosignature[:4]), string(id[:4]))
	equal(t, ed25519.Verify(public, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s",
		binary.BigEndian.Uint64(cosignature[4:]), text), cosignature[12:]), true)

	opened, cosigners, err := ledger.OpenCheckpoint(signed+line, ledgerID, public, []ledger.Validator{validator})
	if err != nil || opened != checkpoint || !slices.Equal(cosigners, []string{validator.Name}) {
		t.Errorf("opened as %+v with %q: %v", opened, cosigners, err)
	}
	for _, forged := range []string{text + "\n" + line, strings.Replace(signed, "\n10\n", "\n11\n", 1)} {
		if _, _, err := ledger.OpenCheckpoint(forged, ledgerID, public, []ledger.Validator{validator}); err == nil {
			t.Errorf("opened %q", forged)
		}
	}
}

func TestVote(t *testing.T) {
	digest := hashOf("indenture/result/v1\n" + strings.Replace(leaf, `"cpu_us":42`, `"cpu_us":0`, 1))
	equal(t, receipt.ResultDigest(), digest)
	vote := ledger.Vote{Version: 1, Block: 6, Results: digest[:]}
	equal(t, string(vote.Statement(ledgerID)),
		fmt.Sprintf("indenture/vote/v1\n%s\n6\n%s\n", ledgerID, hashOf(string(digest[:]))))
}
