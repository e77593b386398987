package audit

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cosigned(block *ledger.Block, names ...string) string {
	text := block.Checkpoint
	for _, name := range names {
		text += must(must(ledger.NewCosigner(name, checktest.Key(name))).Cosign(block.Header.Checkpoint()))
	}
	return text
}

func exportOf(t testing.TB, blocks []*ledger.Block, edits ...func(*manifest)) []byte {
	last := blocks[len(blocks)-1]
	m := &manifest{Version: 1, Ledger: last.Ledger, Checkpoint: last.Checkpoint}
	for _, edit := range edits {
		edit(m)
	}
	var file bytes.Buffer
	archive := &archiveWriter{files: tar.NewWriter(&file)}
	err := archive.addManifest(m)
	for _, block := range blocks {
		err = errors.Join(err, archive.addBlock(block))
		if block.Num%3 == 0 {
			err = errors.Join(err, archive.endBlocks())
		}
	}
	err = errors.Join(err, archive.endBlocks(), archive.files.Close())
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func importInto(t testing.TB, url string, export []byte) (*Report, error) {
	return Import(t.Context(), Importing{DatabaseURL: url}, bytes.NewReader(export))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error that says %q", err, text)
	}
}

var tables = []string{
	"head", "blocks", "frames", "nonces", "nonces_merged", "state", "index_runs", "index_pages", "cosigned",
}

// repack returns SQL that stores a block anew, with a change to its second entry.
func repack(block *ledger.Block, change func(*ledger.Entry)) string {
	entries, position := slices.Clone(block.Entries), block.First
	change(&entries[1])
	sql := fmt.Sprintf(`DELETE FROM frames WHERE block_num = %d;`, block.Num)
	for _, packed := range new(frame.Packer).Pack(entries) {
		sql += fmt.Sprintf(`INSERT INTO frames VALUES (%d, %d, NULL, '\x%x');`, position, block.Num, packed.Bytes)
		position += int64(packed.Count)
	}
	return sql
}

func TestVerifyCatchesEveryChangeMadeBySQL(t *testing.T) {
	ctx, url, source := t.Context(), pgtest.URL(t), checktest.Busy(t)
	head := source.Blocks[len(source.Blocks)-1]
	conn := must(pgx.Connect(ctx, url))
	defer func() { _ = conn.Close(ctx) }()
	must(importInto(t, url, exportOf(t, source.Blocks[:8])))
	must(conn.Exec(ctx, `CREATE TEMPORARY TABLE state_at_8 AS TABLE executor.state`))
	imported := must(importInto(t, url, exportOf(t, source.Blocks, func(m *manifest) {
		m.Cosigned = cosigned(source.Blocks[6], "v1", "v2", "v4")
	})))
	for _, verification := range []Verification{
		{}, {containers: &checktest.Puppets{}, Expected: Expected{source.ID, []string{head.Checkpoint}}},
	} {
		verification.DatabaseURL = url
		report := must(Verify(ctx, verification))
		if report.Head != head.ID || report.Transactions != head.Size || report.Cosigned != 7 ||
			imported.Head != head.ID || imported.Cosigned != 7 {
			t.Fatalf("verified %+v, imported %+v", report, imported)
		}
	}

	restore := ""
	must(conn.Exec(ctx, `SET search_path = executor`))
	for _, table := range tables {
		must(conn.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY TABLE good_%[1]s AS TABLE %[1]s`, table)))
		restore += fmt.Sprintf(`DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE good_%[1]s;`, table)
	}
	five := source.Blocks[4]
	inReceipt := func(old, replacement string) string {
		return repack(five, func(e *ledger.Entry) {
			e.Receipt = bytes.Replace(e.Receipt, []byte(old), []byte(replacement), 1)
		})
	}
	const cutTail = `
		DELETE FROM blocks WHERE block_num = 9; DELETE FROM frames WHERE block_num = 9;
		DELETE FROM index_runs; DELETE FROM index_pages; DELETE FROM state; INSERT INTO state TABLE state_at_8;
		UPDATE head SET (block_num, block_id) = (SELECT block_num, id FROM blocks WHERE block_num = 8)`

	for _, test := range []struct{ change, want string }{
		{`UPDATE state SET value = '3' WHERE key = 'a'`,
			"key open/a is 3 (block 5, position 5) in the table state but 2 (block 5, position 5) in the blocks"},
		{`UPDATE state SET block_num = 2 WHERE key = 'a'`, "key open/a"},
		{`DELETE FROM state WHERE key = 'é/b'`, "key open/é/b is absent in the table state but 9007199254740993"},
		{`INSERT INTO state VALUES (1, 1, 'open', 'c', '1')`,
			"key open/c is 1 (block 1, position 1) in the table state but absent"},
		{`UPDATE state SET value = replace(value, 'shut', 'open') WHERE contract = 'sys.locks'`,
			"key sys.locks/lock:door"},
		{`UPDATE index_pages SET postings = overlay(postings PLACING '4' FROM position('9007199254740993' IN postings))
		  WHERE position('9007199254740993' IN postings) > 0`, "the index is damaged: the postings of run"},
		{`UPDATE index_pages SET postings = substring(postings FROM 13)`, "the index is damaged: the postings of run"},
		{`UPDATE index_pages SET postings = '\x02004102'::bytea || postings`, "the index is damaged: the postings of run"},
		{`UPDATE index_pages SET term = 'a' WHERE term = '\xff'`, "the index is damaged: the postings of run"},
		{`DELETE FROM index_pages`, "the index is damaged: the postings of run"},
		{`INSERT INTO index_pages SELECT run, 0, 'A', '\x02004100' FROM index_runs`, "the index is damaged"},
		{`INSERT INTO index_pages SELECT run, 0, '\xffff', '' FROM index_runs`, "the index is damaged"},
		{`INSERT INTO index_pages VALUES (1000, 0, 'A', '')`, "the pages of run 1000"},
		{`DELETE FROM index_runs`, "the index is damaged: the pages of run"},
		{`UPDATE index_runs SET size_bytes = 1`, "the index is damaged: the pages of run"},
		{`UPDATE index_runs SET published = false WHERE first = 0`, "the runs before it have 0 of"},
		{`UPDATE index_runs SET size = size + 1 WHERE first > 0`, "the index is damaged: run"},
		{inReceipt(`"executed"`, `"failed"`), "block 5: a receipt was changed"},
		{inReceipt(`"event":"did"`, `"event":"dud"`), "block 5: a receipt was changed"},
		{repack(five, func(e *ledger.Entry) { e.Body = five.Entries[2].Body }),
			"the transaction stored with this receipt hashes to"},
		{repack(five, func(e *ledger.Entry) { e.Body = e.Body[:len(e.Body)-86] + strings.Repeat("A", 86) }),
			"is not signed with key"},
		{`UPDATE frames SET packed = set_byte(packed, 9, get_byte(packed, 9) # 1) WHERE first = 4`,
			"block 5: a receipt was changed"},
		{`UPDATE frames SET packed = packed || '\x00' WHERE first = 4`, "block 5: position 4 of the table frames"},
		{`UPDATE frames SET packed = '' WHERE first = 0`, "block 1: position 0 of the table frames: the frame is damaged"},
		{`UPDATE frames SET packed = (SELECT packed FROM frames WHERE first = 4) WHERE first = 3`,
			"block 4: its frame at position 3 goes past its end"},
		{`UPDATE frames SET leaf_hash = sha256('') WHERE first = 4`, "leaf_hash is not that of its receipt"},
		{`UPDATE frames SET block_num = 4 WHERE first = 4`, "block 5: block_num is 4"},
		{`UPDATE frames SET first = 5 WHERE first = 4`, "block 5: the table frames lacks its row for position 4"},
		{`DELETE FROM frames WHERE first = 4`, "block 5: the table frames lacks its row for position 4"},
		{`INSERT INTO frames SELECT 5, 5, NULL, packed FROM frames WHERE first = 4`, "the table frames lacks its row"},
		{`INSERT INTO frames VALUES (1000, 9, NULL, '')`, "the table frames has rows of no block"},
		{`UPDATE blocks SET nonces = set_bit(nonces, 0, 1 - get_bit(nonces, 0)) WHERE block_num = 5`, "block 5: nonces"},
		{`UPDATE nonces SET entries = '\x000000000000010000000001'`, "the table nonces does not hold the nonces"},
		{`UPDATE nonces SET low = 1`, "the row 1 of the table nonces is malformed"},
		{`DELETE FROM nonces`, "the table nonces does not hold the nonces"},
		{`UPDATE nonces_merged SET size = 32768`, "the table nonces_merged cannot be at 32768"},
		{`DELETE FROM nonces_merged`, "the table nonces_merged"},
		{`UPDATE blocks SET format = 2 WHERE block_num = 3`, "block 3: "},
		{`UPDATE blocks SET id = previous WHERE block_num = 3`, "block 3: its id is"},
		{`UPDATE blocks SET previous = id WHERE block_num = 3`, "block 3: "},
		{`UPDATE blocks SET first = 5 WHERE block_num = 5`, "block 5: "},
		{`UPDATE blocks SET block_num = 10 WHERE block_num = 9`, "block 9: it is missing"},
		{`UPDATE blocks SET block_time = block_time + '1 microsecond' WHERE block_num = 3`, "block 3: its id is"},
		{`UPDATE blocks SET block_time = 'infinity' WHERE block_num = 3`, "block 3: its id is"},
		{`UPDATE blocks SET size = 1000000000000 WHERE block_num = 3`, "block 3: its id is"},
		{`UPDATE blocks SET root = 'short' WHERE block_num = 3`, "block 3: a stored hash has 5 bytes"},
		{`UPDATE blocks SET checkpoint = (SELECT checkpoint FROM blocks WHERE block_num = 2) WHERE block_num = 3`,
			"block 3: the executor signed block 2"},
		{`UPDATE blocks SET log_hashes = set_bit(log_hashes, 0, 1 - get_bit(log_hashes, 0)) WHERE log_hashes <> ''`,
			"block 7: log_hashes"},
		{`UPDATE blocks SET size_bytes = 1 WHERE block_num = 3`, "block 3: size_bytes"},
		{`UPDATE blocks SET votes = NULL WHERE block_num = 8`, "it has no quorum"},
		{`UPDATE blocks SET votes = '{' WHERE block_num = 8`, "block 8: its votes are malformed"},
		{`DELETE FROM blocks WHERE block_num = 3`, "block 3: it is missing"},
		{`DELETE FROM blocks WHERE block_num = 9`, "block 9: it is missing"},
		{`DELETE FROM blocks`, "block 1: it is missing"},
		{`UPDATE head SET block_id = 'x'`, "the table head names"},
		{`UPDATE head SET ledger = 'x'`, "block 1: it names the executor of"},
		{`UPDATE cosigned SET block_num = 8`, "block 8: its cosigned checkpoint: it is of another block"},
		{`UPDATE cosigned SET checkpoint = (SELECT checkpoint FROM blocks WHERE block_num = 7)`, "too few validators"},
		{cutTail, "block 9: it is missing: the ledger ends at block 8, but the saved checkpoint is of block 9"},
	} {
		must(conn.Exec(ctx, restore+test.change))
		// As a shell on Windows saves it.
		saved := strings.ReplaceAll(strings.TrimSpace(head.Checkpoint), "\n", "\r\n")
		_, err := Verify(ctx, Verification{DatabaseURL: url, Expected: Expected{Checkpoints: []string{saved}}})
		if _, isFault := errors.AsType[*Fault](err); !isFault || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\ngot  %v\nwant %s", test.change, err, test.want)
		}
	}
	if report := must(Verify(ctx, Verification{DatabaseURL: url})); report.Blocks != 8 {
		t.Errorf("without a checkpoint, a ledger that was cut cleanly has %d blocks", report.Blocks)
	}
	fork := checktest.Governed(t)
	_, err := Verify(ctx, Verification{DatabaseURL: url, Expected: Expected{
		Checkpoints: []string{fork.Commit(fork.Vouched(checktest.Set("open", "a", "5"))).Checkpoint},
	}})
	wantError(t, err, "the executor has signed two histories")
	_, err = Verify(ctx, Verification{DatabaseURL: url, Expected: Expected{Ledger: "other"}})
	wantError(t, err, "not other")
}

func TestOnlyRunningAContractShowsThatItsUnguardedResultIsForged(t *testing.T) {
	url, source := pgtest.URL(t), checktest.Governed(t)
	_, err := Verify(t.Context(), Verification{DatabaseURL: url})
	wantError(t, err, "holds no ledger")

	call := source.Vouched(checktest.Set("open", "a", "1"))
	call.Receipt.Writes[0].Value = jsonx.Raw("2")
	source.Commit(call)
	must(importInto(t, url, exportOf(t, source.Blocks)))
	must(Verify(t.Context(), Verification{DatabaseURL: url}))
	_, err = Verify(t.Context(), Verification{DatabaseURL: url, containers: &checktest.Puppets{}})
	wantError(t, err, "key open/a is 2 in the block but 1 when it is run again")
}

func TestAnImportGoesOnWhereOneFailedAndNoExecutorStartsBetween(t *testing.T) {
	ctx, url, source := t.Context(), pgtest.URL(t), checktest.Busy(t)
	whole := exportOf(t, source.Blocks)
	begin := func() error {
		db := must(pgstore.Open(ctx, url))
		defer db.Close()
		defer func() { _ = db.ReleaseLease(ctx) }()
		must(db.HoldLease(ctx, "", time.Hour))
		_, err := importInto(t, url, whole)
		wantError(t, err, "stop it first")
		_, err = db.Begin(ctx, source.ID)
		return err
	}
	must(importInto(t, url, exportOf(t, source.Blocks[:4])))

	_, err := importInto(t, url, exportOf(t, source.Blocks[:3]))
	wantError(t, err, "already holds 4 blocks")
	fork := checktest.New(t)
	for range 4 {
		fork.Commit(fork.Vouched(checktest.Set("nobody", "a", "1")))
	}
	_, err = importInto(t, url, exportOf(t, fork.Blocks))
	wantError(t, err, "block 4: its id is")
	if err := begin(); err != nil {
		t.Fatalf("an import that added nothing spoilt the database: %v", err)
	}

	_, err = importInto(t, url, whole[:len(whole)*2/3])
	wantError(t, err, "cut short")
	wantError(t, begin(), "import is unfinished")
	_, err = importInto(t, url, bytes.Replace(whole, []byte(`"key":"deep"`), []byte(`"key":"peed"`), 1))
	wantError(t, err, "block 9: a receipt was changed")
	_, err = importInto(t, url, exportOf(t, source.Blocks[:8], func(m *manifest) {
		m.Checkpoint = source.Blocks[8].Checkpoint
	}))
	wantError(t, err, "block 9: it is missing from the export")
	_, err = importInto(t, url, exportOf(t, source.Blocks, func(m *manifest) {
		m.Cosigned = cosigned(source.Blocks[8], "v1", "v2", "alice")
	}))
	wantError(t, err, "too few validators")

	must(importInto(t, url, whole))
	if err := begin(); err != nil {
		t.Fatal(err)
	}
	if report := must(Verify(ctx, Verification{DatabaseURL: url})); report.Blocks != 9 {
		t.Errorf("%d blocks", report.Blocks)
	}
}
