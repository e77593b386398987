package image

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/launch"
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
	// ABI is nil for a contract of another system's protocol, whose image has no labels.
	ABI []byte
	// place is the program's path in the image, if that is not programPath.
	place string
}

// Launcher gives the engine an image that holds a program as the launcher. An empty path stands for this program.
func Launcher(ctx context.Context, engine *docker.Client, path string) (docker.Image, error) {
	if path == "" && runtime.GOOS != "linux" {
		return docker.Image{}, fmt.Errorf("this program is %w; run a Linux build", ErrNotStatic)
	}
	// Unlike the program's path, this link holds after an upgrade has replaced the file.
	path = cmp.Or(path, "/proc/self/exe")
	made, err := FromBinary(ctx, engine, Binary{Contract: "sys.launcher", Path: path, place: launch.Path[1:]})
	if err != nil {
		return docker.Image{}, err
	}
	return engine.Inspect(ctx, made.Reference)
}

// FromBinary gives the engine an image that holds the program and nothing else. The same Binary
// always has the same hash.
func FromBinary(ctx context.Context, engine *docker.Client, binary Binary) (Image, error) {
	machine, err := engine.Engine(ctx)
	if err != nil {
		return Image{}, err
	}
	if !isStatic(binary.Path, machine.Architecture) {
		return Image{}, fmt.Errorf("%s is %w (%s); build it with CGO_ENABLED=0", binary.Path, ErrNotStatic,
			machine.Architecture)
	}
	described, built, err := assemble(binary, machine.Architecture)
	if err != nil {
		return Image{}, err
	}
	if held, err := engine.Inspect(ctx, described.Reference); err == nil && held.Hash == described.Hash {
		return described, nil
	}
	return described, load(ctx, engine, described.Reference, built)
}

// OfBinary describes the image that FromBinary would make on this machine. It needs no engine.
func OfBinary(binary Binary) (Image, error) {
	described, _, err := assemble(binary, runtime.GOARCH)
	return described, err
}

func assemble(binary Binary, architecture string) (Image, v1.Image, error) {
	labels, err := labelsFor(binary.ABI)
	if err != nil {
		return Image{}, nil, err
	}
	place := cmp.Or(binary.place, programPath)
	open := func() (io.ReadCloser, error) { return programArchive(binary.Path, place) }
	// it goes no farther than the engine
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressionLevel(gzip.NoCompression))
	if err != nil {
		return Image{}, nil, err
	}
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: append([]string{"/" + place}, binary.Args...), Labels: labels},
	})
	if err != nil {
		return Image{}, nil, err
	}
	built, err = mutate.AppendLayers(built, layer)
	if err != nil {
		return Image{}, nil, err
	}
	hash, err := built.ConfigName()
	if err != nil {
		return Image{}, nil, err
	}
	described, err := describe(LocalTag(binary.Contract, hash.String()), hash.String(), labels)
	return described, built, err
}

func isStatic(path, architecture string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = program.Close() }()
	return architectures[program.Machine] == architecture &&
		!slices.ContainsFunc(program.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
}

// programArchive streams the program as a tar archive, so that it is never held in memory.
func programArchive(path, place string) (io.ReadCloser, error) {
	program, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	archive, writer := io.Pipe()
	go func() {
		files := tar.NewWriter(writer)
		info, err := program.Stat()
		if err == nil {
			err = files.WriteHeader(&tar.Header{Name: place, Mode: 0o555, Size: info.Size()})
		}
		if err == nil {
			_, err = io.Copy(files, program)
		}
		writer.CloseWithError(errors.Join(err, files.Close(), program.Close()))
	}()
	return archive, nil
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
