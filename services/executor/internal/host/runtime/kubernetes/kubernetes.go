// Package kubernetes is the runtime that runs each contract as a pod, in a namespace that holds nothing else.
//
// It needs to create, list, watch and delete pods there, and to read their logs. The namespace, its NetworkPolicy
// and the service account contract come from the chart. The runtime trusts none of that: each pod checks its own
// isolation before the contract starts.
package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// The labels of pods. A label's value is too short for a ledger's id, so the owner is a hash.
const (
	labelOwner = "io.indenture.owner"
	labelTerm  = "io.indenture.term"
)

const (
	codeUnreachable = "kubernetes_unreachable"
	codeNotIsolated = "network_not_isolated"
)

const (
	// sweepInterval is how often a failed removal is tried again.
	sweepInterval = 5 * time.Second
	// removeTimeout is short, since a term ends only once its pods are removed, and a standby waits for that.
	removeTimeout = 5 * time.Second
	checkPatience = 15 * time.Second
)

// Config is what a Runtime needs.
type Config struct {
	Settings
	Owner runtime.Owner
	API   *kube.Client
	Log   *slog.Logger
	// CheckPatience is how long the cluster may take to apply its policy to a new pod. Zero is the default.
	CheckPatience time.Duration
}

// Runtime implements runtime.Runtime.
type Runtime struct {
	config  Config
	network *network
	images  images
	// pods is the API's path of the namespace's pods.
	pods string
	// term tells this runtime's pods from those of the same owner's earlier terms.
	owner, term string
	// inUse holds the names of the pods that have been started and not removed.
	inUse sync.Map
	// needsSweep is set while a failed start or removal may have left a pod behind.
	needsSweep atomic.Bool
}

// New opens the ports that pods dial. It does not yet connect to the API.
func New(config Config) (*Runtime, error) {
	guard, err := config.guard()
	if err != nil {
		return nil, err
	}
	ports, err := openNetwork(config.PodIP, config.PodPort)
	if err != nil {
		return nil, err
	}
	config.CheckPatience = cmp.Or(config.CheckPatience, checkPatience)
	sum := sha256.Sum256([]byte(config.Owner.Ledger + "\x00" + config.Owner.Executor))
	return &Runtime{
		config: config, network: ports, owner: fmt.Sprintf("%x", sum[:12]), term: runtime.ShortID(),
		pods: "/api/v1/namespaces/" + url.PathEscape(config.PodNamespace) + "/pods",
		images: images{
			repository: config.PodImageRepository, transport: image.Guarded(guard, http.ProxyFromEnvironment),
		},
	}, nil
}

// CanRun implements runtime.Runtime.
func (r *Runtime) CanRun(string) bool { return true }

// Probe fails unless the API server answers, and lets the runtime list its pods.
func (r *Runtime) Probe(ctx context.Context) error {
	return r.config.API.Do(ctx, http.MethodGet, r.pods+"?limit=1", nil, nil)
}

// Start implements runtime.Runtime.
func (r *Runtime) Start(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	key := imageKey{spec.Image, spec.ImageHash}
	from, err := r.images.find(ctx, key)
	if err != nil {
		return nil, err
	}
	listener, check := r.network.listen(r.config.CheckPatience)
	env := spec.Serve(listener, "http://"+listener.Addr().String())

	name := podName(spec.Contract)
	r.inUse.Store(name, nil)
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	running := &runtime.Container{Exited: make(chan struct{}), Remove: func() {
		defer stopWatching()
		spec.Output.Unthrottle()
		_ = listener.Close()
		err := r.delete(context.Background(), name)
		r.inUse.Delete(name)
		if err != nil {
			r.needsSweep.Store(true)
		}
	}}
	err = r.config.API.Do(ctx, http.MethodPost, r.pods, kube.Pod{
		Metadata: kube.Metadata{
			Name: name, Labels: map[string]string{labelOwner: r.owner, labelTerm: r.term},
			Annotations: map[string]string{
				"io.indenture.ledger": r.config.Owner.Ledger, "io.indenture.executor": r.config.Owner.Executor,
				"io.indenture.contract": spec.Contract,
				// A contract keeps nothing, so it need not hold up a node that is to go.
				"cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
			},
		},
		Spec: r.config.podSpec(spec, from, check, env),
	}, nil)
	if err == nil {
		watched := r.watch(watching, name)
		var first progress
		first, err = awaitStart(ctx, watched, listener.refused)
		if err == nil {
			running.ConnectBy = time.Now().Add(spec.StartupTimeout)
			go r.follow(watching, name, first, watched, running, spec.Output)
			return running, nil
		}
	}
	// The API server may finish a creation that was cut off after the pod has been deleted.
	r.needsSweep.Store(true)
	r.images.forget(key)
	running.Remove()
	if errors.Is(err, kube.ErrUnreachable) {
		return nil, &runtime.StartError{Code: codeUnreachable, Err: err}
	}
	return nil, err
}

func (r *Runtime) delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	if err := r.config.API.Do(ctx, http.MethodDelete, r.pods+"/"+name, nil, nil); !kube.IsNotFound(err) {
		return err
	}
	return nil
}

// Reconcile implements runtime.Runtime.
func (r *Runtime) Reconcile(ctx context.Context) {
	for reconciled, logged := false, false; ; {
		// Remove other terms' pods only once. Any that appear later belong to a successor.
		if !reconciled {
			err := r.sweep(ctx, labelOwner+"="+r.owner)
			reconciled = err == nil
			if err != nil && !logged && ctx.Err() == nil {
				logged = true
				r.config.Log.Warn("cannot look after the contracts' pods", "error", err)
			}
		}
		if !sleep.For(ctx, sweepInterval) {
			return
		}
		needed := r.needsSweep.Swap(false)
		if needed && r.sweep(ctx, labelTerm+"="+r.term) != nil {
			r.needsSweep.Store(true)
		}
	}
}

// Close implements runtime.Runtime.
func (r *Runtime) Close(ctx context.Context) error {
	r.network.close()
	defer r.config.API.Close()
	if !r.needsSweep.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	return r.sweep(ctx, labelTerm+"="+r.term)
}

// sweep removes the pods that a selector matches, except those that are in use.
func (r *Runtime) sweep(ctx context.Context, selector string) error {
	found, err := r.list(ctx, selector)
	for _, name := range found {
		if _, inUse := r.inUse.Load(name); !inUse {
			err = errors.Join(err, r.delete(ctx, name))
		}
	}
	return err
}

// list leaves out the pods that are being deleted.
func (r *Runtime) list(ctx context.Context, selector string) (names []string, err error) {
	var listed kube.PodList
	err = r.config.API.Do(ctx, http.MethodGet, r.pods+"?labelSelector="+url.QueryEscape(selector), nil, &listed)
	for _, pod := range listed.Items {
		if pod.Metadata.DeletionTimestamp.IsZero() {
			names = append(names, pod.Metadata.Name)
		}
	}
	return names, err
}
