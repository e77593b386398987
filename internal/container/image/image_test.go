package image_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/testport"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func TestMain(m *testing.M) {
	defer unruly.Cleanup()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newEngine(t *testing.T) *docker.Client {
	needs.Docker(t)
	engine := must(docker.New())
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

func TestAProgramsHashDependsOnItsContentAlone(t *testing.T) {
	hash := func(program, abi string) string {
		path := filepath.Join(t.TempDir(), "program")
		if err := os.WriteFile(path, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		return must(image.OfBinary(image.Binary{Contract: "a_-b.", Path: path, ABI: []byte(abi)})).Hash
	}
	first := hash("one", `{"abi":1}`)
	if hash("one", "\uFEFF{\r\n  \"abi\": 1\r\n}\r\n") != first {
		t.Error("the folder, the time or the ABI's layout changed the hash")
	}
	if hash("two", `{"abi":1}`) == first || hash("one", `{"abi":1,"description":"x"}`) == first {
		t.Error("the hash does not cover the program and the ABI")
	}
}

func TestAProgramThatCannotStartAloneIsRefused(t *testing.T) {
	_, err := image.FromBinary(t.Context(), newEngine(t),
		image.Binary{Contract: "shell", Path: needs.Program(t, "bash"), ABI: unruly.ABI})
	if !errors.Is(err, image.ErrNotStatic) {
		t.Errorf("got %v", err)
	}
}

func TestATagThatMovesInAPrivateRegistry(t *testing.T) {
	engine, registry, ctx := newEngine(t), testimage.NewRegistry(t), t.Context()
	t.Setenv("DOCKER_CONFIG", registry.DockerConfig)
	tag, old, next := registry.Address+"/team/shop:stable", unruly.OwnImage(t, unruly.SDK),
		unruly.OwnImage(t, unruly.Doubled)
	pinned := must(image.Push(ctx, engine, old, tag)).Reference
	must(image.Push(ctx, engine, next, tag))
	remove := func(built image.Image) {
		if err := engine.RemoveImage(ctx, must(engine.ByHash(ctx, built.Hash)).ID); err != nil {
			t.Fatal(err)
		}
	}
	confirms := func(what, reference string, built image.Image, want error) {
		t.Helper()
		found, err := image.Confirm(ctx, engine, reference, built.Hash)
		if !errors.Is(err, want) || err == nil &&
			(found.Hash != built.Hash || string(found.ABI) != string(built.ABI) || *found.Protocol != 1) {
			t.Errorf("%s: got %s, %v; want %v", what, found.Hash, err, want)
		}
	}

	confirms("the hash of another image in the engine", tag, old, docker.ErrHashMismatch)
	confirms("a registry that is down, with the image in the engine", testport.Address(t)+"/shop:1", old, nil)
	remove(next)
	if err := engine.Tag(ctx, old.Reference, tag); err != nil {
		t.Fatal(err)
	}
	confirms("the engine's tag is behind the registry's", tag, next, nil)
	remove(old)
	confirms("a digest outlasts its tag", pinned, old, nil)
	confirms("a tag that has moved", tag, old, docker.ErrHashMismatch)
	confirms("a tag that never was", tag+"-not", old, docker.ErrImageNotFound)
	confirms("a registry that is down", testport.Address(t)+"/shop:1", old, docker.ErrRegistry)
	if found := must(image.Resolve(ctx, engine, tag)); found.Hash != next.Hash {
		t.Errorf("the tag resolves to %s", found.Hash)
	}
	if _, err := engine.ByHash(ctx, next.Hash); !errors.Is(err, docker.ErrImageNotFound) {
		t.Errorf("looking pulled the image: %v", err)
	}
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	confirms("no login", pinned, old, docker.ErrImageNotFound)
}
