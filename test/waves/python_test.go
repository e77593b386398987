package waves_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// python is a ledger with an image that was built by docker alone.
type python struct {
	ledger
	// folder is as pythonFolder returns it.
	folder, image string
}

func TestAPythonContract(t *testing.T) {
	t.Parallel()
	p := python{ledger: start(t), folder: pythonFolder(t), image: "indenture-test:waves-" + rand.Text()}
	mustRun(t, "docker", strings.Fields("build --force-rm --tag "+p.image+" "+p.folder)...)
	t.Cleanup(func() { mustRun(t, "docker", "image", "rm", "--force", p.image) })
	t.Run("in containers", func(t *testing.T) {
		for name, test := range map[string]func(python){
			"values keep their types":          python.types,
			"both commits end a call":          python.commits,
			"payments come and go":             python.payments,
			"it has no way out":                python.noWayOut,
			"a crash tells of scratch":         python.scratch,
			"a bad one disturbs no other":      python.besideAHealthyOne,
			"a failed creation's log is kept":  python.failedCreation,
			"the registry's routes take it":    python.routes,
			"mistakes in the commands are met": python.mistakes,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(python{p.in(t), p.folder, p.image})
			})
		}
	})
}

func (p python) create(name string, flags ...string) {
	p.t.Helper()
	p.run(fmt.Sprint("contract create ", name, " ", p.image, " --protocol waves ", strings.Join(flags, " ")), "created")
}

func (p python) types() {
	p.create("types", "--init action=put --init v_first:=-9223372036854775808")
	p.run(`call types call action=put v_int:=9223372036854775807 v_bool:=false v_text=42 v_ru=ключ ` +
		`v_raw:={"base64":"AP8="} other:=1`)
	p.run("call types call action=copy matches=v_.*")
	for _, prefix := range []string{"v_", "copy_v_"} {
		p.holds("types", map[string]string{
			prefix + "first": "-9223372036854775808", prefix + "int": "9223372036854775807", prefix + "bool": "false",
			prefix + "text": `"42"`, prefix + "ru": `"ключ"`, prefix + "raw": `{"base64":"AP8="}`,
		})
	}
	p.admin().Get("/v1/state/types/copy_other").Want(http.StatusNotFound)
}

func (p python) commits() {
	p.create("commits")
	for range 2 {
		p.admin().Call("commits", "call", texts("action=add", "key=n")).Want(http.StatusOK)
	}
	p.run("call commits call action=add key=n --dry-run", "dry run")
	p.holds("commits", map[string]string{"n": "2"})
	refused := p.admin().Call("commits", "call", texts("action=refuse")).Want(http.StatusUnprocessableEntity)
	if !strings.Contains(refused.Field("detail"), "not today") {
		p.t.Errorf("%s", refused.Body)
	}
	p.refused("call commits call action=stumble", "retries_exhausted", "try again")
}

func (p python) payments() {
	p.admin().CreateToken("EUR", "100", "admin")
	p.create("shop")
	p.run("call shop call action=share --pay 12.50:EUR")
	p.refused("call shop call action=refuse --pay 1:EUR", "not today")
	p.refused("call shop call action=share --pay 100:EUR", "insufficient_funds")
	p.holds("shop", map[string]string{"paid": "1250", "held": "0"})
	for _, known := range [][3]string{{"sender", "account", "admin"}, {"asset", "token", "EUR"}} {
		id := p.admin().State("shop", known[0])
		p.run("waves id "+known[1]+" "+known[2], id)
		p.run("waves name "+id, known[1]+"  "+known[2])
	}
	p.holds("token", map[string]string{"balance:EUR:shop": `"12.49"`, "balance:EUR:admin": `"87.51"`})
}

func (p python) noWayOut() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		p.t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	fromOutside, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		p.t.Fatal(err)
	}
	_ = fromOutside.Close()
	p.create("inmate", "--scratch")
	p.run(fmt.Sprint("call inmate call action=dial port:=", listener.Addr().(*net.TCPAddr).Port))
	p.holds("inmate", map[string]string{"reached": "false", "routes": "0"})
}

func (p python) scratch() {
	deploy := "deploy " + p.folder + " --name diary --protocol waves --build-arg LOG_FILE=diary.log"
	p.refused(deploy, "exit code 1", "--scratch")
	p.run("logs diary", "diary.log")
	p.run(deploy+" --scratch", "created", "scratch copy")
	p.run("call diary call action=log line=one")
	p.run("call diary call action=log line=two")
	p.holds("diary", map[string]string{"log": `"one\ntwo\n"`})

	// An update keeps the protocol and the scratch folder.
	p.run("deploy "+p.folder+" --name diary --build-arg FOLDER=/app --build-arg LOG_FILE=/app/diary.log", "updated")
	p.run("call diary call action=log line=three")
	p.holds("diary", map[string]string{"log": `"three\n"`})
	p.run("contract update diary --no-scratch", "updated")
	p.refused("call diary call action=log line=four", "--scratch")
}

func (p python) failedCreation() {
	dana := stacktest.NewClient(p.t, p.URL, p.admin().Post("/v1/accounts",
		map[string]any{"name": "dana", "roles": []string{"contract_developer"}}).
		Want(http.StatusCreated).Field("api_key"))
	dana.Post("/v1/contracts?wait=60s", map[string]any{
		"name": "wanted", "image": p.image, "protocol": "waves", "init": texts("action=confide", "line=her secret"),
	}).Want(http.StatusFailedDependency)
	if log := dana.Get("/v1/logs/wanted").Want(http.StatusOK).Body; !strings.Contains(string(log), "her secret") {
		p.t.Errorf("dana reads %s", log)
	}
	p.admin().CreateAccount("eve").Get("/v1/logs/wanted").Want(http.StatusNotFound)

	p.create("wanted")
	if log := p.admin().Get("/v1/logs/wanted").Want(http.StatusOK).Body; strings.Contains(string(log), "her secret") {
		p.t.Errorf("the name's owner reads %s", log)
	}
	dana.Get("/v1/logs/wanted").Want(http.StatusForbidden)
}

func (p python) besideAHealthyOne() {
	p.create("healthy")
	added := 0
	for action, code := range map[string]string{
		"crash": "exit code 3", "garble": "protocol_violation", "flood": "protocol_violation",
	} {
		p.create(action)
		ended := make(chan string, 1)
		go func() {
			output, _ := p.Command("call", action, "call", "action="+action).CombinedOutput()
			ended <- string(output)
		}()
		for ; len(ended) == 0; added++ {
			p.admin().Call("healthy", "call", texts("action=add", "key=n")).Want(http.StatusOK)
		}
		if output := <-ended; !strings.Contains(output, code) || strings.Contains(output, "--scratch") {
			p.t.Errorf("%s: %s", action, output)
		}
		p.run("call " + action + " call action=add key=n")
	}
	p.holds("healthy", map[string]string{"n": fmt.Sprint(added)})
}

func (p python) routes() {
	admin := p.admin()
	admin.CreateToken("WEST", "1")
	request := map[string]any{"name": "routed", "image": p.image, "init": texts("greeting=hello")}
	if detail := admin.Post("/v1/contracts", request).Want(400).Field("detail"); !strings.Contains(detail, "waves") {
		p.t.Errorf("without a protocol: %s", detail)
	}
	request["protocol"], request["system_token"] = "Waves", "WEST"
	admin.Post("/v1/contracts?wait=60s", request).Want(http.StatusCreated)
	p.holds("routed", map[string]string{"greeting": `"hello"`})

	var shown map[string]any
	admin.Get("/v1/contracts/routed").Decode(&shown)
	shown["scratch"] = true
	updated := admin.Do(http.MethodPut, "/v1/contracts/routed", shown).Want(http.StatusOK)
	got := []string{updated.Field("protocol"), updated.Field("scratch"), updated.Field("system_token"),
		updated.Field("warnings")}
	if fmt.Sprint(got) != "[waves true WEST ]" {
		p.t.Errorf("%s", updated.Body)
	}
	p.run("contract update routed --no-system-token --dry-run", "no longer WEST")
	p.run("contract openapi routed", "/v1/calls/routed/call", `"example"`, "payments")
}

func (p python) mistakes() {
	p.refused("contract create typo "+p.image+" --protocol wave", "native waves")
	p.refused("deploy "+p.folder+" --name typo", "--protocol")
	p.create("typo")
	p.run("contract update typo --protocol WAVES --image "+p.image, "unchanged")
	p.refused("contract update typo --protocol native", "ABI")
	p.refused("call typo add key=n", "unknown_action", "call")
	p.refused("call typo call action=put price:=1.5", "whole number")
	p.refused(`call typo call {"action":"put"}`, "invalid_args")
	p.refused("waves name 3NkZd8Xd4KsuPiNVsuphRNCZE3SqJycqv8d", "no address or id")
	p.refused("call tpyo call --pay 1:EUR", "no contract")
	p.refused("call token transfer --pay 1:EUR", "protocol waves")
}
