package audit

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// versionsPrefix begins the keys of all contracts' versions.
var versionsPrefix = strings.TrimSuffix(system.VersionPrefix(""), ":")

// ErrMissingImage fails an export that would lack an image.
var ErrMissingImage = errors.New("an image cannot be had")

func describe(version *ledger.Contract) string {
	return fmt.Sprintf("%s version %d (%s)", version.Name, version.Version, version.ImageHash)
}

// ImageSource says where an export or a backup gets the contracts' images.
type ImageSource struct {
	// Engine supplies the images. If it is nil they are left out.
	Engine *docker.Client
	// Supply, if set, is called when neither the engine nor its registry has an image. It may give
	// the engine more.
	Supply func() error
	// SkipMissing leaves out an image that cannot be had, where it would otherwise fail.
	SkipMissing bool
}

// fetchVersions lists every version of every contract up to a block.
func fetchVersions(ctx context.Context, client *client.Client, head int64) ([]*ledger.Contract, error) {
	var all []*ledger.Contract
	for cursor := new(""); cursor != nil; {
		var page httpx.Page[struct {
			Value ledger.Contract `json:"value"`
		}]
		query := url.Values{"prefix": {versionsPrefix}, "at_block": {fmt.Sprint(head)}, "cursor": {*cursor},
			"limit": {fmt.Sprint(httpx.MaxPageSize)}}
		if err := client.Do(ctx, http.MethodGet, "/v1/state/"+ledger.ContractsContract+"?"+query.Encode(), nil,
			&page); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, &item.Value)
		}
		cursor = page.Next
	}
	return all, nil
}

// findImages has the engine hold the image of every version, and lists each once.
func (e *ImageSource) findImages(ctx context.Context, all []*ledger.Contract, report *Report) ([]docker.Image, error) {
	var images []docker.Image
	found := map[string]bool{}
	for _, version := range all {
		if found[version.ImageHash] {
			continue
		}
		switch held, err := e.findImage(ctx, version); {
		case err == nil:
			found[version.ImageHash], images = true, append(images, held)
		case e.Engine == nil || e.SkipMissing:
			report.MissingImages = append(report.MissingImages, describe(version))
		default:
			return nil, fmt.Errorf("%w: that of %s: %w", ErrMissingImage, describe(version), err)
		}
	}
	return images, nil
}

func (e *ImageSource) findImage(ctx context.Context, version *ledger.Contract) (docker.Image, error) {
	if e.Engine == nil {
		return docker.Image{}, docker.ErrImageNotFound
	}
	held, err := e.Engine.Find(ctx, version.Image, version.ImageHash)
	if errors.Is(err, docker.ErrImageNotFound) && e.Supply != nil {
		if err := e.Supply(); err != nil {
			return held, err
		}
		if supplied, err := e.Engine.ByHash(ctx, version.ImageHash); err == nil {
			return supplied, nil
		}
	}
	return held, err
}

// saveImage goes by way of a temporary file, since the engine does not say how long an image is.
func saveImage(ctx context.Context, engine *docker.Client, held docker.Image, archive *archiveWriter) error {
	saved, err := engine.Save(ctx, held.ID)
	if err != nil {
		return err
	}
	defer func() { _ = saved.Close() }()
	return spool(saved, func(file *os.File, size int64) error { return archive.add(imageName(held.Hash), size, file) })
}

func spool(content io.Reader, use func(file *os.File, size int64) error) error {
	file, err := os.CreateTemp("", "indenture-image-")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := os.Remove(file.Name()); err != nil { // so that even kill -9 leaves nothing
		return err
	}
	size, err := io.Copy(file, content)
	if err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(file, size)
}

// versions returns the first version that has each image, by the name of its file in an export.
func versions(ctx context.Context, view contract.Reader) (map[string]*ledger.Contract, error) {
	named := map[string]*ledger.Contract{}
	for keys := ledger.PrefixRange(ledger.ContractsContract, versionsPrefix); ; {
		page, err := view.Range(ctx, keys, ledger.MaxRangeItems)
		if err != nil || len(page) == 0 {
			return named, err
		}
		for _, item := range page {
			version := &ledger.Contract{}
			if err := jsonx.Unmarshal(item.Value, version); err != nil {
				return nil, err
			}
			if name := imageName(version.ImageHash); named[name] == nil {
				named[name] = version
			}
		}
		keys = keys.After(page[len(page)-1].Key)
	}
}

// loadImage gives the engine a version's image, unless it has it. The engine checks the layers
// against the config, whose digest the ledger pins.
func loadImage(ctx context.Context, engine *docker.Client, version *ledger.Contract, saved io.Reader) error {
	if _, err := engine.ByHash(ctx, version.ImageHash); !errors.Is(err, docker.ErrImageNotFound) {
		return err
	}
	untagged, writer := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		err := withoutTags(writer, saved)
		_ = writer.CloseWithError(err)
		copied <- err
	}()
	loaded, err := engine.Load(ctx, untagged)
	_ = untagged.Close()
	if copyErr := <-copied; copyErr != nil && !errors.Is(copyErr, io.ErrClosedPipe) {
		return copyErr
	}
	if err != nil {
		return err
	}
	if len(loaded) != 1 || loaded[0].Hash != version.ImageHash {
		return fmt.Errorf("%w: the export holds another image in its place", docker.ErrHashMismatch)
	}
	return engine.Tag(ctx, loaded[0].ID, image.LocalTag(version.Name, version.ImageHash))
}

// withoutTags copies an image's archive without the files and members by which it could take over
// one of the engine's tags.
func withoutTags(destination io.Writer, saved io.Reader) error {
	from, to := tar.NewReader(saved), tar.NewWriter(destination)
	var images []struct {
		Config string
		Layers []string
	}
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		switch path.Clean("/" + header.Name) {
		case "/repositories", "/index.json", "/oci-layout":
		case "/manifest.json":
			var encoded []byte
			encoded, err = io.ReadAll(io.LimitReader(from, maxManifestBytes))
			if err == nil {
				err = jsonx.Unmarshal(encoded, &images)
			}
		default:
			err = to.WriteHeader(header)
			if err == nil {
				_, err = io.Copy(to, from)
			}
		}
		if err != nil {
			return err
		}
	}
	if len(images) != 1 {
		return fmt.Errorf("its archive lists %d images", len(images))
	}
	encoded := jsonx.MustMarshal(images)
	if err := (&archiveWriter{files: to}).add("manifest.json", int64(len(encoded)),
		bytes.NewReader(encoded)); err != nil {
		return err
	}
	return to.Close()
}
