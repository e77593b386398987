package image_test

import (
	"archive/tar"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
)

// containerdStore stands in for that store. An image exists only while a tag names it, its id is not its hash, and
// every tag has a digest.
type containerdStore struct {
	sync.Mutex
	// tags maps each to a digit, from which the image's id and hash are made.
	tags  map[string]string
	pulls int
}

func idOf(digit string) string   { return "sha256:" + strings.Repeat("a", 63) + digit }
func hashOf(digit string) string { return "sha256:" + strings.Repeat("c", 63) + digit }

func (s *containerdStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	w.Header().Set("Api-Version", "1.44")
	path, query := strings.TrimPrefix(r.URL.Path, "/v1.44"), r.URL.Query()
	if answer, known := map[string]string{
		"/_ping": "OK", "/version": `{"Os":"linux"}`, "/images/json": "[]",
		"/info": `{"DriverStatus":[["driver-type","io.containerd.snapshotter.v1"]]}`,
	}[path]; known {
		fmt.Fprint(w, answer)
		return
	}
	if path == "/images/create" {
		s.pulls++
	}
	for tag, digit := range s.tags {
		switch id := idOf(digit); {
		case path == "/images/"+tag+"/json" || path == "/images/"+id+"/json":
			repository, _, _ := strings.Cut(tag, ":")
			fmt.Fprintf(w, `{"Id":%q,"RepoDigests":[%q]}`, id, repository+"@"+id)
		case path == "/images/"+id+"/tag":
			s.tags[query.Get("repo")+":"+query.Get("tag")] = digit
		case path == "/images/get" && query.Get("names") == id:
			manifest, archive := `[{"Config":"`+hashOf(digit)+`"}]`, tar.NewWriter(w)
			_ = archive.WriteHeader(&tar.Header{Name: "manifest.json", Size: int64(len(manifest))})
			fmt.Fprint(archive, manifest)
			_ = archive.Close()
		default:
			continue
		}
		return
	}
	http.NotFound(w, r)
}

func (s *containerdStore) build(tag, digit string) {
	s.Lock()
	defer s.Unlock()
	s.tags[tag] = digit
}

func TestOnTheContainerdStoreAnImageOutlastsItsTag(t *testing.T) {
	store := &containerdStore{tags: map[string]string{}}
	standIn := httptest.NewServer(store)
	defer standIn.Close()
	t.Setenv("DOCKER_HOST", "tcp://"+standIn.Listener.Addr().String())
	t.Setenv("DOCKER_CERT_PATH", "")
	ctx, engine := t.Context(), must(docker.New())

	store.build("escrow:1", "1")
	must(image.Resolve(ctx, engine, "escrow:1"))
	store.build("escrow:1", "2")
	must(image.Confirm(ctx, engine, "escrow:1", hashOf("2")))
	store.build("escrow:1", "3")
	must(engine.Find(ctx, "escrow:1", hashOf("3")))
	store.build("escrow:1", "4")

	executor := must(docker.New())
	for _, digit := range []string{"1", "2", "3"} {
		if found, err := executor.Find(ctx, "escrow:1", hashOf(digit)); err != nil || found.ID != idOf(digit) {
			t.Errorf("build %s: %+v, %v", digit, found, err)
		}
	}
	if _, err := executor.Find(ctx, "escrow:1", hashOf("5")); !errors.Is(err, docker.ErrHashMismatch) {
		t.Errorf("an image that the engine never had: %v", err)
	}
	standIn.Close()
	if store.pulls > 0 {
		t.Error("a tag that was built here was pulled")
	}
}
