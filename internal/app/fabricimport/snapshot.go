// Package fabricimport reads a Fabric peer's snapshot, and cuts a chaincode's state into the chunks of an import.
package fabricimport

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	signableFile   = "_snapshot_signable_metadata.json"
	additionalFile = "_snapshot_additional_metadata.json"
	// Each of these is a pair of files: NAME.data has the records, and NAME.metadata counts them by namespace.
	publicState   = "public_state"
	privateHashes = "private_state_hashes"

	fileFormat = 1
	// maxFieldBytes is the largest message that a peer takes, and so more than any record.
	maxFieldBytes = 100 << 20
	// hashesJoiner stands between a chaincode and a collection in the namespace of private data's hashes.
	hashesJoiner = "$$h"
)

// peerNamespaces hold a peer's own records: the channel's configuration and the chaincode definitions.
var peerNamespaces = []string{"", "_lifecycle", "lscc"}

// Snapshot is a folder that a peer wrote, whose files have the hashes that it noted.
type Snapshot struct {
	Channel         string      `json:"channel_name"`
	LastBlockNumber uint64      `json:"last_block_number"`
	LastBlockHash   ledger.Hash `json:"last_block_hash"`
	// Hash is that of the file which lists the others' hashes. Peers of one channel have the same at one height.
	Hash ledger.Hash `json:"-"`

	folder string
	runs   map[string][]run
}

// run is the records of one namespace, which follow each other.
type run struct {
	chaincode, collection string
	count                 uint64
}

// Open checks a snapshot's files.
func Open(folder string) (*Snapshot, error) {
	s := &Snapshot{folder: folder, runs: map[string][]run{}}
	hashes, err := s.readManifest()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		if err := s.checkFile(name, hashes[name]); err != nil {
			return nil, err
		}
	}
	for _, pair := range []string{publicState, privateHashes} {
		if hashes[pair+".data"] == "" && hashes[pair+".metadata"] == "" {
			continue // a peer writes no empty file
		}
		if hashes[pair+".data"] == "" || hashes[pair+".metadata"] == "" {
			return nil, fmt.Errorf("%s lists only one of %[2]s.data and %[2]s.metadata", signableFile, pair)
		}
		if s.runs[pair], err = s.readRuns(pair + ".metadata"); err != nil {
			return nil, fmt.Errorf("%s.metadata: %w", pair, err)
		}
	}
	return s, nil
}

// readManifest returns the hash of each file, by name.
func (s *Snapshot) readManifest() (map[string]string, error) {
	signable, err := os.ReadFile(filepath.Join(s.folder, signableFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; a peer writes each snapshot to snapshots/completed/CHANNEL/BLOCK",
			s.folder, signableFile)
	}
	if err != nil {
		return nil, err
	}
	additional, err := os.ReadFile(filepath.Join(s.folder, additionalFile))
	if err != nil {
		return nil, err
	}
	var noted struct {
		Hash  ledger.Hash       `json:"snapshot_hash"`
		Files map[string]string `json:"snapshot_files_raw_hashes"`
	}
	if err := jsonx.Unmarshal(additional, &noted); err != nil {
		return nil, fmt.Errorf("%s: %w", additionalFile, err)
	}
	if s.Hash = sha256.Sum256(signable); s.Hash != noted.Hash {
		return nil, changed(signableFile)
	}
	if err := errors.Join(jsonx.Unmarshal(signable, s), jsonx.Unmarshal(signable, &noted)); err != nil {
		return nil, fmt.Errorf("%s: %w", signableFile, err)
	}
	return noted.Files, nil
}

func changed(name string) error {
	return fmt.Errorf("%s does not have the hash that the peer noted; copy the snapshot again, byte for byte", name)
}

func (s *Snapshot) checkFile(name, noted string) error {
	file, err := os.OpenInRoot(s.folder, name)
	if err != nil {
		return fmt.Errorf("the snapshot is not whole: %w", err)
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != noted {
		return changed(name)
	}
	return nil
}

func (s *Snapshot) readRuns(name string) (runs []run, err error) {
	err = s.read(name, func(in *bufio.Reader) error {
		count, err := binary.ReadUvarint(in)
		for ; err == nil && count > 0; count-- {
			var namespace []byte
			if namespace, err = readField(in); err != nil {
				break
			}
			var next run
			next.chaincode, next.collection, _ = strings.Cut(string(namespace), hashesJoiner)
			next.count, err = binary.ReadUvarint(in)
			runs = append(runs, next)
		}
		return err
	})
	return runs, err
}

// read gives use a binary file, from after the byte that names its format.
func (s *Snapshot) read(name string, use func(*bufio.Reader) error) error {
	file, err := os.OpenInRoot(s.folder, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewReaderSize(file, 1<<16)
	format, err := in.ReadByte()
	if err != nil {
		return err
	}
	if format != fileFormat {
		return fmt.Errorf("its format is %d, and only %d is known", format, fileFormat)
	}
	return use(in)
}

func readField(in *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, err
	}
	if size > maxFieldBytes {
		return nil, fmt.Errorf("a field claims %d bytes", size)
	}
	field := make([]byte, size)
	_, err = io.ReadFull(in, field)
	return field, err
}

// Chaincodes names those that have state, in order.
func (s *Snapshot) Chaincodes() (names []string) {
	for _, run := range slices.Concat(s.runs[publicState], s.runs[privateHashes]) {
		if !slices.Contains(peerNamespaces, run.chaincode) {
			names = append(names, run.chaincode)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// each visits a chaincode's public entries, and then the hashes of its private ones.
func (s *Snapshot) each(chaincode string, visit func(entry) error) error {
	for _, pair := range []string{publicState, privateHashes} {
		runs := s.runs[pair]
		for len(runs) > 0 && runs[len(runs)-1].chaincode != chaincode {
			runs = runs[:len(runs)-1]
		}
		if len(runs) == 0 {
			continue
		}
		var stopped error
		err := s.read(pair+".data", func(in *bufio.Reader) error {
			for _, run := range runs {
				for range run.count {
					field, err := readField(in)
					if err != nil {
						return err
					}
					if run.chaincode != chaincode {
						continue
					}
					found, err := decodeEntry(run.collection, field)
					if err != nil {
						return err
					}
					if stopped = visit(found); stopped != nil {
						return nil
					}
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s.data: %w", pair, err)
		}
		if stopped != nil {
			return stopped
		}
	}
	return nil
}
