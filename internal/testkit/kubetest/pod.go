//go:build linux

package kubetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// pod is one that the node runs. It has one main container.
type pod struct {
	object[podSpec]
	node *Node
	// sandbox is the container that holds the pod's network, and pid its process.
	sandbox string
	pid     int
	address atomic.Pointer[string]
	volumes map[string]string

	// readySince is nil while its Services send it nothing.
	readySince      atomic.Pointer[time.Time]
	succeeded, gone atomic.Bool

	mu sync.Mutex
	// containers holds the newest id for each name.
	containers map[string]string
}

func (p *pod) path() string {
	return "/api/v1/namespaces/" + p.Metadata.Namespace + "/pods/" + p.Metadata.Name
}

func (p *pod) containerIDs() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.containers)
}

func (p *pod) isDeleted() bool {
	current, exists := p.node.pods.get(p.key())
	return !exists || current.Metadata.UID != p.Metadata.UID || !current.Metadata.DeletionTimestamp.IsZero()
}

// run returns once the pod has been deleted and removed, or the test has ended.
func (p *pod) run() {
	n := p.node
	// wanted ends when the pod is deleted, and alive once its containers have ended too.
	alive, end := context.WithCancel(n.ctx)
	wanted, unwant := context.WithCancel(alive)
	defer unwant()
	var work sync.WaitGroup
	work.Go(func() {
		if err := p.start(alive, wanted); err != nil && wanted.Err() == nil {
			n.cluster.t.Errorf("the node cannot run %s: %v", p.key(), err)
			p.report(wanted, kube.PodStatus{Phase: "Failed"})
		}
	})
	for !p.isDeleted() && sleep.For(n.ctx, tick) {
	}
	unwant()
	work.Wait()
	// As on a real cluster, a Service goes on sending to a pod for a moment after its SIGTERM.
	time.AfterFunc(time.Second, func() { p.readySince.Store(nil) })
	if id := p.containerIDs()[p.Spec.Containers[0].Name]; id != "" {
		_ = n.docker.ContainerStop(n.ctx, id, container.StopOptions{Timeout: &p.Spec.TerminationGracePeriodSeconds})
	}
	end()
	for name, id := range p.containerIDs() {
		p.remove(name, id)
	}
	_ = n.docker.ContainerRemove(context.Background(), p.sandbox, container.RemoveOptions{Force: true})
	p.gone.Store(true)
	_ = n.cluster.API.Do(n.ctx, http.MethodDelete, p.path(),
		map[string]any{"gracePeriodSeconds": 0, "preconditions": map[string]string{"uid": p.Metadata.UID}}, nil)
}

// remove keeps the end of a container's log, to show if the test fails.
func (p *pod) remove(name, id string) {
	n := p.node
	var log strings.Builder
	n.copyLog(context.Background(), &log, id, container.LogsOptions{Tail: "15"})
	if log.Len() > 0 {
		n.logs.Store(fmt.Sprint(time.Now().Format(time.TimeOnly), " ", p.key(), " ", name), log.String())
	}
	_ = n.docker.ContainerRemove(context.Background(), id, container.RemoveOptions{Force: true, RemoveVolumes: true})
}

func (p *pod) start(alive, wanted context.Context) error {
	err := p.node.cluster.API.Do(wanted, http.MethodPost, p.path()+"/binding", json.RawMessage(fmt.Sprintf(
		`{"metadata":{"name":%q},"target":{"name":%q}}`, p.Metadata.Name, nodeName)), nil)
	if err != nil {
		return nil // it has been deleted already
	}
	if err := errors.Join(p.makeVolumes(), p.openNetwork(alive)); err != nil {
		return err
	}
	status := kube.PodStatus{Phase: "Pending", PodIP: *p.address.Load()}
	for i, spec := range append(p.Spec.InitContainers, p.Spec.Containers[0]) {
		statuses, main := &status.InitContainerStatuses, i == len(p.Spec.InitContainers)
		if main {
			statuses = &status.ContainerStatuses
		}
		*statuses = append(*statuses, kube.ContainerStatus{Name: spec.Name})
		report := func(state kube.ContainerState) {
			(*statuses)[len(*statuses)-1].State = state
			switch ended := state.Terminated; {
			case ended != nil && ended.ExitCode != 0:
				status.Phase = "Failed"
			case ended != nil && main:
				status.Phase = "Succeeded"
			case state.Running != nil && main:
				status.Phase = "Running"
			}
			p.report(wanted, status)
		}
		if err := p.pull(wanted, spec.Image); err != nil {
			report(kube.ContainerState{Waiting: &kube.StateDetail{Reason: "ErrImagePull", Message: err.Error()}})
			return nil
		}
		ended, err := p.keepRunning(wanted, spec, main, report)
		if err != nil {
			return err
		}
		report(kube.ContainerState{Terminated: ended})
		if ended.ExitCode != 0 {
			return nil
		}
	}
	p.succeeded.Store(true)
	return nil
}

// report waits for an API server that is away.
func (p *pod) report(ctx context.Context, status kube.PodStatus) {
	for {
		err := p.node.cluster.API.Do(ctx, http.MethodPatch, p.path()+"/status", map[string]any{"status": status}, nil)
		if !errors.Is(err, kube.ErrUnreachable) || !sleep.For(ctx, tick) {
			return
		}
	}
}

// keepRunning starts a container as often as the pod's restart policy says.
func (p *pod) keepRunning(
	ctx context.Context, spec containerSpec, main bool, report func(kube.ContainerState),
) (*kube.StateDetail, error) {
	for {
		id, err := p.startContainer(spec)
		if err != nil {
			return nil, err
		}
		if main {
			report(kube.ContainerState{Running: &kube.StateDetail{}})
		}
		probing, stopProbing := context.WithCancel(ctx)
		if spec.ReadinessProbe != nil {
			go p.probe(probing, spec)
		}
		ended, err := p.awaitExit(ctx, id)
		stopProbing()
		policy := p.Spec.RestartPolicy
		if err != nil || policy == "Never" || ended.ExitCode == 0 && (policy != "Always" || !main) {
			return ended, err
		}
		p.readySince.Store(nil)
		if !sleep.For(ctx, 5*time.Second) {
			return nil, ctx.Err()
		}
		p.remove(spec.Name, id)
	}
}

func (p *pod) awaitExit(ctx context.Context, id string) (*kube.StateDetail, error) {
	exited, failed := p.node.docker.ContainerWait(ctx, id, container.WaitConditionNotRunning)
	select {
	case <-exited:
	case err := <-failed:
		return nil, err
	}
	found, err := p.node.docker.ContainerInspect(ctx, id)
	if err != nil {
		return nil, err
	}
	ended := &kube.StateDetail{ExitCode: found.State.ExitCode}
	if found.State.OOMKilled {
		ended.Reason = "OOMKilled"
	}
	return ended, nil
}

func (p *pod) probe(ctx context.Context, spec containerSpec) {
	probe := spec.ReadinessProbe
	target := "http://" + net.JoinHostPort(*p.address.Load(), strconv.Itoa(probe.HTTPGet.Port)) + probe.HTTPGet.Path
	prober := http.Client{
		Timeout: time.Duration(probe.TimeoutSeconds) * time.Second, Transport: &http.Transport{DisableKeepAlives: true},
	}
	for failures := 0; sleep.For(ctx, time.Duration(probe.PeriodSeconds)*time.Second); {
		response, err := prober.Get(target)
		if failures++; err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			failures = 0
			p.readySince.CompareAndSwap(nil, new(time.Now()))
		} else if failures >= probe.FailureThreshold {
			p.readySince.Store(nil)
		}
	}
}
