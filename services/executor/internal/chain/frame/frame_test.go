package frame_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
)

func transfers(count int) (entries []ledger.Entry) {
	source, at := rand.NewChaCha8([32]byte{}), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for i := range count {
		tx, receipt := storetest.Transfer(source, 100_000, at.Add(time.Duration(i)*37*time.Microsecond))
		entries = append(entries, ledger.Entry{Body: tx.Body, Receipt: receipt.Append(nil)})
	}
	return entries
}

// withArgs makes a call whose args do not compress, and are in its receipt three times.
func withArgs(size int) ledger.Entry {
	random := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	args := jsonx.MustMarshal(map[string][]byte{"data": random})
	tx := ledger.Vouch(ledger.Claims{Actions: []ledger.Action{{Contract: "a", Action: "b", Args: args}}})
	receipt := ledger.Receipt{
		ID: tx.ID, Actions: []ledger.Trace{{Args: args, Events: []ledger.Event{{Args: args}}}, {Args: args}},
	}
	return ledger.Entry{Body: tx.Body, Receipt: receipt.Append(nil)}
}

func unpack(t testing.TB, packed []byte) (entries []ledger.Entry) {
	reader := frame.NewReader()
	defer reader.Close()
	if err := reader.Open(packed); err != nil {
		t.Fatal(err)
	}
	for i := range reader.Len() {
		entries = append(entries, reader.Entry(i, true))
	}
	return entries
}

func same(a, b ledger.Entry) bool { return a.Body == b.Body && bytes.Equal(a.Receipt, b.Receipt) }

// roundTrip returns the length of all frames.
func roundTrip(t testing.TB, entries ...ledger.Entry) (size int) {
	t.Helper()
	var unpacked []ledger.Entry
	for _, packed := range new(frame.Packer).Pack(entries) {
		found := unpack(t, packed.Bytes)
		if len(found) != packed.Count || packed.Count > 1 && len(packed.Bytes) > frame.MaxBytes {
			t.Fatalf("a frame of %d has %d transactions in %d bytes", packed.Count, len(found), len(packed.Bytes))
		}
		unpacked, size = append(unpacked, found...), size+len(packed.Bytes)
	}
	if !slices.EqualFunc(unpacked, entries, same) {
		t.Fatalf("packed %.2000v\nunpacked %.2000v", entries, unpacked)
	}
	return size
}

func TestATransferTakesUnder310Bytes(t *testing.T) {
	if size := roundTrip(t, transfers(1000)...) / 1000; size >= 310 {
		t.Errorf("it takes %d", size)
	}
}

func TestLargeArgsAreStoredOnce(t *testing.T) {
	const argsBytes = 1 << 20
	if size := roundTrip(t, slices.Insert(transfers(2), 1, withArgs(argsBytes))...); size > argsBytes+4096 {
		t.Errorf("they take %d bytes", size)
	}
}

// oddities are spelled in ways that decoding and encoding again would change.
func oddities() []ledger.Entry {
	usual, hash := transfers(1)[0], strings.Repeat("ab", 32)
	entries := []ledger.Entry{usual, {}, withArgs(600), {Body: usual.Body + "\n", Receipt: usual.Receipt}}
	for _, body := range []string{".", "..", "a.YQ.", "a.YR.", "a.YQ==.", "a.Y\r\nQ.", "a.YQ.YQ.YQ", "\xff.YQ.YR"} {
		entries = append(entries, ledger.Entry{Body: body, Receipt: usual.Receipt})
	}
	for _, receipt := range []string{
		`"id":"` + hash, `"id":"` + hash[1:], `"seed":"` + strings.ToUpper(hash), `"reads":"` + hash + `"id":"` + hash,
	} {
		entries = append(entries, ledger.Entry{Body: usual.Body, Receipt: []byte(receipt)})
	}
	nested := strings.Repeat(`"args":`, 200)
	return append(entries, ledger.Entry{
		Body: "." + base64.RawURLEncoding.EncodeToString([]byte(nested)) + ".", Receipt: []byte(nested + nested),
	})
}

func FuzzAnyBytesComeBack(f *testing.F) {
	for _, entry := range oddities() {
		f.Add(entry.Body, []byte(entry.Receipt))
	}
	usual := transfers(1)[0]
	f.Fuzz(func(t *testing.T, body string, receipt []byte) {
		roundTrip(t, usual, ledger.Entry{Body: body, Receipt: receipt}, usual)
	})
}

var record = flag.Bool("record", false, "write the frame in testdata, which is only right before its format's release")

func TestAFrameOfTheFirstFormatIsRead(t *testing.T) {
	const path = "testdata/1.frame"
	if *record {
		if err := os.WriteFile(path, new(frame.Packer).Pack(oddities())[0].Bytes, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if found := unpack(t, packed); !slices.EqualFunc(found, oddities(), same) {
		t.Errorf("it holds %v", found)
	}
}

func TestADamagedFrameIsRefusedOrReadWithoutAPanic(t *testing.T) {
	packed, reader := new(frame.Packer).Pack(oddities())[0].Bytes, frame.NewReader()
	defer reader.Close()
	for i := range packed {
		if err := reader.Open(packed[:i]); !errors.Is(err, frame.ErrDamaged) {
			t.Fatalf("its first %d bytes give %v", i, err)
		}
		changed := slices.Clone(packed)
		changed[i] ^= 1 << (i % 8)
		_ = reader.Open(changed) // after an error it holds nothing
		for n := range reader.Len() {
			reader.Entry(n, true)
		}
	}
}

func TestAFrameOfSeveralTransactionsCannotUnpackToAnySize(t *testing.T) {
	reader := frame.NewReader()
	defer reader.Close()
	large := slices.Concat(binary.AppendUvarint([]byte{0, 0}, 20_000), make([]byte, 20_000), []byte{0})
	for name, text := range map[string][]byte{"many empty": make([]byte, 1<<20), "two large": bytes.Repeat(large, 2)} {
		if err := reader.Open(append([]byte{1, 0}, s2.Encode(nil, text)...)); !errors.Is(err, frame.ErrDamaged) {
			t.Errorf("%s transactions give %v", name, err)
		}
	}
	if err := reader.Open(append([]byte{1, 0}, s2.Encode(nil, large)...)); err != nil {
		t.Errorf("one large transaction gives %v", err)
	}
}

func BenchmarkPack(b *testing.B) {
	entries := transfers(1000)
	var packer frame.Packer
	var frames []frame.Packed
	for b.Loop() {
		frames = packer.Pack(entries)
	}
	size := 0
	for _, packed := range frames {
		size += len(packed.Bytes)
	}
	b.ReportMetric(float64(size)/1000, "bytes/transfer")
	b.ReportMetric(1000/float64(len(frames)), "transfers/frame")
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/1000/float64(b.N), "ns/transfer")
}

func BenchmarkReadOneReceipt(b *testing.B) {
	packed, reader := new(frame.Packer).Pack(transfers(100))[1].Bytes, frame.NewReader()
	for b.Loop() {
		if err := reader.Open(packed); err != nil {
			b.Fatal(err)
		}
		reader.Entry(3, false)
	}
}
