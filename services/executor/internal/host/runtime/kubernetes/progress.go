package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// exitKilled is the exit code of a process that SIGKILL has ended.
const exitKilled = 137

// progress is what a pod's status means for its contract. With no field set, the pod is on its way.
type progress struct {
	// unscheduled says why no node takes the pod yet.
	unscheduled string
	// failed says why the contract will never start.
	failed error
	// container is set once it has run. Its log is the contract's.
	container string
	// exit is set once the pod has ended, and cause where the cluster has ended it.
	exit  *runtime.Exit
	cause string
}

func removed(cause string) progress {
	return progress{failed: errors.New(cause), exit: &runtime.Exit{Code: exitKilled}, cause: cause}
}

// progressOf reads a pod, which is nil if it is gone.
func progressOf(pod *kube.Pod) progress {
	if pod == nil || !pod.Metadata.DeletionTimestamp.IsZero() {
		return removed("the contract's pod was deleted")
	}
	status := pod.Status
	if status.Phase == "Failed" && status.Reason != "" {
		return removed(fmt.Sprintf("the node ended the contract's pod: %s: %s", status.Reason, status.Message))
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if found, decides := progressOfContainer(container); decides {
			return found
		}
	}
	if status.Phase == "Failed" {
		return removed("the contract's pod failed")
	}
	for _, condition := range status.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			return progress{unscheduled: cmp.Or(condition.Message, "the scheduler gives no reason")}
		}
	}
	return progress{}
}

func progressOfContainer(container kube.ContainerStatus) (_ progress, decides bool) {
	state, isContract := container.State, container.Name == contractContainer
	switch {
	case state.Running != nil && isContract:
		return progress{container: container.Name}, true
	case state.Terminated != nil && (isContract || state.Terminated.ExitCode != 0):
		ended := state.Terminated
		exit := &runtime.Exit{Code: ended.ExitCode, OutOfMemory: ended.Reason == "OOMKilled"}
		switch {
		case ended.Reason == "StartError":
			return progress{failed: fmt.Errorf("the node could not start the container: %s", ended.Message)}, true
		case isContract || container.Name == scratchContainer:
			return progress{container: container.Name, exit: exit}, true
		}
		return progress{failed: fmt.Errorf("the pod's container %s ended with exit code %d: %.500s",
			container.Name, ended.ExitCode, strings.TrimSpace(ended.Message))}, true
	case state.Waiting != nil:
		reason := state.Waiting.Reason
		err := fmt.Errorf("the node could not start the container %s: %s: %s", container.Name, reason,
			state.Waiting.Message)
		if strings.Contains(reason, "Image") || reason == "RegistryUnavailable" {
			return progress{failed: &runtime.StartError{Code: runtime.CodeRegistryUnreachable, Err: err}}, true
		}
		if strings.HasSuffix(reason, "Error") {
			return progress{failed: err}, true
		}
	}
	return progress{}, false
}
