package cli_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func deployGo(term *terminal) {
	needs.Docker(term)
	folder := filepath.Join(needs.Root(term), "examples", "counter-go")
	term.account("no-role").fails("missing_role", "deploy", folder)
	term.json("deploy", folder, "--dry-run").has("change", "dry_run")
	term.json("deploy", folder).has("change", "created", "name", "counter-go", "version", "1")
	term.run("deploy", folder).says("unchanged counter-go version 1")
	term.json("call counter-go add amount:=5 --pin-version 1").has("result", "5")

	smaller := term.write("abi.json",
		strings.Replace(term.read(filepath.Join(folder, "abi.json")), `"get"`, `"read"`, 1))
	term.run("contract update counter-go --dry-run --abi", smaller).says("warning: action get was removed", "dry run")
	term.json("query counter-go get account=admin").has("result", "5")
	term.fails("breaking_change", "contract update counter-go --abi", smaller).says("--allow-breaking")
	term.json("contract update counter-go --allow-breaking --signed-only --abi", smaller).has("version", "2",
		"warnings.0", "action get was removed")
	term.fails("version_mismatch", "call counter-go add amount:=1 --pin-version 1")
	term.json("call counter-go add amount:=1").has("result", "6", "auth", "signature")
	term.run("contract show counter-go 2").says("calls signed only", "warning action get was removed", "query read")

	term.run("contract disable counter-go").says("state disabled")
	term.run("contract list counter").says("counter-go 2 admin any true")
	term.fails("--enable", "deploy", folder)
	term.json("deploy --enable --allow-breaking --no-signed-only", folder).has("change", "updated", "disabled", "",
		"signed_only", "")
	term.json("contract versions counter-go").has("version", "1 2 3")
	term.json("contract openapi counter-go").has("info.title", "counter-go", "info.version", "3")

	owner := term.account("counters-owner", "--role", "contract_developer")
	owner.run("deploy --name owned", folder)
	term.run("contract disable owned --reason", "it counts twice").says("by admin admin", "it counts twice")
	owner.fails("disabled_by_admin", "contract enable owned")
	owner.fails("disabled_by_admin", "deploy --name owned --enable", folder)
	owner.json("deploy --name owned", folder).has("change", "unchanged", "disabled", "true")
	term.json("contract enable owned").has("change", "enabled", "disabled", "")
}

// What a Dockerfile or a shell would expand must reach the label as it is.
const tallyABI = `{
  "abi": 1,
  "description": "Zählt \"$HOME\" \\ 100% ${X} 日本",
  "actions": {
    "init": {"args": {"type": "object", "required": ["key"]}},
    "add": {"args": {"$ref": "#/$defs/a", "$defs": {"a": {"required": ["key"]}}}, "writes": ["{key}{$sender}"]}
  },
  "events": {"added": {}}
}
`

// tally writes a contract's folder whose image is this run's alone.
func (term *terminal) tally(name string) {
	needs.Docker(term)
	term.write(name+"/abi.json", tallyABI)
	term.write(name+"/program", term.read(unruly.Program(term)))
	term.write(name+"/Dockerfile",
		fmt.Sprintf("FROM scratch\nCOPY program /\nLABEL test=%s\nENTRYPOINT [\"/program\", \"sdk\"]\n", mark))
}

// mark labels the images that this run builds from a Dockerfile.
var mark = rand.Text()

// removeImages runs after the ledgers have stopped, since an image that runs cannot be removed.
func removeImages() {
	listed, _ := exec.Command("docker", "images", "--quiet", "--filter", "label=test="+mark).Output()
	if ids := strings.Fields(string(listed)); len(ids) > 0 {
		_ = exec.Command("docker", append([]string{"rmi", "--force"}, ids...)...).Run()
	}
}

func deployDockerfile(term *terminal) {
	term.tally("Tally")
	term.fails("key", "deploy Tally")
	term.json("deploy Tally --init", `{"key":"k"}`).has("name", "tally", "change", "created")
	term.json("contract show tally").has("abi.description", `Zählt "$HOME" \ 100% ${X} 日本`, "abi.actions.add.args.$ref",
		"#/$defs/a")
	term.json("call tally add key=n").has("result", "1")

	term.write("Tally/abi.json", saved(tallyABI)[2])
	term.json("deploy Tally").has("change", "unchanged")
	for _, text := range saved(tallyABI) {
		term.json("contract update tally --abi", term.write("abi.json", text)).has("change", "unchanged")
	}
	term.write("Tally/Dockerfile", strings.Replace(term.read("Tally/Dockerfile"), `"sdk"`, `"doubled"`, 1))
	term.json("deploy Tally").has("change", "updated", "version", "2")
	term.json("call tally add key=n").has("result", "3")

	term.fails("unsupported_protocol", "contract create future", term.relabelled("Tally", "io.indenture.protocol=2"))
	term.fails("invalid_abi", "contract create bare", term.relabelled("Tally", "io.indenture.protocol=1"))
}

// relabelled builds a folder without `deploy`.
func (term *terminal) relabelled(folder, label string) string {
	id, err := exec.Command("docker", "build", "--quiet", "--label", label, filepath.Join(term.dir, folder)).Output()
	term.must(err)
	return strings.TrimSpace(string(id))
}

func badFolders(term *terminal) {
	needs.Docker(term)
	term.tally("Token")
	term.fails("--name", "deploy Token").says("bundled")
	term.write("Token/abi.json", term.json("contract show token").field("abi"))
	term.fails("breaking_change", "deploy Token --name token").says("replaces the bundled token")
	term.write("my shop/notes.txt", "")
	term.fails("--name", "deploy", "my shop")
	term.fails("has no abi.json", "deploy --name shop", "my shop")
	term.write("shop/abi.json", "{\"abi\": 1,\n\"actions\": {},\n}")
	term.fails("abi.json", "deploy shop").says("line 3, column 1")
	term.write("shop/abi.json", `{"abi": 1}`)
	term.fails("neither a Dockerfile nor a Go package", "deploy shop")
	term.write("shop/go.mod", "module shop\n")
	term.write("shop/main.go", "package main\nfunc main() { missing() }\n")
	term.fails("undefined: missing", "deploy shop")
	term.write("shop/Dockerfile", "FROM scratch\nCOPY missing /\n")
	term.fails("missing", "deploy shop --json")
}

func privateRegistry(term *terminal, ledgerConfig string) {
	term.tally("pushed")
	registry := testimage.NewRegistry(term)
	repository, loggedIn := registry.Address+"/team/pushed", term.with("DOCKER_CONFIG="+registry.DockerConfig)
	// With no constructor to run, no container holds the image in the engine.
	term.write("pushed/abi.json", `{"abi":1,"actions":{"add":{}},"events":{"added":{}}}`)
	deploy := "deploy pushed --push " + repository
	term.fails("docker login", deploy)
	term.fails("unknown_contract", "contract show pushed")

	created := loggedIn.json(deploy)
	reference, hash := created.field("image"), created.field("image_hash")
	if !strings.HasPrefix(reference, repository+"@sha256:") {
		term.Fatalf("the ledger names the image %s", reference)
	}
	loggedIn.json(deploy).has("change", "unchanged")
	term.json("deploy pushed").has("change", "unchanged", "image", reference)

	// From here on the ledger is as on another machine: its engine lacks the image.
	id, err := exec.Command("docker", "image", "inspect", "--format", "{{.Id}}", reference).Output()
	term.must(err)
	term.must(exec.Command("docker", "rmi", "--force", strings.TrimSpace(string(id))).Run())
	admin, byTag := stacktest.NewClient(term, term.stack.URL, term.stack.Admin.Key), map[string]string{
		"name": "by-tag", "image": repository + ":" + hash[7:19],
	}
	if refusal := admin.Post("/v1/contracts", byTag).
		Want(http.StatusUnprocessableEntity); !strings.Contains(refusal.Field("detail"), "docker login") {
		term.Errorf("no word of the login: %s", refusal.Body)
	}
	term.fails("image_not_found", "call pushed add key=n").says("docker login")

	term.must(os.WriteFile(filepath.Join(ledgerConfig, "config.json"),
		[]byte(term.read(filepath.Join(registry.DockerConfig, "config.json"))), 0o600))
	if found := admin.Post("/v1/contracts", byTag).Want(http.StatusCreated); found.Field("image_hash") != hash ||
		found.Field("abi.actions") != `{"add":{}}` {
		term.Errorf("the image registry shows %s", found.Body)
	}
	term.json("call pushed add key=n").has("result", "1")
	if strings.Contains(term.stack.Dev.Log(), registry.Password) {
		term.Error("the password is in the log")
	}
}
