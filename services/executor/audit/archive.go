package audit

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// An export is a tar archive: the manifest, then files of blocks, a JSON object a line, then the
// images as `docker save` writes them.
const (
	manifestName = "ledger.json"
	blocksFolder = "blocks/"
	imagesFolder = "images/"

	// blocksFileBytes is where a file of blocks is ended, since tar needs its size before its bytes.
	blocksFileBytes  = 8 << 20
	maxManifestBytes = 1 << 20
	maxBlockBytes    = 128 << 20
)

type manifest struct {
	Version int    `json:"v"`
	Ledger  string `json:"ledger"`
	// Checkpoint is that of the last block, so that an export which lost its end is known.
	Checkpoint string `json:"checkpoint"`
	// Cosigned is the newest checkpoint that validators have made irreversible, if any.
	Cosigned string `json:"cosigned,omitzero"`
	// ExecutorKeys open those checkpoints. They are left out while there is only the first.
	ExecutorKeys ledger.ExecutorKeys `json:"executor_keys,omitempty"`
	// Images are the hashes of the images that follow the blocks.
	Images []string `json:"images"`
}

func imageName(hash string) string {
	return imagesFolder + strings.TrimPrefix(hash, "sha256:") + ".tar"
}

// archiveWriter writes the same bytes for the same ledger.
type archiveWriter struct {
	files  *tar.Writer
	blocks bytes.Buffer
	first  int64 // of the blocks in the buffer
}

func (w *archiveWriter) begin(name string, size int64) error {
	return w.files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: time.Unix(0, 0)})
}

func (w *archiveWriter) add(name string, size int64, content io.Reader) error {
	if err := w.begin(name, size); err != nil {
		return err
	}
	_, err := io.Copy(w.files, content)
	return err
}

func (w *archiveWriter) addManifest(m *manifest) error {
	encoded := append(jsonx.MustMarshal(m), '\n')
	return w.add(manifestName, int64(len(encoded)), bytes.NewReader(encoded))
}

func (w *archiveWriter) addBlock(block *ledger.Block) error {
	if w.blocks.Len() == 0 {
		w.first = block.Num
	}
	encoded, err := jsonx.Marshal(block)
	w.blocks.Write(append(encoded, '\n'))
	if err != nil || w.blocks.Len() < blocksFileBytes {
		return err
	}
	return w.endBlocks()
}

func (w *archiveWriter) endBlocks() error {
	if w.blocks.Len() == 0 {
		return nil
	}
	return w.add(fmt.Sprintf("%s%012d.ndjson", blocksFolder, w.first), int64(w.blocks.Len()), &w.blocks)
}

// archiveReader reads an export from its start to its end.
type archiveReader struct {
	manifest
	files *tar.Reader
	name  string // of the current file, or empty at the end
	lines *bufio.Scanner
}

func openArchive(source io.Reader) (*archiveReader, error) {
	r := &archiveReader{files: tar.NewReader(source)}
	if err := r.nextFile(); r.name == backupManifestName {
		return nil, errors.New("this is a backup, which `indenture restore` reads")
	} else if err != nil || r.name != manifestName {
		return nil, errors.New("this is not what `indenture export` writes: a tar archive, not compressed, that " +
			"begins with " + manifestName)
	}
	encoded, err := io.ReadAll(io.LimitReader(r.files, maxManifestBytes))
	if err == nil {
		err = jsonx.Unmarshal(encoded, &r.manifest)
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	if r.Version != ledger.FormatVersion {
		return nil, fmt.Errorf("the export has format %d, and this release knows only %d", r.Version,
			ledger.FormatVersion)
	}
	return r, r.nextFile()
}

func (r *archiveReader) nextFile() error {
	header, err := r.files.Next()
	r.lines = nil
	switch {
	case errors.Is(err, io.EOF):
		r.name = ""
	case err != nil:
		return r.damaged(err)
	default:
		r.name = header.Name
	}
	return nil
}

// nextBlock returns nil after the last block.
func (r *archiveReader) nextBlock() (*ledger.Block, error) {
	for strings.HasPrefix(r.name, blocksFolder) {
		if r.lines == nil {
			r.lines = bufio.NewScanner(r.files)
			r.lines.Buffer(nil, maxBlockBytes)
		}
		more := r.lines.Scan()
		if err := r.lines.Err(); err != nil {
			return nil, r.damaged(err)
		}
		if more {
			var block ledger.Block
			if err := jsonx.Unmarshal(r.lines.Bytes(), &block); err != nil {
				return nil, r.damaged(err)
			}
			return &block, nil
		}
		if err := r.nextFile(); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (r *archiveReader) damaged(err error) error {
	return fmt.Errorf("the export is damaged or cut short, at %.100q: %w", r.name, err)
}
