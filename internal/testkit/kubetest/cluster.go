//go:build linux

// Package kubetest gives tests a cluster: a real API server and etcd, Helm, and a node of our own.
//
// A kubelet would rewrite the machine's kernel settings. The node stands in for it, and for the scheduler, the
// controllers of workloads, the routing of Services and the network plugin. It runs pods on the Docker engine, on a
// private network of its own, and sets firewall rules only inside those pods. That takes root.
package kubetest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// toolsVariable names the folder that has kube-apiserver and helm. They take long to build, so only
// `make test-kubernetes` sets it.
const toolsVariable = "INDENTURE_TEST_KUBERNETES"

// Patience is how long a test waits for the cluster.
const Patience = 5 * time.Minute

const kubeconfig = `
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: ca.crt}}]
users: [{name: test, user: {tokenFile: token}}]
`

// Cluster lasts as long as its test.
type Cluster struct {
	// API has all rights.
	API *kube.Client
	// Server is the API server's process.
	Server *stacktest.Process
	*Node

	t             testing.TB
	tools, folder string
	port          int
}

// New starts a cluster with one node.
func New(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, tools: os.Getenv(toolsVariable), folder: t.TempDir()}
	if c.tools == "" {
		t.Skip("make test-kubernetes runs it")
	}
	if os.Geteuid() != 0 {
		t.Fatal("the test node enters its pods' networks, which takes root")
	}
	needs.Docker(t)
	c.startServer()
	c.Node = startNode(c)
	return c
}

func (c *Cluster) startServer() {
	t := c.t
	etcd := &stacktest.Process{Name: "etcd", Dir: c.folder, Args: []string{
		needs.Program(t, "etcd"), "--data-dir=etcd", "--listen-client-urls=unix://client:0",
		"--advertise-client-urls=unix://client:0", "--listen-peer-urls=unix://peer:0",
		"--initial-advertise-peer-urls=unix://peer:0", "--initial-cluster=default=unix://peer:0",
		"--enable-grpc-gateway=false",
	}}
	etcd.Start(t)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	c.port = free.Addr().(*net.TCPAddr).Port
	c.check(free.Close())

	token, key := rand.Text(), must(rsa.GenerateKey(rand.Reader, 2048))
	c.write(c.folder, map[string]string{
		"token": token, "tokens.csv": token + ",test,test,system:masters\n",
		"kubeconfig": fmt.Sprintf(kubeconfig, c.url()),
		"accounts.pem": string(pem.EncodeToMemory(
			&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	// It uses no address of the Services' range: the node gives each Service one on loopback.
	c.Server = &stacktest.Process{Name: "kube-apiserver", Dir: c.folder, Args: []string{
		filepath.Join(c.tools, "kube-apiserver"), "--etcd-servers=unix://" + filepath.Join(c.folder, "client:0"),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + strconv.Itoa(c.port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir=.",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=test",
		"--service-account-key-file=accounts.pem", "--service-account-signing-key-file=accounts.pem",
		"--kubelet-preferred-address-types=InternalIP", "--enable-priority-and-fairness=false",
		// No controller runs that would lift the finalizers and taints which these add.
		"--disable-admission-plugins=StorageObjectInUseProtection,TaintNodesByCondition",
	}}
	c.Server.Start(t)
	t.Cleanup(c.Server.Kill) // it would wait for its watches
	// The log says that it has bound the port, and its certificate that no other server has.
	c.Eventually("the API server listens", func() bool {
		if !c.Server.Running() {
			t.Fatal("the API server has ended")
		}
		return strings.Contains(c.Server.Log(), "Serving securely")
	})
	c.write(c.folder, map[string]string{"ca.crt": string(must(os.ReadFile(filepath.Join(c.folder, "apiserver.crt"))))})
	c.API = must(kube.New(c.url(), c.folder))
	c.AwaitServer()
}

// AwaitServer returns once the API server is ready.
func (c *Cluster) AwaitServer() {
	c.Eventually("the API server is ready", func() bool {
		return c.API.Do(c.t.Context(), http.MethodGet, "/readyz", nil, nil) == nil
	})
}

func (c *Cluster) url() string { return "https://127.0.0.1:" + strconv.Itoa(c.port) }

// Eventually polls for a condition, slowly enough to leave the processor to the cluster.
func (c *Cluster) Eventually(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(tick) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Helm runs Helm at the top of the checkout, and returns what it printed.
func (c *Cluster) Helm(args ...string) (string, error) {
	command := exec.CommandContext(c.t.Context(), filepath.Join(c.tools, "helm"), args...)
	command.Dir = needs.Root(c.t)
	command.Env = []string{"HOME=" + c.folder, "KUBECONFIG=" + filepath.Join(c.folder, "kubeconfig")}
	output, err := command.CombinedOutput()
	return string(output), err
}

// Create posts an object, given as JSON with fmt's verbs.
func (c *Cluster) Create(path, format string, args ...any) {
	c.t.Helper()
	c.check(c.API.Do(c.t.Context(), http.MethodPost, path, json.RawMessage(fmt.Sprintf(format, args...)), nil))
}

// CreateNamespace makes one that admits only pods of the level restricted.
func (c *Cluster) CreateNamespace(name string) {
	c.t.Helper()
	c.Create("/api/v1/namespaces",
		`{"metadata":{"name":%q,"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`, name)
	c.Create("/api/v1/namespaces/"+name+"/serviceaccounts", `{"metadata":{"name":"default"}}`)
}

// CreateSecret makes a Secret of a folder's files, as `kubectl create secret generic --from-file` does.
func (c *Cluster) CreateSecret(namespace, name, folder string) {
	c.t.Helper()
	data := map[string][]byte{}
	for _, entry := range must(os.ReadDir(folder)) {
		data[entry.Name()] = must(os.ReadFile(filepath.Join(folder, entry.Name())))
	}
	c.Create("/api/v1/namespaces/"+namespace+"/secrets", `{"metadata":{"name":%q},"data":%s}`, name,
		must(json.Marshal(data)))
}

// CreateLogin makes a Secret of the credentials in a DOCKER_CONFIG folder.
func (c *Cluster) CreateLogin(namespace, name, folder string) {
	c.t.Helper()
	c.Create("/api/v1/namespaces/"+namespace+"/secrets",
		`{"metadata":{"name":%q},"type":"kubernetes.io/dockerconfigjson","stringData":{".dockerconfigjson":%q}}`,
		name, must(os.ReadFile(filepath.Join(folder, "config.json"))))
}

// As returns a client with the rights of a service account.
func (c *Cluster) As(namespace, account string) *kube.Client {
	c.t.Helper()
	files, err := c.accountFiles(namespace, account)
	c.check(err)
	folder := c.t.TempDir()
	c.write(folder, files)
	return must(kube.New(c.url(), folder))
}

func (c *Cluster) accountFiles(namespace, account string) (map[string]string, error) {
	var answer struct{ Status struct{ Token string } }
	err := c.API.Do(c.t.Context(), http.MethodPost,
		"/api/v1/namespaces/"+namespace+"/serviceaccounts/"+account+"/token", struct{}{}, &answer)
	authority := must(os.ReadFile(filepath.Join(c.folder, "ca.crt")))
	return map[string]string{"token": answer.Status.Token, "ca.crt": string(authority)}, err
}

// Pods lists those of a namespace.
func (c *Cluster) Pods(namespace string) []kube.Pod {
	c.t.Helper()
	var listed kube.PodList
	c.check(c.API.Do(c.t.Context(), http.MethodGet, "/api/v1/namespaces/"+namespace+"/pods", nil, &listed))
	return listed.Items
}

func (c *Cluster) write(folder string, files map[string]string) {
	for name, content := range files {
		c.check(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
}

func (c *Cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// must is for what fails only on a broken machine.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
