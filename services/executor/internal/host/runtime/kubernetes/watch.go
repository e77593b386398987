package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

const (
	// scheduleTimeout leaves a cluster the time to add a node.
	scheduleTimeout = 3 * time.Minute
	pullTimeout     = 10 * time.Minute
	// outageTimeout is how long a start waits for an API server that does not answer.
	outageTimeout = 30 * time.Second
	apiRetry      = time.Second
	// outputGrace is how long the last output of a container may take to arrive.
	outputGrace = 2 * time.Second
)

// sighting is a pod's progress, or why it cannot be seen for now.
type sighting struct {
	progress
	err error
}

// watch reports on one pod until ctx ends. It rides out outages of the API, during which the pod goes on serving.
func (r *Runtime) watch(ctx context.Context, name string) <-chan sighting {
	watched := make(chan sighting)
	send := func(seen sighting) {
		select {
		case watched <- seen:
		case <-ctx.Done():
		}
	}
	go func() {
		for {
			err := r.watchOnce(ctx, name, func(pod *kube.Pod) { send(sighting{progress: progressOf(pod)}) })
			if err != nil {
				send(sighting{err: err})
			}
			if !sleep.For(ctx, apiRetry) {
				return
			}
		}
	}()
	return watched
}

// watchOnce lists first, since a watch says nothing of a pod that went while nobody watched.
func (r *Runtime) watchOnce(ctx context.Context, name string, see func(*kube.Pod)) error {
	path := r.pods + "?fieldSelector=" + url.QueryEscape("metadata.name="+name)
	var listed kube.PodList
	if err := r.config.API.Do(ctx, http.MethodGet, path, nil, &listed); err != nil {
		return err
	}
	if len(listed.Items) == 0 {
		see(nil)
		return nil
	}
	see(&listed.Items[0])
	path += "&watch=true&resourceVersion=" + url.QueryEscape(listed.Metadata.ResourceVersion)
	stream, err := r.config.API.Open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object *kube.Pod
		}
		// The server ends every watch after a while, sometimes with an error in a pod's place.
		if events.Decode(&event) != nil || event.Type == "ERROR" {
			return nil
		}
		if event.Type == "DELETED" {
			event.Object = nil
		}
		see(event.Object)
	}
}

// awaitStart returns once the contract's container has run.
func awaitStart(ctx context.Context, watched <-chan sighting, refused <-chan error) (progress, error) {
	unscheduled, late := time.After(scheduleTimeout), time.After(pullTimeout)
	var last progress
	var outageBegan time.Time
	for {
		select {
		case seen := <-watched:
			switch {
			case seen.err == nil:
				last, outageBegan = seen.progress, time.Time{}
			case !errors.Is(seen.err, kube.ErrUnreachable):
				return last, seen.err
			case outageBegan.IsZero():
				outageBegan = time.Now()
			case time.Since(outageBegan) > outageTimeout:
				return last, seen.err
			}
			// A pod that was refused fails next, and the refusal says more.
			if last.container != "" || last.failed != nil && len(refused) == 0 {
				return last, last.failed
			}
		case err := <-refused:
			return last, err
		case <-unscheduled:
			if last.unscheduled != "" {
				return last, fmt.Errorf("no node has taken the pod in %s: %s", scheduleTimeout, last.unscheduled)
			}
		case <-late:
			return last, &runtime.StartError{
				Code: runtime.CodeStartupTimeout, Err: fmt.Errorf("the node did not start the pod in %s", pullTimeout),
			}
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

// follow copies a started contract's output, and waits for its exit.
func (r *Runtime) follow(
	ctx context.Context, name string, last progress, watched <-chan sighting, running *runtime.Container,
	output runtime.Output,
) {
	copying, stopCopying := context.WithCancel(ctx)
	defer stopCopying()
	ended, copied := make(chan struct{}), make(chan struct{})
	go func(container string) {
		defer close(copied)
		r.copyLog(copying, name, container, output.Stdout(), ended)
	}(last.container)
	for last.exit == nil {
		select {
		case seen := <-watched:
			last = seen.progress
		case <-ctx.Done():
			return
		}
	}
	close(ended)
	output.Unthrottle()
	defer time.AfterFunc(outputGrace, stopCopying).Stop()
	<-copied
	output.Flush()
	if last.cause != "" {
		fmt.Fprintln(output.Stderr(), "indenture:", last.cause)
	}
	running.Exit = *last.exit
	close(running.Exited)
}
