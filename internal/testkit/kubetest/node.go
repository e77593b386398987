//go:build linux

package kubetest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

const (
	nodeName = "test-node"
	tick     = 100 * time.Millisecond
)

// Node runs every pod of its cluster.
type Node struct {
	// Address is this machine's on the pods' network.
	Address string

	cluster      *Cluster
	ctx          context.Context
	docker       *client.Client
	network      string
	sandboxImage string
	folder, nft  string
	tasks        sync.WaitGroup

	pods                            mirror[podSpec]
	services                        mirror[serviceSpec]
	policies                        mirror[policySpec]
	deployments, statefulSets, jobs mirror[workloadSpec]

	// unenforced holds the namespaces whose policies are ignored, and pulled the images to remove at the end.
	unenforced, pulled sync.Map
	// logs holds the last lines of removed containers.
	logs    sync.Map
	pulling sync.Mutex

	mu sync.Mutex
	// running holds each pod that the node has taken up, by its uid.
	running map[string]*pod
	shared  []int
}

func startNode(c *Cluster) *Node {
	t := c.t
	ctx, stop := context.WithCancel(context.Background())
	n := &Node{
		cluster: c, ctx: ctx, folder: t.TempDir(), running: map[string]*pod{}, shared: []int{c.port},
		docker:       must(client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())),
		sandboxImage: testimage.Make(t, testimage.Recipe{Name: "pause"}),
		nft:          needs.Program(t, "nft"),
		network:      fmt.Sprint("indenture-test-cluster-", c.port),
	}
	must(n.docker.NetworkCreate(ctx, n.network, network.CreateOptions{Internal: true}))
	t.Cleanup(func() {
		stop()
		n.tasks.Wait()
		for name, log := range n.logs.Range {
			if t.Failed() {
				t.Logf("%s:\n%s", name, log)
			}
		}
		for reference := range n.pulled.Range {
			_, _ = n.docker.ImageRemove(context.Background(), reference.(string), image.RemoveOptions{})
		}
		c.check(n.docker.NetworkRemove(context.Background(), n.network))
	})
	n.Address = must(n.docker.NetworkInspect(ctx, n.network, network.InspectOptions{})).IPAM.Config[0].Gateway

	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.serveLog)
	logs := httptest.NewTLSServer(routes)
	t.Cleanup(func() {
		logs.CloseClientConnections()
		logs.Close()
	})
	c.Create("/api/v1/nodes", `{"metadata":{"name":%q},"status":{"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}},
		"addresses":[{"type":"InternalIP","address":"127.0.0.1"}]}}`, nodeName,
		logs.Listener.Addr().(*net.TCPAddr).Port)

	for path, follow := range map[string]func(context.Context, *kube.Client, string){
		"/api/v1/pods": n.pods.follow, "/api/v1/services": n.services.follow,
		"/apis/networking.k8s.io/v1/networkpolicies": n.policies.follow, "/apis/batch/v1/jobs": n.jobs.follow,
		"/apis/apps/v1/deployments": n.deployments.follow, "/apis/apps/v1/statefulsets": n.statefulSets.follow,
	} {
		n.tasks.Go(func() { follow(ctx, c.API, path) })
	}
	n.tasks.Go(func() {
		for sleep.For(ctx, tick) {
			n.takeUpPods()
			n.controlWorkloads()
		}
	})
	return n
}

// Share lets the pods of Deployments, StatefulSets and Jobs reach a loopback port of this machine as their own.
func (n *Node) Share(port int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.shared = append(n.shared, port)
}

// IgnorePolicies makes the node, for one namespace, a cluster whose network plugin has no policies.
func (n *Node) IgnorePolicies(namespace string) { n.unenforced.Store(namespace, nil) }

func (n *Node) takeUpPods() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, found := range n.pods.all() {
		if n.running[found.Metadata.UID] == nil {
			started := &pod{node: n, object: found, containers: map[string]string{}}
			n.running[found.Metadata.UID] = started
			n.tasks.Go(started.run)
		}
	}
}

// livePods leaves out those that have been removed.
func (n *Node) livePods() []*pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(n.running)), func(p *pod) bool { return p.gone.Load() })
}

// serveLog is the one route of a kubelet that the API server needs here.
func (n *Node) serveLog(w http.ResponseWriter, r *http.Request) {
	for _, p := range n.livePods() {
		id := p.containerIDs()[r.PathValue("container")]
		if p.key() != r.PathValue("namespace")+"/"+r.PathValue("pod") || id == "" {
			continue
		}
		query, out := r.URL.Query(), flushing{w}
		_, _ = out.Write(nil)
		n.copyLog(r.Context(), out, id, container.LogsOptions{
			Follow: query.Has("follow"), Timestamps: query.Has("timestamps"), Since: query.Get("sinceTime"),
		})
		return
	}
	http.NotFound(w, r)
}

func (n *Node) copyLog(ctx context.Context, w io.Writer, id string, options container.LogsOptions) {
	options.ShowStdout, options.ShowStderr = true, true
	if stream, err := n.docker.ContainerLogs(ctx, id, options); err == nil {
		_, _ = stdcopy.StdCopy(w, w, stream)
		_ = stream.Close()
	}
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	defer f.ResponseWriter.(http.Flusher).Flush()
	return f.ResponseWriter.Write(data)
}
