package ledger_test

import (
	"fmt"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
)

func TestLogAgreesWithTlogAtEverySize(t *testing.T) {
	var hashes []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, err error) {
		for _, index := range indexes {
			found = append(found, hashes[index])
		}
		return found, nil
	})
	var log ledger.Log
	for size := range int64(300) {
		leaf, want := fmt.Append(nil, "leaf ", size), ""
		reopened := must(ledger.OpenLog(size, reader))
		for _, hash := range must(tlog.StoredHashes(size, leaf, reader)) {
			hashes, want = append(hashes, hash), want+string(hash[:])
		}
		for _, log := range []*ledger.Log{&log, &reopened} {
			equal(t, string(log.Append(nil, leaf)), want)
			equal(t, log.Root(), ledger.Hash(must(tlog.TreeHash(size+1, reader))))
			equal(t, log.Size(), size+1)
		}
	}
}
