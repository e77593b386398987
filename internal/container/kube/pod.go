package kube

import "time"

// These types have those fields of the API's version v1 that this program uses, under the API's own names.

// Pod is a group of containers with one address.
type Pod struct {
	Metadata Metadata  `json:"metadata,omitzero"`
	Spec     PodSpec   `json:"spec,omitzero"`
	Status   PodStatus `json:"status,omitzero"`
}

// PodList is what a list of pods answers.
type PodList struct {
	Metadata Metadata `json:"metadata,omitzero"`
	Items    []Pod    `json:"items,omitzero"`
}

// Metadata names an object.
type Metadata struct {
	Name              string            `json:"name,omitzero"`
	Namespace         string            `json:"namespace,omitzero"`
	UID               string            `json:"uid,omitzero"`
	ResourceVersion   string            `json:"resourceVersion,omitzero"`
	Labels            map[string]string `json:"labels,omitzero"`
	Annotations       map[string]string `json:"annotations,omitzero"`
	DeletionTimestamp time.Time         `json:"deletionTimestamp,omitzero"`
}

// PodSpec says what a pod runs.
type PodSpec struct {
	InitContainers                []Container       `json:"initContainers,omitzero"`
	Containers                    []Container       `json:"containers,omitzero"`
	Volumes                       []Volume          `json:"volumes,omitzero"`
	SecurityContext               PodSecurity       `json:"securityContext,omitzero"`
	ServiceAccountName            string            `json:"serviceAccountName,omitzero"`
	AutomountServiceAccountToken  *bool             `json:"automountServiceAccountToken,omitzero"`
	EnableServiceLinks            *bool             `json:"enableServiceLinks,omitzero"`
	RestartPolicy                 string            `json:"restartPolicy,omitzero"`
	TerminationGracePeriodSeconds int               `json:"terminationGracePeriodSeconds,omitzero"`
	Hostname                      string            `json:"hostname,omitzero"`
	DNSPolicy                     string            `json:"dnsPolicy,omitzero"`
	DNSConfig                     DNSConfig         `json:"dnsConfig,omitzero"`
	NodeSelector                  map[string]string `json:"nodeSelector,omitzero"`
	RuntimeClassName              string            `json:"runtimeClassName,omitzero"`
}

// DNSConfig says where a pod looks names up.
type DNSConfig struct {
	Nameservers []string `json:"nameservers,omitzero"`
}

// PodSecurity applies to all containers of a pod.
type PodSecurity struct {
	RunAsNonRoot   bool    `json:"runAsNonRoot,omitzero"`
	RunAsUser      int64   `json:"runAsUser,omitzero"`
	RunAsGroup     int64   `json:"runAsGroup,omitzero"`
	SeccompProfile Profile `json:"seccompProfile,omitzero"`
}

// Profile names a filter of system calls.
type Profile struct {
	Type string `json:"type,omitzero"`
}

// Container is one program of a pod.
type Container struct {
	Name                     string     `json:"name,omitzero"`
	Image                    string     `json:"image,omitzero"`
	Command                  []string   `json:"command,omitzero"`
	Args                     []string   `json:"args,omitzero"`
	Env                      []Variable `json:"env,omitzero"`
	VolumeMounts             []Mount    `json:"volumeMounts,omitzero"`
	Resources                Resources  `json:"resources,omitzero"`
	TerminationMessagePolicy string     `json:"terminationMessagePolicy,omitzero"`
	SecurityContext          Security   `json:"securityContext,omitzero"`
}

// Variable is part of an environment.
type Variable struct {
	Name  string `json:"name,omitzero"`
	Value string `json:"value,omitzero"`
}

// Mount shows a volume in a container.
type Mount struct {
	Name      string `json:"name,omitzero"`
	MountPath string `json:"mountPath,omitzero"`
	ReadOnly  bool   `json:"readOnly,omitzero"`
}

// Resources maps names such as cpu to quantities such as 100m.
type Resources struct {
	Requests map[string]string `json:"requests,omitzero"`
	Limits   map[string]string `json:"limits,omitzero"`
}

// Security applies to one container.
type Security struct {
	AllowPrivilegeEscalation *bool        `json:"allowPrivilegeEscalation,omitzero"`
	ReadOnlyRootFilesystem   bool         `json:"readOnlyRootFilesystem,omitzero"`
	Capabilities             Capabilities `json:"capabilities,omitzero"`
}

// Capabilities are the parts of root's power.
type Capabilities struct {
	Drop []string `json:"drop,omitzero"`
}

// Volume is a folder that a pod's containers can mount.
type Volume struct {
	Name     string    `json:"name,omitzero"`
	EmptyDir *EmptyDir `json:"emptyDir,omitzero"`
}

// EmptyDir is a volume that ends with its pod.
type EmptyDir struct {
	Medium    string `json:"medium,omitzero"`
	SizeLimit string `json:"sizeLimit,omitzero"`
}

// PodStatus is what the scheduler and the node say of a pod.
type PodStatus struct {
	Phase                 string            `json:"phase,omitzero"`
	Reason                string            `json:"reason,omitzero"`
	Message               string            `json:"message,omitzero"`
	PodIP                 string            `json:"podIP,omitzero"`
	Conditions            []Condition       `json:"conditions,omitzero"`
	InitContainerStatuses []ContainerStatus `json:"initContainerStatuses,omitzero"`
	ContainerStatuses     []ContainerStatus `json:"containerStatuses,omitzero"`
}

// Condition is a statement such as PodScheduled, whose Status is True or False.
type Condition struct {
	Type    string `json:"type,omitzero"`
	Status  string `json:"status,omitzero"`
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

// ContainerStatus says how far a container has come.
type ContainerStatus struct {
	Name  string         `json:"name,omitzero"`
	State ContainerState `json:"state,omitzero"`
}

// ContainerState has at most one field set.
type ContainerState struct {
	Waiting    *StateDetail `json:"waiting,omitzero"`
	Running    *StateDetail `json:"running,omitzero"`
	Terminated *StateDetail `json:"terminated,omitzero"`
}

// StateDetail has an ExitCode only for a container that has ended.
type StateDetail struct {
	Reason   string `json:"reason,omitzero"`
	Message  string `json:"message,omitzero"`
	ExitCode int    `json:"exitCode,omitzero"`
}
