// Package unruly gives tests a contract that misbehaves on request.
package unruly

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/testkit/needs"
)

// The program's modes.
const (
	// SDK uses the Go SDK, with prefetched values, runs and parallel calls.
	SDK = "sdk"
	// Doubled is SDK with an add and a pay of 2 in place of 1, as a changed version would.
	Doubled = "doubled"
	// Plain speaks the protocol itself, a call at a time, and says whatever it is told to.
	Plain = "plain"
	// Forgetful is Plain with prefetched values, and never says which of them it used.
	Forgetful = "forgetful"
	// Stillborn exits at its start, and Mute never connects.
	Stillborn = "stillborn"
	Mute      = "mute"
)

// ABI lists the actions of all modes.
//
//go:embed program/abi.json
var ABI []byte

// ListeningABI is ABI with a notification of token's transfers, which hangs on the memo "hang".
func ListeningABI() []byte {
	return bytes.Replace(ABI, []byte(`"events":`),
		[]byte(`"notifications":[{"contract":"token","action":"transfer"}],"events":`), 1)
}

var made struct {
	sync.Mutex
	folder string
	images map[string]image.Image
}

// Program returns the path of the static program, which takes a mode as its argument. It is also a launcher.
func Program(t testing.TB) string {
	t.Helper()
	made.Lock()
	defer made.Unlock()
	if made.folder == "" {
		folder, err := os.MkdirTemp("", "unruly-")
		if err != nil {
			t.Fatal(err)
		}
		build := exec.Command("go", "build", "-ldflags=-s -w", "-buildvcs=false", "-o", filepath.Join(folder, "unruly"),
			"./internal/testkit/unruly/program")
		build.Dir, build.Env = needs.Root(t), append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			_ = os.RemoveAll(folder)
			t.Fatalf("build the unruly contract: %v\n%s", err, output)
		}
		made.folder, made.images = folder, map[string]image.Image{}
	}
	return filepath.Join(made.folder, "unruly")
}

// Image returns an image of the program in one mode, which the process's tests share.
func Image(t testing.TB, mode string) image.Image {
	t.Helper()
	needs.Docker(t)
	path := Program(t)
	made.Lock()
	defer made.Unlock()
	if _, found := made.images[mode]; !found {
		made.images[mode] = build(t, path, mode)
	}
	return made.images[mode]
}

// OwnImage returns an image that the test may tag or remove.
func OwnImage(t testing.TB, mode string) image.Image {
	t.Helper()
	needs.Docker(t)
	own := build(t, Program(t), mode)
	made.Lock()
	defer made.Unlock()
	made.images[own.Hash] = own
	return own
}

func build(t testing.TB, path, mode string) image.Image {
	t.Helper()
	engine, err := docker.New()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	// The random argument keeps the image apart from those of other test processes.
	built, err := image.FromBinary(t.Context(), engine,
		image.Binary{Contract: "unruly", Path: path, Args: []string{mode, rand.Text()}, ABI: ABI})
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// Cleanup removes the program and its images. TestMain calls it after the tests.
func Cleanup() {
	_ = os.RemoveAll(made.folder)
	engine, err := docker.New()
	if err != nil {
		return
	}
	defer func() { _ = engine.Close() }()
	for _, built := range made.images {
		if held, err := engine.ByHash(context.Background(), built.Hash); err == nil {
			if err := engine.RemoveImage(context.Background(), held.ID); err != nil {
				fmt.Fprintln(os.Stderr, "remove the unruly contract's image:", err)
			}
		}
	}
}
