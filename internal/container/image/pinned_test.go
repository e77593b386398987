package image_test

import (
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/indenture/indenture/internal/container/image"
)

func TestWhatAClusterRegisters(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/team"
	tag := repository + "/escrow:1"
	push := func(content string, urls ...string) {
		base := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH}))
		layer := mutate.Addendum{Layer: static.NewLayer([]byte(content), types.DockerUncompressedLayer), URLs: urls}
		must(0, remote.Write(must(name.ParseReference(tag)), must(mutate.Append(base, layer))))
	}
	register := func(reference string) image.Image {
		return must(must(image.Pin(t.Context(), reference, "", repository)).Describe(reference))
	}

	push("first")
	if local := "indenture.local/escrow:1"; register(local).Reference != local {
		t.Error("a local name, which each member looks up in its own repository, was replaced")
	}
	first := register(tag)
	push("second")
	if _, err := image.Pin(t.Context(), first.Reference, first.Hash, repository); err != nil {
		t.Errorf("once the tag has moved: %v", err)
	}

	push("third", server.URL+"/elsewhere")
	_, err := image.Pin(t.Context(), tag, "", repository)
	if !errors.Is(err, image.ErrInvalid) || !strings.Contains(err.Error(), "urls") {
		t.Errorf("a layer that a node would fetch from elsewhere: %v", err)
	}
}
