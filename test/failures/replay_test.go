package failures

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

var blanks = regexp.MustCompile(` +`)

func (w *world) replayed(status int, args ...string) string {
	w.Helper()
	return blanks.ReplaceAllString(w.run(status, append([]string{"replay"}, args...)...), " ")
}

func replay(w *world) {
	w.deploy("counter", unruly.SDK)
	var added []*stacktest.Response
	for range 3 {
		added = append(added, w.Call("counter", "add", `{"key":"n"}`).Want(http.StatusOK))
	}
	w.result("counter", "scan", "{}")
	w.Call("counter", "refuse", "{}").Want(http.StatusUnprocessableEntity)
	aborted := w.aborts("counter", "fatal", "{}", "corrupt")
	second, doubled := added[1].Field("id"), unruly.Image(w, unruly.Doubled).Reference

	w.wantIn(w.replayed(0, strings.ToUpper(second)), "write counter/n = 2", `event counter added {"count":2,"key":"n"}`,
		"1 replayed, 0 different")
	w.wantIn(w.replayed(0, aborted), "status aborted", "the books do not add up")
	w.wantIn(w.replayed(0, "counter"), "6 replayed, 0 different, 1 aborted and not run again")
	w.wantIn(w.replayed(2, second, "--image", doubled), "- write counter/n = 2\n+ write counter/n = 3\n",
		`- event counter added {"count":2,"key":"n"}`, `+ event counter added {"count":3,"key":"n"}`,
		"- result 2\n+ result 3\n")
	w.wantIn(w.replayed(2, "counter", "--image", doubled), "- write counter/n = 3\n+ write counter/n = 4\n",
		"6 replayed, 3 different")
	block := added[2].Field("block_num")
	w.wantIn(w.replayed(2, "counter", "--image", doubled, "--cumulative", "--to-block", block),
		"- write counter/n = 3\n+ write counter/n = 6\n", " 3 different")
	w.wantIn(w.replayed(2, "counter", "--image", doubled, "--from-block", block, "--to-block", block, "--json"),
		`"recorded":{"contract":"counter","key":"n","value":3},"replayed":{"contract":"counter","key":"n","value":4}`,
		`"replayed":1,"differing":1`)
	w.wantIn(w.replayed(1, "counter", "--image", unruly.Image(w, unruly.Stillborn).Reference), "exit code 7")
	w.logged("counter", "the settings are missing", 1)
	w.want("the state", w.State("counter", "n"), "3")
	w.want("the breaker's failures", w.breaker("counter").Failures, 1)

	// After an upgrade, history still runs on the version of its time.
	w.update("counter", unruly.Image(w, unruly.Doubled))
	w.result("counter", "add", `{"key":"n"}`)
	w.wantIn(w.replayed(0, "counter"), "7 replayed, 0 different")

	code := unruly.Image(w, unruly.SDK)
	candidate := &replaying.Candidate{Image: code.Reference, ImageHash: code.Hash,
		ABI: bytes.Replace(code.ABI, []byte(`"add":`), []byte(`"plus":`), 1)}
	w.wantIn(string(w.Post("/v1/replays", replaying.Request{Transaction: second, Candidate: candidate}).
		Want(http.StatusOK).Body),
		`{"kind":"outcome","recorded":{"status":"executed"},"replayed":{"status":"failed","code":"unknown_action"`)

	w.bob.Post("/v1/replays", replaying.Request{Transaction: second}).Want(http.StatusOK)
	w.bob.Post("/v1/replays", replaying.Request{Transaction: second, Candidate: candidate}).Want(http.StatusForbidden)
	w.bob.Post("/v1/replays", replaying.Request{Contract: "counter"}).Want(http.StatusForbidden)
	for body, status := range map[string]int{
		`{}`:                       http.StatusBadRequest,
		`{"transaction":"abc"}`:    http.StatusBadRequest,
		`{"contract":"a\u0000"}`:   http.StatusBadRequest,
		`{"contract":"nobody"}`:    http.StatusNotFound,
		`{"contract":"sys.locks"}`: http.StatusNotFound,
		`{"transaction":"` + strings.Repeat("0", 64) + `"}`:                 http.StatusNotFound,
		`{"transaction":"` + second + `","cumulative":true}`:                http.StatusBadRequest,
		`{"contract":"counter","from_block":-1}`:                            http.StatusBadRequest,
		`{"contract":"counter","from_block":3,"to_block":2}`:                http.StatusBadRequest,
		`{"contract":"counter","candidate":{"image":"x","image_hash":"y"}}`: http.StatusBadRequest,
	} {
		w.Post("/v1/replays", body).Want(status)
	}
}

func replayWithToken(w *world) {
	w.deployListening("payer")
	w.deploy("deaf", unruly.SDK)
	w.admin.CreateToken("GBP", "6", "alice")
	w.Call("token", "transfer", `{"to":"payer","amount":"3.5","symbol":"GBP"}`).Want(http.StatusOK)
	refused := w.Call("token", "transfer", `{"to":"deaf","amount":"0.5","symbol":"GBP"}`).
		Want(http.StatusUnprocessableEntity)
	from := w.outcome(refused.Field("id")).Field("block_num")
	w.result("payer", "pay", `{"account":"alice","text":"GBP"}`)
	w.result("payer", "pay", `{"account":"alice","text":"GBP"}`)
	to := w.Call("token", "transfer", `{"to":"bob","amount":"4.5","symbol":"GBP"}`).Want(http.StatusOK).
		Field("block_num")

	args := []string{
		"payer", "--image", unruly.Image(w, unruly.Doubled).Reference, "--from-block", from, "--to-block", to,
	}
	w.wantIn(w.replayed(2, args...), `- action token transfer {"amount":"1",`, `+ action token transfer {"amount":"2",`,
		"2 replayed, 2 different")
	// The second payment now finds too little, and alice has as much as she had.
	w.wantIn(w.replayed(2, append(args, "--cumulative")...), "+ outcome failed insufficient_funds", " 2 different")

	code := unruly.Image(w, unruly.SDK)
	answer := w.Post("/v1/replays", map[string]any{
		"contract": "deaf", "from_block": jsonx.Raw(from), "to_block": jsonx.Raw(from),
		"candidate": replaying.Candidate{Image: code.Reference, ImageHash: code.Hash, ABI: unruly.ListeningABI()},
	})
	w.wantIn(string(answer.Want(http.StatusOK).Body),
		`"replayed":{"contract":"deaf","key":"last_payer","value":"alice"}`, `"differing":1,"skipped":0}}`)
}
