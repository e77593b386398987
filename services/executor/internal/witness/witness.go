// Package witness keeps a node's newest checkpoint in a file. A database that lacks that block has
// been replaced by an older copy, and going on from it would sign a second history.
package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/filelock"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/platform/textfile"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// ExecutorFile is the name of an executor's file.
const ExecutorFile = "executor.checkpoint"

// No commit waits for the file. So after kill -9 it may be writePause behind, and after a power cut syncDelay.
const (
	writePause   = 10 * time.Millisecond
	syncDelay    = time.Second
	lockPatience = 5 * time.Second
)

var blockLine = regexp.MustCompile(`(?m)^block/v1 (\d{1,18}) ([0-9a-f]{64})\r?$`)

// Block names the block of a checkpoint. Its Num is 0 where there is none.
type Block struct {
	Num int64
	ID  ledger.Hash
}

// Tag is how an operator names the block, to accept its loss.
func (b Block) Tag() string { return fmt.Sprintf("%d-%x", b.Num, b.ID[:4]) }

// File is safe for concurrent use, and processes may share its path.
type File struct {
	Path     string
	ledgerID string
	log      *slog.Logger

	mu       sync.Mutex
	unsynced *time.Timer
	failing  bool
}

// Open creates the file, empty, if it is missing.
func Open(path, ledgerID string, log *slog.Logger) (*File, error) {
	f := &File{Path: path, ledgerID: ledgerID, log: log}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; name a folder that is kept and can be written with --checkpoint-dir", err)
	}
	if _, err := f.Newest(); err != nil {
		return nil, err
	}
	return f, syncPath(filepath.Dir(path))
}

// Newest returns the block of the checkpoint in the file.
func (f *File) Newest() (newest Block, err error) {
	err = f.update(func(held Block) string {
		newest = held
		return ""
	})
	return newest, err
}

// Advance saves a block's checkpoint, unless the file has a later one. The caller has made sure that
// both are of one history. A failure is logged, and does not stop the ledger.
func (f *File) Advance(block *ledger.Block) {
	err := f.update(func(held Block) string {
		if block.Num > held.Num {
			return block.Checkpoint
		}
		return ""
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && !f.failing {
		f.log.Error("cannot save the newest checkpoint", "error", err)
	}
	f.failing = err != nil
}

// Replace gives up a lost block for the head of the history that goes on.
func (f *File) Replace(lost Block, head *ledger.Block) error {
	return f.update(func(held Block) string {
		if held == lost {
			return head.Checkpoint
		}
		return ""
	})
}

// Follow saves a chain's checkpoints until ctx ends.
func (f *File) Follow(ctx context.Context, followed *chain.Chain) {
	for {
		tip := followed.Tip()
		f.Advance(tip.Head)
		if !sleep.For(ctx, writePause) {
			return
		}
		select {
		case <-tip.Moved:
		case <-ctx.Done():
			return
		}
	}
}

// Sync flushes to disk what has been saved.
func (f *File) Sync() {
	f.mu.Lock()
	unsynced := f.unsynced
	f.unsynced = nil
	f.mu.Unlock()
	if unsynced == nil {
		return
	}
	unsynced.Stop()
	if err := syncPath(f.Path); err != nil {
		f.log.Error("cannot flush the newest checkpoint", "error", err)
	}
}

// update overwrites the file with what next returns, unless that is empty. The write is in place: a
// checkpoint fits a disk's sector, and a rename would have to be flushed each time to be safe.
func (f *File) update(next func(held Block) string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := filelock.Acquire(context.Background(), f.Path, lockPatience)
	if err != nil {
		return fmt.Errorf("%w; name a folder that is kept and can be written with --checkpoint-dir", err)
	}
	defer func() { _ = file.Close() }()
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	held, err := f.parse(old)
	if err != nil {
		return err
	}
	text := next(held)
	if text == "" {
		return nil
	}
	_, err = file.WriteAt([]byte(text), 0)
	if err == nil && len(text) < len(old) {
		err = file.Truncate(int64(len(text)))
	}
	if f.unsynced == nil {
		f.unsynced = time.AfterFunc(syncDelay, f.Sync)
	}
	return err
}

func (f *File) parse(content []byte) (Block, error) {
	text := string(bytes.TrimSpace(textfile.Decode(content)))
	if text == "" {
		return Block{}, nil
	}
	found := blockLine.FindStringSubmatch(text)
	if found == nil || !strings.HasPrefix(text, ledger.Origin(f.ledgerID)) {
		return Block{}, fmt.Errorf("%s is not a checkpoint of ledger %s; replace it with the newest that you have",
			f.Path, f.ledgerID)
	}
	num, numErr := strconv.ParseInt(found[1], 10, 64)
	id, idErr := ledger.ParseHash(found[2])
	return Block{Num: num, ID: id}, errors.Join(numErr, idErr)
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
