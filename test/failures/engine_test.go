package failures

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func engineAway(w *world, engine *line.Line) {
	w.deploy("stranded", unruly.Plain)
	w.update("stranded", unruly.Image(w, unruly.SDK))
	engine.Cut()
	defer engine.Mend()
	w.aborts("stranded", "add", `{"key":"n"}`, usedUp, "docker_unreachable")
	w.want("failed starts", w.logged("stranded", "docker_unreachable", 3), 3)
	engine.Mend()
	w.want("once the engine is back", w.result("stranded", "add", `{"key":"n"}`), "1")

	w.deploy("promised", unruly.Plain)
	w.update("promised", unruly.Image(w, unruly.SDK))
	engine.Cut()
	w.result("stranded", "promise", `{"key":"paid","account":"promised"}`)
	w.wantIn(w.held("stranded").Field("items.0.hold.detail"), "docker_unreachable")
	engine.Mend()
	stacktest.Eventually(w, "the scheduled action has run", func() bool { return w.State("promised", "paid") == "1" })
}

func (w *world) held(contract string) (list *stacktest.Response) {
	stacktest.Eventually(w, "a scheduled action is held", func() bool {
		list = w.bob.Get("/v1/schedules?contract=" + contract).Want(http.StatusOK)
		return list.Field("items.0.status") == "held"
	})
	return list
}

func heldSchedule(w *world) {
	w.deploy("hopeful", unruly.SDK)
	w.result("hopeful", "promise", `{"key":"one","account":"nobody"}`)
	w.want("the reason", w.held("hopeful").Field("items.0.hold.reason"), "unknown_contract")
	w.want("held actions", w.metric("indenture_executor_scheduled_actions_held", `service="executor"`), "1")
	w.result("hopeful", "promise", `{"key":"two","account":"nobody"}`)
	first := w.Get("/v1/schedules?limit=1").Want(http.StatusOK)
	second := w.Get("/v1/schedules?limit=1&cursor=" + url.QueryEscape(first.Field("next"))).Want(http.StatusOK)
	w.want("the pages", first.Field("items.0.name")+" "+second.Field("items.0.name"), "one two")
	w.wantIn(w.MustRun("schedule", "--contract", "hopeful"), "nobody add", "held", `no contract is named "nobody"`)
	w.MustRun("schedule", "cancel", "hopeful", "one", "--api-key", w.Key)
	w.MustRun("schedule", "cancel", "hopeful", "two")
	w.want("what is left", w.Get("/v1/schedules").Field("items"), "[]")
}

func missingImage(w *world) {
	w.deploy("missing", unruly.SDK)
	w.update("missing", image.Image{
		Reference: docker.LocalDomain + "/missing:1", Hash: "sha256:" + strings.Repeat("0", 64), ABI: unruly.ABI,
	})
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
