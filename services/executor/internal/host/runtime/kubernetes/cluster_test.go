//go:build full && linux

package kubernetes

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/kubetest"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/runtimetest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a cluster and a private image registry.
type site struct {
	*kubetest.Cluster
	registry             testimage.Registry
	repository, launcher string
	images               sync.Map
}

// prepare makes what the chart would for the contracts, but for the policy.
func (s *site) prepare(namespace string) {
	s.CreateNamespace(namespace)
	s.CreateLogin(namespace, "login", s.registry.DockerConfig)
	s.Create("/api/v1/namespaces/"+namespace+"/serviceaccounts",
		`{"metadata":{"name":"contract"},"imagePullSecrets":[{"name":"login"}]}`)
	rights := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + namespace
	s.Create(rights+"/roles", `{"metadata":{"name":"runner"},"rules":[
		{"apiGroups":[""],"resources":["pods"],"verbs":["create","list","watch","delete"]},
		{"apiGroups":[""],"resources":["pods/log"],"verbs":["get"]}]}`)
	s.Create(rights+"/rolebindings", `{"metadata":{"name":"runner"},"roleRef":{"kind":"Role","name":"runner"},
		"subjects":[{"kind":"ServiceAccount","name":"default"}]}`)
}

func (s *site) contract(t *testing.T, mode string) *ledger.Contract {
	push, _ := s.images.LoadOrStore(mode, sync.OnceValue(func() image.Image {
		binary := image.Binary{Contract: "unruly", Path: unruly.Program(t), Args: []string{mode}, ABI: unruly.ABI}
		return must(image.PushBinary(t.Context(), binary, s.repository))
	}))
	pushed := push.(func() image.Image)()
	return &ledger.Contract{
		Name: "unruly", Owner: hosttest.Author, Version: 1, Image: pushed.Reference, ImageHash: pushed.Hash,
	}
}

func (s *site) pushedAs(target *ledger.Contract) string {
	return strings.Replace(target.Image, "indenture.local", s.repository, 1)
}

// runtime returns one on ports of the system's choice, with a policy for just its pods and those ports.
func (s *site) runtime(t *testing.T, config Config) *Runtime {
	config.PodNamespace, config.PodIP = cmp.Or(config.PodNamespace, "contracts"), s.Address
	config.PodImageRepository, config.PodImageHostAllow = s.repository, []string{"127.0.0.1"}
	config.PodLauncherImage = cmp.Or(config.PodLauncherImage, s.launcher)
	config.API, config.Log = s.As(config.PodNamespace, "default"), slog.New(slog.DiscardHandler)
	config.Owner = cmp.Or(config.Owner, hosttest.NewOwner())
	r := must(New(config))
	s.Create("/apis/networking.k8s.io/v1/namespaces/"+config.PodNamespace+"/networkpolicies",
		`{"metadata":{"name":%q},"spec":{"podSelector":{"matchLabels":{%q:%[1]q}},"policyTypes":["Ingress","Egress"],
		"egress":[{"to":[{"ipBlock":{"cidr":"%[3]s/32"}}],"ports":[{"port":%d},{"port":%d}]}]}}`,
		r.term, labelTerm, s.Address, portOf(r.network.calls), portOf(r.network.reports))
	return r
}

func (s *site) rig(t *testing.T, limits host.Config, config Config) (*hosttest.Rig, *Runtime) {
	r := s.runtime(t, config)
	return hosttest.New(t, limits, native.Protocol{}, r), r
}

func (r *Runtime) held(t *testing.T) []string { return must(r.list(t.Context(), labelTerm+"="+r.term)) }

func TestOnACluster(t *testing.T) {
	s := &site{Cluster: kubetest.New(t), registry: testimage.NewRegistry(t)}
	s.repository = s.registry.Address + "/team"
	t.Setenv("DOCKER_CONFIG", s.registry.DockerConfig)
	s.prepare("contracts")
	launcher := must(image.PushBinary(t.Context(), image.Binary{Contract: "launcher", Path: unruly.Program(t)},
		s.repository))
	s.launcher = s.pushedAs(&ledger.Contract{Image: launcher.Reference})

	t.Run("the suite", func(t *testing.T) {
		runtimetest.Run(t, runtimetest.Subject{
			New: func(t *testing.T, owner runtime.Owner) (runtime.Runtime, func() int) {
				r := s.runtime(t, Config{Owner: owner})
				return r, func() int { return len(r.held(t)) }
			},
			Contract: s.contract, OneStream: true,
			Sandbox: regexp.MustCompile(`^{"capabilities":"0+","networks":\["eth0"],"no_new_privileges":"1",` +
				`"uid":2\d{9},"writable":\["/tmp"]}$`),
		})
	})
	t.Run("chaincode", func(t *testing.T) {
		runtimetest.RunChaincode(t, func(t *testing.T) runtime.Runtime { return s.runtime(t, Config{}) },
			func(t *testing.T, path string) (string, string) {
				pushed := must(image.PushBinary(t.Context(), image.Binary{Contract: "cc", Path: path}, s.repository))
				return pushed.Reference, pushed.Hash
			})
	})
	t.Run("pods", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"no contract runs where the policy is not enforced": s.noContractRunsWithoutEnforcement,
			"a pod is pinned, has no token, and is replaced":    s.podIsPinnedAndReplaced,
			"an image that cannot be had says why":              s.imageThatCannotBeHadSaysWhy,
			"running out of memory is named":                    s.outOfMemoryIsNamed,
			"a scratch folder is a copy of the working folder":  s.scratchIsACopyOfTheWorkingFolder,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("contracts outlast an outage of the API", s.contractsOutlastAnOutage)
	s.Eventually("all pods are gone", func() bool { return len(s.Pods("contracts")) == 0 })
}

func (s *site) noContractRunsWithoutEnforcement(t *testing.T) {
	s.prepare("open")
	s.IgnorePolicies("open")
	rig, r := s.rig(t, host.Config{}, Config{Settings: Settings{PodNamespace: "open"}, CheckPatience: time.Second})
	target := s.contract(t, unruly.Stillborn) // had it run, it would have crashed
	if failed := rig.Failure(target, "init", "{}", codeNotIsolated); !strings.Contains(failed.Message, "plugin") {
		t.Errorf("%+v", failed)
	}
	if left := r.held(t); len(left) > 0 {
		t.Errorf("%s are left", left)
	}
}

func (s *site) podIsPinnedAndReplaced(t *testing.T) {
	target := s.contract(t, unruly.SDK)
	rig, r := s.rig(t, host.Config{}, Config{})
	rig.Result(target, "init", "{}")
	path := r.pods + "/" + r.held(t)[0]
	var stored json.RawMessage
	must(0, s.API.Do(t.Context(), http.MethodGet, path, nil, &stored))
	if !regexp.MustCompile(`"name":"contract","image":"[^"]+/unruly@sha256:`).Match(stored) ||
		bytes.Contains(stored, []byte("serviceAccountToken\":{")) {
		t.Errorf("the pod is %s", stored)
	}

	hanging := rig.Background(target, "hang")
	rig.AwaitOutput("hanging", 1)
	must(0, s.API.Do(t.Context(), http.MethodDelete, path, nil, nil))
	hosttest.AsFailure(t, <-hanging, "contract_crashed")
	rig.AwaitOutput("pod was deleted", 1)
	rig.Result(target, "init", "{}")
}

func (s *site) imageThatCannotBeHadSaysWhy(t *testing.T) {
	rig, _ := s.rig(t, host.Config{}, Config{})
	other, missing := *s.contract(t, unruly.SDK), *s.contract(t, unruly.Mute)
	other.ImageHash, missing.Image = s.contract(t, unruly.Stillborn).ImageHash, "indenture.local/never-pushed:1"
	rig.Failure(&other, "init", "{}", runtime.CodeHashMismatch)
	if failed := rig.Failure(&missing, "init", "{}", runtime.CodeImageNotFound); !strings.Contains(failed.Message,
		"--push") {
		t.Errorf("%+v", failed)
	}
	rig, _ = s.rig(t, host.Config{}, Config{Settings: Settings{PodLauncherImage: s.repository + "/absent:1"}})
	rig.Failure(s.contract(t, unruly.SDK), "init", "{}", runtime.CodeRegistryUnreachable)
}

func (s *site) outOfMemoryIsNamed(t *testing.T) {
	rig, _ := s.rig(t, host.Config{ContractMemoryMB: 64}, Config{})
	rig.Failure(s.contract(t, unruly.SDK), "hog", "{}", "out_of_memory")
}

func (s *site) scratchIsACopyOfTheWorkingFolder(t *testing.T) {
	target, login := s.contract(t, unruly.SDK), remote.WithAuthFromKeychain(authn.DefaultKeychain)
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	must(0, files.WriteHeader(&tar.Header{Name: "app/", Typeflag: tar.TypeDir, Mode: 0o755}))
	must(0, files.WriteHeader(&tar.Header{Name: "app/notes", Mode: 0o644, Size: 1}))
	must(files.Write([]byte("x")))
	must(0, files.Close())
	built := must(remote.Image(must(name.ParseReference(s.pushedAs(target))), login))
	built = must(mutate.AppendLayers(built, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer)))
	config := must(built.ConfigFile()).Config
	config.WorkingDir, config.Volumes = "/app", map[string]struct{}{"/app/": {}, "/data": {}}
	built = must(mutate.Config(built, config))
	target.Image, target.ImageHash, target.Scratch = s.repository+"/own:1", must(built.ConfigName()).String(), true
	must(0, remote.Write(must(name.ParseReference(target.Image)), built, login))

	rig, _ := s.rig(t, host.Config{}, Config{})
	for file, want := range map[string]string{"/app/notes": `"xa"`, "/data/notes": `"a"`} {
		if got := rig.Result(target, "append", `{"key":"`+file+`","text":"a"}`); got != want {
			t.Errorf("%s holds %s", file, got)
		}
	}
}

func (s *site) contractsOutlastAnOutage(t *testing.T) {
	target, other := s.contract(t, unruly.SDK), s.contract(t, unruly.Stillborn)
	rig, r := s.rig(t, host.Config{}, Config{})
	rig.Result(target, "init", "{}")
	s.Server.Kill()
	rig.Result(target, "init", "{}")
	rig.Failure(other, "init", "{}", codeUnreachable)
	s.Server.Start(t)
	s.AwaitServer()

	// The watch and the log are taken up again.
	rig.Background(target, "hang")
	rig.AwaitOutput("hanging", 1)
	if failed := rig.Failure(target, "crash", "{}", "contract_crashed"); !strings.Contains(failed.Message, "code 3") {
		t.Errorf("%+v", failed)
	}
	err := r.config.API.Do(t.Context(), http.MethodGet, "/api/v1/namespaces/contracts/secrets", nil, nil)
	if status, refused := errors.AsType[*kube.Status](err); !refused || status.Code != http.StatusForbidden {
		t.Errorf("the runtime was tested with more rights than its own: %v", err)
	}
}
