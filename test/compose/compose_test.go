//go:build full

// Package compose brings compose.yaml up on the real engine, with stand-ins for the images that it
// would pull. Grafana has none, and is not started.
package compose

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/indenture/indenture/internal/testkit/manualtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// Debian 12 has Compose only as a program of its own.
const eitherCompose = `[ "$1" != compose ] || "$docker" compose version >/dev/null 2>&1 || { shift; exec docker-compose "$@"; }
exec "$docker" "$@"
`

const everyProfile = "docker compose --profile nats --profile validators --profile monitoring"

type project struct {
	manualtest.Terminal
	name                    string
	natsAddress, prometheus string
	t                       *testing.T
}

func newProject(t *testing.T) *project {
	needs.Docker(t)
	if exec.Command("docker", "compose", "version").Run() != nil {
		needs.Program(t, "docker-compose")
	}
	p := &project{name: "indenturetest" + strings.ToLower(rand.Text()[:8]), natsAddress: testport.Address(t),
		prometheus: testport.Address(t), t: t}
	p.Dir, p.Address = stacktest.Checkout(t), testport.Address(t)
	port := func(address string) string {
		_, port, _ := net.SplitHostPort(address)
		return port
	}
	p.Env = append(stacktest.Environment(t), manualtest.WithDocker(t, eitherCompose), "COMPOSE_PROJECT_NAME="+p.name,
		"COMPOSE_HTTP_TIMEOUT=300",
		"INDENTURE_IMAGE=indenture-test:"+p.name, "GO_IMAGE="+goImage(t, p.name), "POSTGRES_IMAGE="+postgresImage(t),
		"NATS_IMAGE="+natsImage(t), "PROMETHEUS_IMAGE="+prometheusImage(t), "GRAFANA_IMAGE="+prometheusImage(t),
		"INDENTURE_PORT="+port(p.Address), "NATS_PORT="+port(p.natsAddress), "PROMETHEUS_PORT="+port(p.prometheus))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.run(everyProfile + " logs --no-color --tail=15"))
		}
		p.run(everyProfile + " down --volumes && docker rmi indenture-test:" + p.name)
	})
	return p
}

func (p *project) run(script string) string {
	p.t.Helper()
	var complaints strings.Builder
	command := exec.Command("sh", "-c", script)
	command.Dir, command.Env, command.Stderr = p.Dir, p.Env, &complaints
	output, err := command.Output()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s%s", script, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// services names those whose running containers docker inspect describes, in this format, with text.
func (p *project) services(format, text string) []string {
	var names []string
	for line := range strings.Lines(
		p.run(fmt.Sprintf(`docker inspect --format '{{index .Config.Labels "com.docker.compose.service"}} %s' `+
			"$(docker ps --quiet --filter label=com.docker.compose.project=%s)", format, p.name))) {
		if name, rest, _ := strings.Cut(line, " "); strings.Contains(rest, text) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func awaitOK(t *testing.T, client *stacktest.Client, path string, holds func(*stacktest.Response) bool) {
	t.Helper()
	stacktest.Eventually(t, path+" is as expected", func() bool {
		answer, err := client.Try(http.MethodGet, path, nil)
		return err == nil && answer.Status == http.StatusOK && (holds == nil || holds(answer))
	})
}

func TestCompose(t *testing.T) {
	p := newProject(t)
	documented := manualtest.LeftTo(t, "docs/guides/operations.md", "test/compose")
	p.Run(t, documented[0])
	admin := stacktest.NewClient(t, "http://"+p.Address, p.run("docker compose exec -T executor indenture admin-key"))
	awaitOK(t, admin, "/readyz", nil)

	if got := p.services("{{json .Mounts}}", "docker.sock"); !slices.Equal(got, []string{"executor", "registry"}) {
		t.Errorf("the engine's socket is in %v", got)
	}
	if got := p.services("{{json .NetworkSettings.Ports}}", "HostIp"); !slices.Equal(got, []string{"gateway"}) ||
		!slices.Equal(got, p.services("{{json .NetworkSettings.Ports}}", `"HostIp":"127.0.0.1"`)) {
		t.Errorf("ports are published by %v, or beyond loopback", got)
	}

	// The quick start goes on after `make run`, which would have left these two files.
	if err := errors.Join(
		os.Mkdir(filepath.Join(p.Dir, ".indenture"), 0o700),
		os.WriteFile(filepath.Join(p.Dir, ".indenture", "admin.key"), []byte(admin.Key), 0o600),
		os.Mkdir(filepath.Join(p.Dir, "bin"), 0o700),
		os.Symlink(stacktest.Binary(t), filepath.Join(p.Dir, "bin", "indenture")),
	); err != nil {
		t.Fatal(err)
	}
	t.Run("the quick start", func(t *testing.T) {
		client := p.Terminal
		client.Env = slices.Concat(p.Env, []string{"INDENTURE_URL=" + admin.URL, "INDENTURE_KEY=" + admin.Key})
		client.Run(t, manualtest.Blocks(t, "README.md")[1:]...)
	})
	awaitOK(t, admin, "/v1/accounts/copier", nil)

	admin.CreateToken("KEPT", "5", "admin")
	before := admin.Get("/v1/ledger").Want(200)
	p.Run(t, documented[1])
	awaitOK(t, admin, "/readyz", nil)
	if after := admin.Get("/v1/ledger").Want(200); after.Field("head.id") != before.Field("head.id") {
		t.Errorf("the ledger was %s\nand after a restart is %s", before.Body, after.Body)
	}
	admin.Call("token", "burn", `{"amount":"1","symbol":"KEPT"}`).Want(200)

	p.run(everyProfile + " up -d nats prometheus validator1 validator2 validator3 validator4 guard-contracts")
	p.run("docker wait $(" + everyProfile + " ps --all --quiet guard-contracts)")
	t.Run("validators", func(t *testing.T) {
		admin := stacktest.NewClient(t, admin.URL, admin.Key)
		if policy := admin.Get("/v1/contracts/exchange").Want(200).Field("policy"); policy != "majority" {
			t.Fatalf("exchange has the policy %q", policy)
		}
		block := admin.Call("token", "burn", `{"amount":"1","symbol":"KEPT"}`).Want(200).Field("block_num")
		awaitOK(t, admin, "/v1/ledger", func(answer *stacktest.Response) bool {
			return answer.Field("irreversible") == block && answer.Field("validators.3.name") == "validator4"
		})
	})
	t.Run("a Waves contract", func(t *testing.T) {
		admin, client := stacktest.NewClient(t, admin.URL, admin.Key), p.Terminal
		client.Env = slices.Concat(p.Env, []string{"INDENTURE_URL=" + admin.URL, "INDENTURE_KEY=" + admin.Key})
		client.Run(t, manualtest.Block{Commands: "bin/indenture deploy examples/waves/counter --name sum " +
			"--protocol waves --scratch --policy any && bin/indenture call sum call amount:=5"})
		if sum := admin.State("sum", "sum"); sum != "5" {
			t.Errorf("the sum is %s", sum)
		}
	})
	t.Run("nats", func(t *testing.T) { checkNATS(t, p, stacktest.NewClient(t, admin.URL, admin.Key)) })
	t.Run("prometheus", func(t *testing.T) {
		awaitOK(t, stacktest.NewClient(t, "http://"+p.prometheus, ""),
			"/api/v1/query?query="+url.QueryEscape("sum(up)"), func(answer *stacktest.Response) bool {
				return answer.Field("data.result.0.value.1") == "9" // the gateway, four services and four validators
			})
	})

	if got := p.services("{{json .Mounts}}", "owner-keys"); got != nil {
		t.Errorf("the keys that replace validators are in %v", got)
	}
	if listed := p.run("docker cp $(docker compose ps -q executor):/keys - | tar -t"); strings.Contains(listed,
		"recovery.pem") {
		t.Errorf("the executor holds\n%s", listed)
	}
	t.Run("a backup outlives the volumes", func(t *testing.T) {
		admin, backup := stacktest.NewClient(t, admin.URL, admin.Key), manualtest.LeftTo(t, "docs/guides/backup.md",
			"test/compose")
		p.Run(t, backup[0])
		p.run(everyProfile + " down --volumes")
		p.Run(t, backup[1])
		p.run(everyProfile + " up -d validator1 validator2 validator3 validator4")
		awaitOK(t, admin, "/readyz", nil)
		admin.Post("/v1/calls/token/burn?wait=60s&until=irreversible", `{"amount":"1","symbol":"KEPT"}`).Want(200)
	})

	if t.Failed() {
		return // while there are logs to show
	}
	down, _, _ := strings.Cut(documented[1].Commands, "\n")
	p.run(down)
	if left := p.run("docker ps --quiet --filter label=com.docker.compose.project=" + p.name); left != "" {
		t.Errorf("the manual's down left %s running", left)
	}
	if left := p.run("docker ps --all --quiet --filter label=io.indenture.ledger=" + before.Field("id")); left != "" {
		t.Errorf("contracts' containers outlived the project: %s", left)
	}
}

func checkNATS(t *testing.T, p *project, admin *stacktest.Client) {
	token := p.run("docker cp $(docker compose ps -q events):/nats/nats.token - | tar -xO")
	var conn *nats.Conn
	stacktest.Eventually(t, "NATS answers", func() bool {
		conn, _ = nats.Connect(p.natsAddress, nats.Token(token))
		return conn != nil
	})
	defer conn.Close()
	if conn.MaxPayload() != 8<<20 {
		t.Errorf("max_payload is %d", conn.MaxPayload())
	}
	if _, err := nats.Connect(p.natsAddress); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a stranger who connects gets %v", err)
	}
	messages, err := conn.SubscribeSync("indenture.everything.>")
	if err := errors.Join(err, conn.Flush()); err != nil {
		t.Fatal(err)
	}
	admin.Post("/v1/subscriptions", `{"name":"everything","from_block":1,"sink":{"type":"nats"}}`).Want(201)
	if _, err := messages.NextMsg(stacktest.Patience); err != nil {
		t.Error(err)
	}
}
