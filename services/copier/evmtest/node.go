// Package evmtest runs go-ethereum on loopback, with tokens, pools and a router of its own, behind a
// provider that a test can make misbehave. Building go-ethereum takes minutes, so the tests that use
// it have the build tag full.
package evmtest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
)

var program struct {
	sync.Once
	path string
	err  error
}

// build lets go keep the program in its cache, where test packages that run at once can share it.
func build(t testing.TB) string {
	t.Helper()
	root := needs.Root(t)
	program.Do(func() {
		var problems strings.Builder
		command := exec.Command("go", "tool", "-n", "evmchain")
		command.Dir, command.Stderr = filepath.Join(root, "tools", "evmchain"), &problems
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
		path, err := command.Output()
		if err != nil {
			program.err = fmt.Errorf("building tools/evmchain: %w\n%s", err, &problems)
		}
		program.path = strings.TrimSpace(string(path))
	})
	if program.err != nil {
		t.Fatal(program.err)
	}
	return program.path
}

// startNode returns the URL that the node has bound.
func startNode(t testing.TB, genesis any) string {
	t.Helper()
	command := exec.Command(build(t))
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	_, err = input.Write(jsonx.MustMarshal(genesis))
	check(t, err)
	url, err := bufio.NewReader(output).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(url)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
