package audit

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/witness"
)

// maxBackupManifestBytes has room for a hundred thousand images.
const maxBackupManifestBytes = 64 << 20

// Restoring says where to restore to.
type Restoring struct {
	Databases
	Keys KeyFolders
	// CheckpointDir is the executor's, if that is not its keys' folder.
	CheckpointDir string
	// Engine takes the images. If it is nil they are passed over.
	Engine   *docker.Client
	Progress Progress
}

type restorer struct {
	Restoring
	backupManifest
	files   *tar.Reader
	sum     hash.Hash
	loaders map[string]*dump.Loader
	keys    keyFiles
	images  int
}

// Restore stores a backup in databases that hold no ledger, and verifies the ledger. A backup that is
// damaged or cut short leaves the databases and the folders as they were.
func Restore(ctx context.Context, restoring Restoring, source io.Reader) (*Report, error) {
	r := &restorer{Restoring: restoring, sum: sha256.New(), loaders: map[string]*dump.Loader{}, keys: keyFiles{}}
	r.files = tar.NewReader(io.TeeReader(source, r.sum))
	if err := r.readManifest(); err != nil {
		return nil, err
	}
	if err := r.store(ctx); err != nil {
		return nil, err
	}
	db, err := pgstore.Open(ctx, r.Databases[executorSchema]) // which migrates what an older release wrote
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := db.AddResumption(ctx, system.Resumption{AfterBlock: r.Blocks}); err != nil {
		return nil, err
	}
	if err := db.BuildIndex(ctx); err != nil {
		return nil, fmt.Errorf("the backup is stored, but not indexed: %w", err)
	}
	expected := Expected{Ledger: r.Ledger, Checkpoints: []string{r.Checkpoint}}
	report, err := Verify(ctx,
		Verification{DatabaseURL: r.Databases[executorSchema], Expected: expected, Progress: r.Progress})
	if err != nil {
		return nil, fmt.Errorf("the backup is stored, but not verified: %w", err)
	}
	report.Images, report.MissingImages, report.Keys = r.images, r.MissingImages, len(r.keys)
	if !r.Moved {
		report.AsOf = r.Time
	}
	return report, r.leaveCheckpoint()
}

func (r *restorer) readManifest() error {
	header, err := r.files.Next()
	if err == nil && header.Name == manifestName {
		return errors.New("this is an export, which `indenture import` reads")
	}
	if err != nil || header.Name != backupManifestName {
		return errors.New(
			"this is not what `indenture backup` writes: a tar archive, not compressed, that begins with " +
				backupManifestName)
	}
	encoded, err := io.ReadAll(io.LimitReader(r.files, maxBackupManifestBytes))
	if err == nil {
		err = jsonx.Unmarshal(encoded, &r.backupManifest)
	}
	if err != nil || slices.Contains(r.Schemas, nil) || slices.Contains(r.Images, nil) {
		return damagedBackup(cmp.Or(err, errors.New(backupManifestName+" has a null in a list")))
	}
	if r.Version != backupFormat {
		return fmt.Errorf("the backup has format %d, and this release knows only %d", r.Version, backupFormat)
	}
	return nil
}

func damagedBackup(err error) error { return fmt.Errorf("the backup is damaged or cut short: %w", err) }

func (r *restorer) store(ctx context.Context) error {
	conns, err := r.connect(ctx)
	defer conns.close(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(conns.each(ctx, postgres.CheckServer), conns.each(ctx, dump.RequireIdle)); err != nil {
		return err
	}
	if err := conns.execute(ctx, "BEGIN"); err != nil {
		return err
	}
	for _, schema := range r.Schemas {
		conn := conns.of[schema.Name]
		if conn == nil {
			return fmt.Errorf("a newer release wrote the schema %.40q; run that release or a later one", schema.Name)
		}
		r.loaders[schema.Name], err = dump.Create(ctx, conn, schema)
		if err != nil {
			return err
		}
	}
	if err := r.readFiles(ctx); err != nil {
		return err
	}
	for _, loader := range r.loaders {
		if err := loader.Finish(ctx); err != nil {
			return err
		}
	}
	if err := pgstore.Adopt(ctx, conns.of[executorSchema], r.Ledger); err != nil {
		return err
	}
	if err := r.Keys.write(r.keys); err != nil {
		return err
	}
	return conns.execute(ctx, "COMMIT")
}

// readFiles returns nil once the checksum has matched.
func (r *restorer) readFiles(ctx context.Context) error {
	for {
		header, err := r.files.Next()
		if err != nil {
			return damagedBackup(err)
		}
		if header.Name == checksumName {
			want := fmt.Sprintf("%x\n", r.sum.Sum(nil))
			if got, err := io.ReadAll(io.LimitReader(r.files, checksumBytes)); err != nil || string(got) != want {
				return damagedBackup(errors.New("its checksum does not match"))
			}
			return nil
		}
		if err := r.readFile(ctx, header.Name); errors.Is(err, io.ErrUnexpectedEOF) {
			return damagedBackup(err)
		} else if err != nil {
			return err
		}
	}
}

func (r *restorer) readFile(ctx context.Context, name string) error {
	if key, isKey := strings.CutPrefix(name, keysFolder); isKey {
		content, err := io.ReadAll(io.LimitReader(r.files, maxManifestBytes))
		if err != nil {
			return err
		}
		r.keys[key] = content
		return r.Keys.checkRoom(key, content)
	}
	if parts := strings.Split(name, "/"); len(parts) == 4 && parts[0]+"/" == tablesFolder &&
		r.loaders[parts[1]] != nil {
		if err := r.loaders[parts[1]].Load(ctx, parts[2], r.files); err != nil {
			return fmt.Errorf("cannot store %.100q, which may be damaged or cut short: %w", name, err)
		}
		return nil
	}
	versions := r.Images
	i := slices.IndexFunc(versions, func(version *ledger.Contract) bool { return imageName(version.ImageHash) == name })
	switch {
	case i < 0:
		return damagedBackup(fmt.Errorf("it holds the unknown file %.100q", name))
	case r.Engine == nil:
		r.MissingImages = append(r.MissingImages, describe(versions[i]))
		return nil
	}
	r.images++
	if err := loadImage(ctx, r.Engine, versions[i], r.files); err != nil {
		return fmt.Errorf("the image of %s: %w", describe(versions[i]), err)
	}
	return nil
}

// leaveCheckpoint lets the executor start, but never replaces a checkpoint that it has kept. It leaves
// none where other parties' validators may have later blocks: the executor then asks for one of theirs.
func (r *restorer) leaveCheckpoint() error {
	if !r.Moved && slices.ContainsFunc(r.Validators, func(validator ledger.Validator) bool {
		return r.keys["validators/"+validator.Name+"/validator.pem"] == nil
	}) {
		return nil
	}
	path := filepath.Join(cmp.Or(r.CheckpointDir, r.Keys.Executor), witness.ExecutorFile)
	if err := keyfile.Create(path, []byte(r.Checkpoint)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
