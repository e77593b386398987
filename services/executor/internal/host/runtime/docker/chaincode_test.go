//go:build full

package docker

import (
	"testing"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/runtimetest"
)

func TestChaincode(t *testing.T) {
	t.Parallel()
	needs.Docker(t)
	engine := newRuntime(t, hosttest.NewOwner(), Config{}).docker
	runtimetest.RunChaincode(t,
		func(t *testing.T) runtime.Runtime { return newRuntime(t, hosttest.NewOwner(), Config{}) },
		func(t *testing.T, path string) (string, string) {
			built, err := image.FromBinary(t.Context(), engine, image.Binary{Contract: "cc", Path: path})
			if err != nil {
				t.Fatal(err)
			}
			return built.Reference, built.Hash
		})
}
