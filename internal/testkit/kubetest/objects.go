//go:build linux

package kubetest

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// object is anything that the API stores, with the part of its spec that the node reads.
type object[Spec any] struct {
	Metadata kube.Metadata
	Spec     Spec
}

func (o object[Spec]) key() string { return o.Metadata.Namespace + "/" + o.Metadata.Name }

type podSpec struct {
	InitContainers, Containers                  []containerSpec
	Volumes                                     []volumeSpec
	ServiceAccountName, RestartPolicy, Hostname string
	TerminationGracePeriodSeconds               int
	ImagePullSecrets                            []struct{ Name string }
	SecurityContext                             struct{ RunAsUser, RunAsGroup, FSGroup int }
}

type containerSpec struct {
	kube.Container
	Env []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	} `json:"env"`
	ReadinessProbe *struct {
		HTTPGet struct {
			Path string
			Port int
		}
		PeriodSeconds, TimeoutSeconds, FailureThreshold int
	}
}

type volumeSpec struct {
	Name                  string
	EmptyDir, Projected   *struct{}
	PersistentVolumeClaim *struct{ ClaimName string }
	Secret                *struct {
		SecretName  string
		DefaultMode uint32
		Items       []struct{ Key, Path string }
	}
}

type serviceSpec struct {
	Selector map[string]string
	Ports    []struct{ Port, TargetPort int }
}

type selector struct{ MatchLabels map[string]string }

func (s selector) matches(labels map[string]string) bool {
	for name, value := range s.MatchLabels {
		if labels[name] != value {
			return false
		}
	}
	return true
}

// mirror keeps a copy of all objects of one kind.
type mirror[Spec any] struct {
	mu      sync.Mutex
	objects map[string]object[Spec]
}

func (m *mirror[Spec]) all() []object[Spec] {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.objects))
}

func (m *mirror[Spec]) get(key string) (object[Spec], bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, exists := m.objects[key]
	return found, exists
}

// follow keeps the copy up to date until ctx ends. A watch begins with all that exists.
func (m *mirror[Spec]) follow(ctx context.Context, api *kube.Client, path string) {
	m.mu.Lock()
	m.objects = map[string]object[Spec]{}
	m.mu.Unlock()
	for sleep.For(ctx, tick) {
		stream, err := api.Open(ctx, http.MethodGet, path+"?watch=true", nil)
		if err != nil {
			continue
		}
		for events := json.NewDecoder(stream); ; {
			var event struct {
				Type   string
				Object object[Spec]
			}
			if events.Decode(&event) != nil || event.Type == "ERROR" {
				break
			}
			m.mu.Lock()
			m.objects[event.Object.key()] = event.Object
			if event.Type == "DELETED" {
				delete(m.objects, event.Object.key())
			}
			m.mu.Unlock()
		}
		_ = stream.Close()
	}
}
