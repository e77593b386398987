package failures

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/docker"
	"github.com/indenture/indenture/internal/image"
	"github.com/indenture/indenture/internal/needs"
	"github.com/indenture/indenture/internal/stacktest"
	"github.com/indenture/indenture/test/unruly"
)

// engineLine carries one ledger's connections to the engine, so that a test can cut them and
// leave the engine alone.
type engineLine struct {
	address string

	mu    sync.Mutex
	isCut bool
	conns map[net.Conn]bool
}

func newEngineLine(t *testing.T) *engineLine {
	needs.Docker(t)
	socket, local := strings.CutPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock"), "unix://")
	if !local {
		t.Skip("needs an engine on this machine")
	}
	// A test's own folder can be too long for a socket. Only this user can enter either.
	folder, err := os.MkdirTemp("", "engine-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	listener, err := net.Listen("unix", folder+"/socket")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	line := &engineLine{address: "unix://" + folder + "/socket", conns: map[net.Conn]bool{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go line.carry(conn, socket)
		}
	}()
	return line
}

func (l *engineLine) carry(client net.Conn, socket string) {
	defer func() { _ = client.Close() }()
	l.mu.Lock()
	isCut := l.isCut
	l.conns[client] = true
	l.mu.Unlock()
	if isCut {
		return
	}
	engine, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(engine, client)
		_ = engine.Close()
	}()
	_, _ = io.Copy(client, engine)
}

func (l *engineLine) cut(isCut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = isCut
	for conn := range l.conns {
		_ = conn.Close()
	}
	clear(l.conns)
}

func engineAway(w *world, line *engineLine) {
	w.deploy("stranded", unruly.Plain)
	w.update("stranded", unruly.Image(w, unruly.SDK))
	line.cut(true)
	defer line.cut(false)
	w.aborts("stranded", "add", `{"key":"n"}`, usedUp, "docker_unreachable")
	w.want("failed starts", w.logged("stranded", "docker_unreachable", 3), 3)
	line.cut(false)
	w.want("once the engine is back", w.result("stranded", "add", `{"key":"n"}`), "1")
}

func missingImage(w *world) {
	w.deploy("missing", unruly.SDK)
	w.update("missing", image.Image{Reference: docker.LocalDomain + "/missing:1", Hash: "sha256:" + strings.Repeat("0", 64), ABI: unruly.ABI})
	w.aborts("missing", "add", `{"key":"n"}`, "image_not_found", "missing:1")
	w.want("tries", w.logged("missing", "image_not_found", 1), 1)
}

func swappedImage(w *world) {
	impostor := unruly.Image(w, unruly.Doubled)
	swap := func() image.Image {
		registered := unruly.OwnImage(w, unruly.SDK)
		w.update("swapped", registered)
		if err := w.engine.Tag(w.Context(), impostor.Reference, registered.Reference); err != nil {
			w.Fatal(err)
		}
		return registered
	}
	w.deploy("swapped", unruly.SDK)
	swap()
	w.want("while the engine holds the registered image", w.result("swapped", "add", `{"key":"n"}`), "1")

	registered := swap()
	held, err := w.engine.ByHash(w.Context(), registered.Hash)
	if err == nil {
		err = w.engine.RemoveImage(w.Context(), held.ID)
	}
	if err != nil {
		w.Fatal(err)
	}
	w.aborts("swapped", "add", `{"key":"n"}`, "image_hash_mismatch", registered.Hash, impostor.Hash)
	w.want("tries", w.logged("swapped", "image_hash_mismatch", 1), 1)
	w.want("the state", w.State("swapped", "n"), "1")
}

func sandbox(w *world) {
	w.deploy("boxed", unruly.SDK)
	w.want("the view from within", w.result("boxed", "inspect", "{}"),
		`{"capabilities":"0000000000000000","networks":[],"no_new_privileges":"1","uid":65534,"writable":["/tmp"]}`)
}

func reconciled(w *world, left []string) {
	if len(left) == 0 {
		w.Fatal("the killed executor had no containers")
	}
	stacktest.Eventually(w, "the killed executor's containers are gone", func() bool {
		return !slices.ContainsFunc(w.containers(""), func(id string) bool { return slices.Contains(left, id) })
	})
}

func idle(w *world) {
	w.deploy("idle", unruly.SDK)
	stacktest.Eventually(w, "the idle container is gone", func() bool { return len(w.containers("idle")) == 0 })
	w.Call("idle", "add", `{"key":"n"}`).Want(http.StatusOK)
}
