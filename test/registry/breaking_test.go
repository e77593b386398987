package registry_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

func TestBreakingUpdates(t *testing.T) {
	stack := stacktest.Dev(t)
	for name, run := range map[string]func(*world){
		"dropped notifications": droppedNotifications, "an orphan": orphanedAction, "dev's own upgrade": bundledUpgrade,
	} {
		t.Run(name, func(t *testing.T) {
			run(&world{T: t, stack: stack, admin: stacktest.NewClient(t, stack.URL, stack.Admin.Key)})
		})
	}
}

func droppedNotifications(w *world) {
	var shown struct {
		ABI map[string]jsonx.Raw `json:"abi"`
	}
	w.admin.Get("/v1/contracts/exchange").Decode(&shown)
	delete(shown.ABI, "notifications")
	const cause = "notification token/transfer was removed"
	w.refused(w.admin.Do(http.MethodPut, "/v1/contracts/exchange", shown), http.StatusConflict, "breaking_change",
		cause)
	direct := w.admin.Call("sys.contracts", "update", object{"name": "exchange", "abi": shown.ABI})
	w.refused(direct, http.StatusConflict, "breaking_change", cause)
}

func orphanedAction(w *world) {
	const path = "/v1/contracts/landlord"
	standin.Create(w.admin, "landlord", `{"abi":1,"actions":{"do":{}}}`)
	standin.Serve(w, w.stack, "landlord", func(call standin.Call) { call.Send("success", call.Args) })
	const rent = `{"name":"rent","at":"2999-01-01T00:00:00Z","contract":"landlord","action":"do","version":1}`
	w.admin.Call("landlord", "do", `{"schedule":[`+rent+`]}`).Want(http.StatusOK)

	const terms = `{"signed_only":true}`
	w.has(w.admin.Do(http.MethodPut, path+"?prepare=true", terms), "warnings.0",
		`the scheduled action "rent" could no longer run`)
	w.refused(w.admin.Do(http.MethodPut, path, terms), http.StatusConflict, "breaking_change", "rent")
	w.has(w.admin.Do(http.MethodPut, path+"?allow_breaking=true", terms), "version", "2")
}

func bundledUpgrade(w *world) {
	const path = "/v1/contracts/token"
	own := w.admin.Get(path)
	larger := strings.Replace(own.Field("abi"), `"actions":{`, `"actions":{"retired":{},`, 1)
	w.admin.Call("sys.contracts", "update", object{
		"name": "token", "image_hash": "sha256:" + strings.Repeat("ab", 32), "abi": jsonx.Raw(larger),
	}).Want(http.StatusOK)
	w.stack.Dev.Restart()
	w.has(w.admin.Get(path), "version", "3", "image_hash", own.Field("image_hash"))
	w.has(w.admin.Get(path+"/versions/3"), "warnings.0", "action retired was removed")
}
