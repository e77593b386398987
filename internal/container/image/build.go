package image

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
)

// ABIFile is the name of the ABI in a contract's folder.
const ABIFile = "abi.json"

// Source is a contract's folder. It holds a Dockerfile or a Go main package, and abi.json unless NoABI is set.
type Source struct {
	Contract string
	Dir      string
	// NoABI is set for a contract whose ABI comes from elsewhere, such as its protocol. Its image gets no labels.
	NoABI bool
	// BuildArgs are for a Dockerfile.
	BuildArgs map[string]string
	// Output shows a Dockerfile's build as it goes.
	Output io.Writer
}

// Build gives the engine the image of a folder. If that uses an SDK, it must have a handler for all that the ABI lists.
func Build(ctx context.Context, engine *docker.Client, source Source) (Image, error) {
	document, err := source.readABI()
	if err != nil {
		return Image{}, err
	}
	labels, err := labelsFor(document)
	if err != nil {
		return Image{}, err
	}
	if _, err := os.Stat(filepath.Join(source.Dir, "Dockerfile")); err != nil {
		return fromGo(ctx, engine, source, document)
	}
	if _, err := exec.LookPath("go"); err != nil || !onlyCompilesChaincode(source.Dir) {
		return fromDockerfile(ctx, engine, source, labels)
	}
	if source.Output != nil {
		fmt.Fprintln(source.Output, "the Dockerfile only compiles the Go package, so the image holds only that program")
	}
	return fromGo(ctx, engine, source, document)
}

func (s Source) readABI() ([]byte, error) {
	if s.NoABI {
		return nil, nil
	}
	document, err := os.ReadFile(filepath.Join(s.Dir, ABIFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; `indenture init` makes a folder that deploys, and a contract for "+
			"another system needs --protocol", s.Dir, ABIFile)
	}
	return document, err
}

func fromDockerfile(
	ctx context.Context, engine *docker.Client, source Source, labels map[string]string,
) (Image, error) {
	draft := localRepository(source.Contract) + ":draft-" + rand.Text()
	built, err := engine.Build(ctx,
		docker.Build{Dir: source.Dir, Tag: draft, Labels: labels, Args: source.BuildArgs, Output: source.Output})
	if err != nil {
		return Image{}, err
	}
	tag := LocalTag(source.Contract, built.Hash)
	if err := errors.Join(engine.Tag(ctx, draft, tag), engine.RemoveImage(ctx, draft)); err != nil {
		return Image{}, err
	}
	described, err := describe(tag, built.Hash, built.Labels)
	if err == nil && !source.NoABI && knowsListing(sdkFiles(source.Dir)...) {
		err = checkHandlers(ctx, engine, source, described)
	}
	return described, err
}

func fromGo(ctx context.Context, engine *docker.Client, source Source, document []byte) (Image, error) {
	machine, err := engine.Engine(ctx)
	if err != nil {
		return Image{}, err
	}
	run := func(args ...string) (string, error) {
		var complaints strings.Builder
		command := exec.CommandContext(ctx, "go", args...)
		command.Dir, command.Stderr = source.Dir, &complaints
		command.Env = append(command.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+machine.Architecture)
		output, err := command.Output()
		if err != nil {
			return "", fmt.Errorf("go %s in %s: %s", args[0], source.Dir,
				cmp.Or(strings.TrimSpace(complaints.String()), err.Error()))
		}
		return string(output), nil
	}
	main, err := mainPackage(source.Dir, run)
	if err != nil {
		return Image{}, err
	}
	scratch, err := os.MkdirTemp("", "indenture-build-")
	if err != nil {
		return Image{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	program := filepath.Join(scratch, programPath)
	// With no paths and no commit in it, the same source gives the same hash in any checkout.
	if _, err := run("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, main); err != nil {
		return Image{}, err
	}
	built, err := FromBinary(ctx, engine, Binary{Contract: source.Contract, Path: program, ABI: document})
	if err == nil && !source.NoABI && knowsListing(program) {
		err = checkHandlers(ctx, engine, source, built)
	}
	return built, err
}

// mainPackage finds the program in the folder itself, or else the only one below it.
func mainPackage(dir string, run func(args ...string) (string, error)) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	isGo := false
	for _, entry := range entries {
		isGo = isGo || entry.Name() == "go.mod" || filepath.Ext(entry.Name()) == ".go"
	}
	if !isGo {
		return "", fmt.Errorf("%s holds neither a Dockerfile nor a Go package", dir)
	}
	var programs []string
	for _, pattern := range []string{".", "./..."} {
		listed, err := run("list", "-e", "-find", "-buildvcs=false", "-f",
			`{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, pattern)
		if err != nil {
			return "", err
		}
		programs = strings.Fields(listed)
		if len(programs) == 1 {
			return programs[0], nil
		}
	}
	return "", fmt.Errorf("%s must hold one Go main package, or a Dockerfile; it holds %d", dir, len(programs))
}
