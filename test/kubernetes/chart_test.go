//go:build full && linux

// Package kubernetes_test installs the chart on a test cluster. `make test-kubernetes` runs it.
package kubernetes_test

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/provision"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/kubetest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

const chart = "deploy/helm/indenture"

// values leave time for a busy machine, and let the services look images up on loopback.
const values = `
registrySecret: login
contracts: {imageRepository: %q}
drainSeconds: 4
settings:
  INDENTURE_IMAGE_HOST_ALLOW: 127.0.0.1
  INDENTURE_STARTUP_TIMEOUT: 2m
  INDENTURE_EXECUTION_TIMEOUT: 1m
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is what an operator has before the chart: a cluster, a Postgres and a private image registry.
type site struct {
	*kubetest.Cluster
	t        *testing.T
	postgres *pgserver.Server
	registry testimage.Registry
	// folder is the operator's, with keys and values.
	folder, repository string
	admin              *stacktest.Client
}

func newSite(t *testing.T) *site {
	s := &site{Cluster: kubetest.New(t), t: t, folder: t.TempDir()}
	s.postgres, s.registry = pgtest.Server(t), testimage.NewRegistry(t)
	s.repository = s.registry.Address + "/team"
	for _, address := range []string{s.postgres.URL(), "http://" + s.registry.Address} {
		s.Share(must(strconv.Atoi(must(url.Parse(address)).Port())))
	}
	t.Setenv("DOCKER_CONFIG", s.registry.DockerConfig)
	must(0, os.WriteFile(s.path("values.yaml"), fmt.Appendf(nil, values, s.repository), 0o600))
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.folder, name) }

// release pushes an image of the program. Bytes after its end make it another build.
func (s *site) release(version string) string {
	program := append(must(os.ReadFile(stacktest.Binary(s.t))), version...)
	must(0, os.WriteFile(s.path("program"), program, 0o700))
	pushed := must(image.PushBinary(s.t.Context(), image.Binary{Contract: "indenture", Path: s.path("program")},
		s.repository))
	return strings.Replace(pushed.Reference, "indenture.local", s.repository, 1)
}

func (s *site) helm(args ...string) string {
	s.t.Helper()
	output, err := s.Helm(append(args, "--values", s.path("values.yaml"), "--timeout", "8m")...)
	if err != nil {
		s.t.Fatalf("helm %s: %v\n%s", args, err, output)
	}
	return output
}

func (s *site) indenture(args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), stacktest.Binary(s.t), args...)
	command.Dir, command.Env = s.folder, stacktest.Environment(s.t)
	if s.admin != nil {
		command.Env = append(command.Env, "INDENTURE_URL="+s.admin.URL, "INDENTURE_KEY="+s.admin.Key,
			"INDENTURE_SIGNING_KEY=keys/owner/admin.pem")
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

// run runs a command that must succeed and print a text.
func (s *site) run(line, text string) {
	s.t.Helper()
	if output, err := s.indenture(strings.Fields(line)...); err != nil || !strings.Contains(output, text) {
		s.t.Fatalf("indenture %s: %v\n%s", line, err, output)
	}
	s.t.Logf("%s: indenture %s", time.Now().Format(time.TimeOnly), line)
}

// prepare makes a namespace with the registry's credentials, and saves a new database's URL in a folder.
func (s *site) prepare(namespace, folder string) {
	s.CreateNamespace(namespace)
	s.CreateLogin(namespace, "login", s.registry.DockerConfig)
	must(0, keyfile.Create(s.path(folder+"/url"), []byte(must(s.postgres.EnsureDatabase(s.t.Context(), namespace)))))
}

// The steps share one ledger, since an installation takes a minute.
func TestTheChart(t *testing.T) {
	s := newSite(t)
	s.refusesWrongValues()
	s.offersTheFabricGatewayOnlyOnRequest()
	s.install()
	s.runsTheCallsOfTheReadme()
	s.runsContractsOfOnesOwn()
	s.givesTheLeastRights()
	release := s.release("second")
	s.losesNoCallInAnUpgrade(release)
	s.runsAMembersValidator(release)
}

func (s *site) offersTheFabricGatewayOnlyOnRequest() {
	render := func(flags ...string) string {
		// This command asks no cluster for its version.
		args := []string{"template", "one", chart, "--kube-version", "1.34.0", "--set", "image=any"}
		return s.helm(append(args, flags...)...)
	}
	off, on := render(), render("--set", "fabric.tlsSecrets={org1,org2}")
	for _, want := range []string{
		"name: one-fabric", "containerPort: 7051", "/secrets/fabric-tls-0,/secrets/fabric-tls-1", `secretName: "org2"`,
	} {
		if strings.Count(on, want) != 1 || strings.Contains(off, want) {
			s.t.Errorf("%s stands %d times with secrets, and %d without", want, strings.Count(on, want),
				strings.Count(off, want))
		}
	}
}

func (s *site) refusesWrongValues() {
	for setting, want := range map[string]string{
		"image=":                              "set image",
		"executor.replica=3":                  "replica",
		"contracts.namespace=default":         "must not be the release's own",
		"ingress.enabled=true,ingress.host=a": "ingress.tlsSecret",
		"validator.enabled=true":              "validator.ledgerID",
	} {
		output, err := s.Helm("install", "wrong", chart, "--values", s.path("values.yaml"), "--dry-run",
			"--set", "image=any", "--set", setting)
		if err == nil || !strings.Contains(output, want) {
			s.t.Errorf("%s: %v\n%.600s", setting, err, output)
		}
	}
}

func (s *site) install() {
	s.run("make-keys keys", "Made the keys")
	s.prepare("ledger", "keys/database")
	for _, name := range []string{"database", "services", "executor", "copier", "owner"} {
		s.CreateSecret("ledger", name, s.path("keys/"+name))
	}
	// These stand in for the Prometheus Operator's definitions, and check no field.
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		s.Create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{
			"metadata":{"name":"%[2]s.monitoring.coreos.com"},
			"spec":{"group":"monitoring.coreos.com","scope":"Namespaced","names":{"kind":%[1]q,"plural":%[2]q},
			"versions":[{"name":"v1","served":true,"storage":true,
			"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}`,
			kind, strings.ToLower(kind)+"s")
	}
	s.helm("install", "ledger", chart, "--namespace", "ledger", "--set", "image="+s.release("first"),
		"--set", "newLedger=true,setup.secret=owner,monitoring.prometheus=true,monitoring.grafana=true",
		"--set", "ingress.enabled=true,ingress.host=ledger.test,ingress.tlsSecret=tls")
	s.Eventually("all services are ready", s.Settled)
	key := must(keyfile.ReadToken(s.path("keys/owner/admin.key")))
	s.admin = stacktest.NewClient(s.t, s.Expose("ledger", "ledger-gateway"), key)
}

func (s *site) runsTheCallsOfTheReadme() {
	s.admin.Post("/v1/accounts", `{"name":"ada"}`).Want(http.StatusCreated)
	for _, call := range [][2]string{
		{"create", `{"symbol":"TEA","decimals":2}`}, {"issue", `{"to":"admin","amount":"100000","symbol":"TEA"}`},
		{"transfer", `{"to":"ada","amount":"12.50","symbol":"TEA"}`},
	} {
		s.admin.Post("/v1/calls/token/"+call[0]+"?wait=60s", call[1]).Want(http.StatusOK)
	}
	if got := s.admin.State("token", "balance:TEA:ada"); !strings.Contains(got, "12.5") {
		s.t.Errorf("ada has %s", got)
	}
}

func (s *site) runsContractsOfOnesOwn() {
	s.run("init counter --lang go", "")
	if output, err := s.indenture("deploy", "counter"); err == nil || !strings.Contains(output, "--push") {
		s.t.Fatalf("an image that no node can pull was deployed: %v\n%s", err, output)
	}
	s.run("deploy counter --push "+s.repository+"/counter", "created")
	s.run("call counter add amount:=5", "counted")
	feed := s.admin.Events("from_block=1&contract=counter&type=ApplyTrx")
	for !strings.Contains(string(feed.Next().Data), `"event":"counted"`) {
	}

	// The registry reads an image's hash and ABI with no engine.
	source := s.admin.Get("/v1/contracts/counter").Field("image")
	s.admin.Post("/v1/contracts?wait=60s", map[string]string{"name": "again", "image": source}).Want(http.StatusCreated)

	// A tag could move, so its digest is registered.
	tag := s.repository + "/counter:moving"
	login := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	must(0, remote.Tag(must(name.NewTag(tag)), must(remote.Get(must(name.ParseReference(source)), login)), login))
	s.run("contract create tagged "+tag, "/counter@sha256:")

	waves := filepath.Join(needs.Root(s.t), "internal", "testkit", "wavescontract", "cmd")
	s.run("deploy "+waves+" --name waves --protocol waves --scratch --push "+s.repository+"/waves", "created")
	s.admin.Post("/v1/calls/waves/call?wait=60s",
		`[{"key":"action","type":"string","value":"add"},{"key":"key","type":"string","value":"n"}]`).
		Want(http.StatusOK)
	if got := s.admin.State("waves", "n"); got != "1" {
		s.t.Errorf("the Waves contract has counted to %s", got)
	}
}

// givesTheLeastRights needs no check for the Docker socket: the node has no way to mount one.
func (s *site) givesTheLeastRights() {
	runner := s.As("ledger", "ledger-runner")
	for _, path := range []string{"ledger/secrets", "ledger/pods", "ledger-contracts/secrets"} {
		err := runner.Do(s.t.Context(), http.MethodGet, "/api/v1/namespaces/"+path, nil, nil)
		if err == nil || !strings.Contains(err.Error(), "403") {
			s.t.Errorf("the executor can list %s: %v", path, err)
		}
	}
	err := runner.Do(s.t.Context(), http.MethodPost, "/api/v1/namespaces/ledger-contracts/pods?dryRun=All",
		map[string]any{"metadata": map[string]string{"name": "plain"}, "spec": map[string]any{
			"serviceAccountName": "contract", "containers": []map[string]string{{"name": "plain", "image": "any"}},
		}}, nil)
	if err == nil || !strings.Contains(err.Error(), "restricted") {
		s.t.Errorf("the contracts' namespace takes a pod that is not restricted: %v", err)
	}
	for _, pod := range s.Pods("ledger") {
		hasToken := *pod.Spec.AutomountServiceAccountToken
		if hasToken != strings.Contains(pod.Metadata.Name, "executor") {
			s.t.Errorf("%s has a token: %t", pod.Metadata.Name, hasToken)
		}
	}
}

// losesNoCallInAnUpgrade has callers that never try again, while every pod and the bundled contracts are replaced.
func (s *site) losesNoCallInAnUpgrade(release string) {
	before := s.Pods("ledger")
	var sent atomic.Int64
	var done atomic.Bool
	var callers sync.WaitGroup
	stop := func() {
		done.Store(true)
		callers.Wait()
	}
	defer stop()
	for range 4 {
		callers.Go(func() {
			for ticks := time.Tick(100 * time.Millisecond); !done.Load(); <-ticks {
				sent.Add(1)
				for path, args := range map[string]string{
					"counter/add": `{"amount":1}`, "token/transfer": `{"to":"ada","amount":"1","symbol":"TEA"}`,
				} {
					answer, err := s.admin.Try(http.MethodPost, "/v1/calls/"+path, args)
					if err != nil {
						s.t.Errorf("%s: %s: %v", time.Now().Format(time.TimeOnly), path, err)
					} else if answer.Status != http.StatusOK && answer.Status != http.StatusAccepted {
						s.t.Errorf("%s: %s: %s", time.Now().Format(time.TimeOnly), path, answer.Body)
					}
				}
			}
		})
	}
	s.helm("upgrade", "ledger", chart, "--namespace", "ledger", "--reuse-values",
		"--set", "newLedger=false,image="+release)
	s.Eventually("all pods are replaced", s.Settled)
	stop()

	s.Eventually("no call is pending", func() bool { return s.admin.Get("/v1/pending").Field("items") == "[]" })
	counted, paid := s.admin.State("counter", "count:admin"), s.admin.State("token", "balance:TEA:ada")
	if counted != fmt.Sprint(5+sent.Load()) || !strings.Contains(paid, fmt.Sprint(12+sent.Load(), ".5")) {
		s.t.Errorf("%d of each were sent; the count is %s and the balance %s", sent.Load(), counted, paid)
	}
	s.t.Logf("%d calls went through the upgrade", 2*sent.Load())
	if version := s.admin.Get("/v1/contracts/token").Field("version"); version != "2" {
		s.t.Errorf("token has version %s", version)
	}
	for _, pod := range s.Pods("ledger") {
		stayed := slices.ContainsFunc(before, func(old kube.Pod) bool { return old.Metadata.UID == pod.Metadata.UID })
		if stayed && pod.Status.Phase == "Running" {
			s.t.Errorf("%s was not replaced", pod.Metadata.Name)
		}
	}
}

func (s *site) runsAMembersValidator(release string) {
	signer := client.Signer{
		Client: s.admin.Ledger(), Account: "admin",
		Key: must(keyfile.ReadKey[ed25519.PrivateKey](s.path("keys/owner/admin.pem"))),
	}
	must(0, provision.Enrol(s.t.Context(), signer, []provision.Validator{provision.Validator(s.path("acme"))}))
	s.prepare("member", "acme")
	s.CreateSecret("member", "validator", s.path("acme"))
	s.helm("install", "member", chart, "--namespace", "member", "--values", chart+"/values-validator.yaml",
		"--set", "image="+release,
		"--set", "validator.account=acme,validator.executorURL=http://ledger-gateway.ledger:8420",
		"--set-string", "validator.ledgerID="+must(signer.Client.Info(s.t.Context())).ID)
	s.Eventually("the validator has caught up", func() bool { return len(s.Pods("member")) == 1 && s.Settled() })

	s.run("deploy counter --name guarded --policy majority --push "+s.repository+"/counter", "created")
	s.admin.Post("/v1/calls/guarded/add?wait=60s", `{"amount":1}`).Want(http.StatusOK)
	if len(s.Pods("member-contracts")) == 0 {
		s.t.Error("the validator voted without running the contract")
	}
}
