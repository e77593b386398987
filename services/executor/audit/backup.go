package audit

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// A backup is a tar archive: its manifest, the keys, the tables' rows in parts, the images, and last
// the SHA-256 of all that comes before that file's content.
const (
	backupFormat       = 1
	backupManifestName = "backup.json"
	keysFolder         = "keys/"
	tablesFolder       = "tables/"
	checksumName       = "sha256"
	checksumBytes      = 2*sha256.Size + 1

	executorSchema = "executor"
)

// Services are those that have a schema. The executor is last, so that no other snapshot is ahead of
// its own, and a restore that is interrupted leaves no ledger.
var Services = []string{"registry", "events", "copier", executorSchema}

type backupManifest struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	pgstore.Summary
	// Moved is set if the ledger was retired where it was, so that no block follows these.
	Moved   bool           `json:"moved"`
	Schemas []*dump.Schema `json:"schemas"`
	// Images holds a version for each image in the archive.
	Images        []*ledger.Contract `json:"images"`
	MissingImages []string           `json:"missing_images"`
}

func (m *backupManifest) report() *Report {
	return &Report{Ledger: m.Ledger, Blocks: m.Blocks, Transactions: m.Transactions, Head: m.Head,
		MissingImages: m.MissingImages}
}

// Databases gives the URL of each service's database. A service without one is left out.
type Databases map[string]string

// connections holds one for each URL, so that the services of one database share a transaction.
type connections struct {
	all []*pgx.Conn // the executor's is last
	of  map[string]*pgx.Conn
}

// connect returns connections that must be closed even after an error.
func (d Databases) connect(ctx context.Context) (*connections, error) {
	c, byURL := &connections{of: map[string]*pgx.Conn{}}, map[string]*pgx.Conn{}
	for _, service := range slices.Backward(Services) {
		url := d[service]
		if url != "" && byURL[url] == nil {
			conn, err := dump.Connect(ctx, url)
			if err != nil {
				return c, fmt.Errorf("the database of %s: %w", service, err)
			}
			byURL[url], c.all = conn, slices.Insert(c.all, 0, conn)
		}
		c.of[service] = byURL[url]
	}
	return c, nil
}

func (c *connections) each(ctx context.Context, do func(context.Context, *pgx.Conn) error) error {
	for _, conn := range c.all {
		if err := do(ctx, conn); err != nil {
			return err
		}
	}
	return nil
}

func (c *connections) execute(ctx context.Context, statement string) error {
	return c.each(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

func (c *connections) close(ctx context.Context) {
	for _, conn := range c.all {
		_ = conn.Close(context.WithoutCancel(ctx)) // which rolls back what was not committed
	}
}

// BackingUp says what to back up.
type BackingUp struct {
	Databases
	// Keys are left out if it is nil.
	Keys *KeyFolders
	ImageSource
	// Move retires the database, which must be idle, so that no executor starts on it again.
	Move bool
	// Save must call write once, and return nil only when all that was written is safe.
	Save func(write func(io.Writer) error) error
}

// Backup writes all that a ledger needs to go on elsewhere, as it stands when the backup begins.
func Backup(ctx context.Context, b BackingUp) (report *Report, err error) {
	conns, err := b.connect(ctx)
	defer conns.close(ctx)
	if err != nil {
		return nil, err
	}
	if b.Move {
		if err := conns.each(ctx, dump.RequireIdle); err != nil {
			return nil, err
		}
		retired, retireErr := pgstore.Retire(ctx, conns.of[executorSchema], true)
		if retireErr != nil {
			return nil, retireErr
		}
		defer func() {
			if err != nil && retired {
				err = errors.Join(err, b.reinstate(context.WithoutCancel(ctx)))
			}
		}()
	}
	if err := conns.execute(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT"); err != nil {
		return nil, err
	}
	err = b.Save(func(destination io.Writer) (err error) {
		report, err = b.write(ctx, conns, destination)
		return err
	})
	return report, err
}

// reinstate undoes the retirement, on a new connection since a failure may have broken the others.
func (b *BackingUp) reinstate(ctx context.Context) error {
	conn, err := dump.Connect(ctx, b.Databases[executorSchema])
	if err != nil {
		return err
	}
	_, err = pgstore.Retire(ctx, conn, false)
	return errors.Join(err, conn.Close(ctx))
}

func (b *BackingUp) describe(ctx context.Context, conns *connections) (m *backupManifest, err error) {
	m = &backupManifest{Version: backupFormat, Time: time.Now().UTC().Truncate(time.Second)}
	m.Summary, m.Moved, err = pgstore.Summarize(ctx, conns.of[executorSchema])
	if err != nil {
		return nil, err
	}
	for _, service := range Services {
		if conns.of[service] == nil {
			continue
		}
		schema, err := dump.Describe(ctx, conns.of[service], service)
		if err != nil {
			return nil, err
		}
		if schema == nil {
			return nil, fmt.Errorf("the database holds nothing of the service %s; name its database with "+
				"--%[1]s-database-url, or give --without %[1]s if you do not run it", service)
		}
		m.Schemas = append(m.Schemas, schema)
	}
	return m, nil
}

func (b *BackingUp) write(ctx context.Context, conns *connections, destination io.Writer) (*Report, error) {
	m, err := b.describe(ctx, conns)
	if err != nil {
		return nil, err
	}
	succession, err := pgstore.ExecutorKeys(ctx, conns.of[executorSchema])
	if err != nil {
		return nil, err
	}
	keys, err := b.Keys.read(m.Ledger, succession, conns.of["copier"] != nil)
	if err != nil {
		return nil, err
	}
	all, err := pgstore.ContractVersions(ctx, conns.of[executorSchema], versionsPrefix)
	if err != nil {
		return nil, err
	}
	report := m.report()
	images, err := b.findImages(ctx, all, report)
	if err != nil {
		return nil, err
	}
	m.MissingImages, report.Images, report.Keys = report.MissingImages, len(images), len(keys)
	for _, found := range images {
		i := slices.IndexFunc(all, func(version *ledger.Contract) bool { return version.ImageHash == found.Hash })
		m.Images = append(m.Images, &ledger.Contract{Name: all[i].Name, Version: all[i].Version, ImageHash: found.Hash})
	}

	sum := sha256.New()
	archive := &archiveWriter{files: tar.NewWriter(io.MultiWriter(destination, sum))}
	add := func(name string, content []byte) error {
		return archive.add(name, int64(len(content)), bytes.NewReader(content))
	}
	if err := add(backupManifestName, jsonx.MustMarshal(m)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if err := add(keysFolder+name, keys[name]); err != nil {
			return nil, err
		}
	}
	for _, schema := range m.Schemas {
		for _, table := range schema.Tables {
			parts := 0
			if err := dump.Read(ctx, conns.of[schema.Name], schema.Name, table, func(part []byte) error {
				parts++
				return add(fmt.Sprintf("%s%s/%s/%06d", tablesFolder, schema.Name, table.Name, parts), part)
			}); err != nil {
				return nil, err
			}
		}
	}
	for _, found := range images {
		if err := saveImage(ctx, b.Engine, found, archive); err != nil {
			return nil, fmt.Errorf("image %s: %w", found.Hash, err)
		}
	}
	if err := archive.begin(checksumName, checksumBytes); err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(archive.files, "%x\n", sum.Sum(nil))
	return report, errors.Join(err, archive.files.Close())
}
