package docker

import (
	"archive/tar"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func open(t *testing.T) *Client {
	t.Helper()
	engine, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	return engine
}

// The first is fatal to a transaction, and the second is tried again.
func TestPullTellsAMissingImageFromARegistryInTrouble(t *testing.T) {
	needs.Docker(t)
	engine := open(t)
	for status, want := range map[int]error{
		http.StatusNotFound: ErrImageNotFound, http.StatusServiceUnavailable: ErrRegistry,
	} {
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v2/" {
				w.WriteHeader(status)
			}
			if r.URL.Path != "/v2/" && status == http.StatusNotFound {
				fmt.Fprint(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`)
			}
		}))
		if _, err := engine.Pull(t.Context(), registry.Listener.Addr().String()+"/team/escrow:1"); !errors.Is(err,
			want) {
			t.Errorf("after status %d: got %v, want %v", status, err, want)
		}
		registry.Close()
	}
}

// The stand-in identifies its one image by the manifest's digest, as Docker does on that store.
func TestContainerdStoreFindsAnImageByItsConfig(t *testing.T) {
	id, config := "sha256:"+strings.Repeat("a", 64), strings.Repeat("c", 64)
	answers := map[string]string{
		"/_ping":                  "OK",
		"/version":                `{"Os":"linux","Arch":"amd64"}`,
		"/info":                   `{"DriverStatus":[["driver-type","io.containerd.snapshotter.v1"]]}`,
		"/images/json":            `[{"Id":"` + id + `"}]`,
		"/images/" + id + "/json": `{"Id":"` + id + `"}`,
		"/images/escrow:1/json":   `{"Id":"` + id + `"}`,
	}
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.44")
		path := strings.TrimPrefix(r.URL.Path, "/v1.44")
		if answer, known := answers[path]; known {
			fmt.Fprint(w, answer)
		} else if path == "/images/get" {
			manifest, archive := `[{"Config":"blobs/sha256/`+config+`"}]`, tar.NewWriter(w)
			_ = archive.WriteHeader(&tar.Header{Name: "manifest.json", Size: int64(len(manifest))})
			fmt.Fprint(archive, manifest)
			_ = archive.Close()
		} else {
			http.NotFound(w, r)
		}
	}))
	defer standIn.Close()
	t.Setenv("DOCKER_HOST", "tcp://"+standIn.Listener.Addr().String())
	t.Setenv("DOCKER_CERT_PATH", "")
	engine := open(t)

	if found, err := engine.Find(t.Context(), LocalDomain+"/gone:1", "sha256:"+config); err != nil || found.ID != id {
		t.Errorf("by its config's digest: %+v, %v", found, err)
	}
	if _, err := engine.Find(t.Context(), "escrow:1", id); !errors.Is(err, ErrHashMismatch) {
		t.Errorf("by the engine's id: %v", err)
	}
}

// The stand-in answers as an engine does whose control groups have no memory controller.
func TestCreateReportsALimitThatTheEngineDropped(t *testing.T) {
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", "1.44")
		fmt.Fprint(w, `{"Id":"c1","Warnings":["the memory limit was discarded"]}`)
	}))
	defer standIn.Close()
	t.Setenv("DOCKER_HOST", "tcp://"+standIn.Listener.Addr().String())
	t.Setenv("DOCKER_CERT_PATH", "")
	if id, warnings, err := open(t).Create(t.Context(), Sandbox{Name: "escrow", MemoryBytes: 1 << 30}); id != "c1" ||
		len(warnings) != 1 || err != nil {
		t.Errorf("got %q, %q, %v", id, warnings, err)
	}
}
