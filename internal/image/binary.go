package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/indenture/indenture/internal/docker"
)

const programPath = "contract"

// ErrNotStatic marks a program that cannot start in an empty image.
var ErrNotStatic = errors.New("not a static Linux program for the engine's processor")

var architectures = map[elf.Machine]string{
	elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_386: "386", elf.EM_ARM: "arm",
	elf.EM_RISCV: "riscv64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
}

// Binary is a contract that is one static program.
type Binary struct {
	Contract string
	Path     string
	Args     []string
	ABI      []byte
}

// FromBinary gives the engine an image that holds the program and nothing else. The same Binary
// always has the same hash.
func FromBinary(ctx context.Context, engine *docker.Client, binary Binary) (Image, error) {
	labels, err := labelsFor(binary.ABI)
	if err != nil {
		return Image{}, err
	}
	machine, err := engine.Engine(ctx)
	if err != nil {
		return Image{}, err
	}
	layer, err := programLayer(binary.Path, machine.Architecture)
	if err != nil {
		return Image{}, err
	}
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: machine.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: append([]string{"/" + programPath}, binary.Args...), Labels: labels},
	})
	if err != nil {
		return Image{}, err
	}
	if built, err = mutate.AppendLayers(built, layer); err != nil {
		return Image{}, err
	}
	hash, err := built.ConfigName()
	if err != nil {
		return Image{}, err
	}
	tag := LocalTag(binary.Contract, hash.String())
	if held, err := engine.Inspect(ctx, tag); err != nil || held.Hash != hash.String() {
		if err := load(ctx, engine, tag, built); err != nil {
			return Image{}, err
		}
	}
	return describe(tag, hash.String(), labels)
}

func programLayer(path, architecture string) (v1.Layer, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || architectures[parsed.Machine] != architecture ||
		slices.ContainsFunc(parsed.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("%s is %w (%s); build it with CGO_ENABLED=0", path, ErrNotStatic, architecture)
	}
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	if err := files.WriteHeader(&tar.Header{Name: programPath, Mode: 0o555, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	_, err = files.Write(program)
	if err := errors.Join(err, files.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressionLevel(gzip.NoCompression)) // it goes no farther than the engine
}

func load(ctx context.Context, engine *docker.Client, tag string, built v1.Image) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	archive, writer := io.Pipe()
	defer func() { _ = archive.Close() }()
	go func() { writer.CloseWithError(tarball.Write(reference, built, writer)) }()
	_, err = engine.Load(ctx, archive)
	return err
}
