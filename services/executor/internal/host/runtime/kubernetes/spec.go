package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/container/launch"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// A pod's containers, in the order in which they run. Only a contract with a scratch folder has the second.
const (
	checkContainer    = "check"
	scratchContainer  = "scratch"
	contractContainer = "contract"
)

const (
	// serviceAccount has no rights. It names the secrets with which a node pulls.
	serviceAccount = "contract"
	// The kernel counts processes by user, so each pod has a user of its own. These lie above the ranges that
	// systems give to people and to user namespaces.
	firstUser, userCount = 2_000_000_000, 100_000_000
	nogroup              = 65534

	temporaryBytes   = 64 << 20
	launcherBytes    = 256 << 20
	checkMemoryBytes = 128 << 20
	maxImageVolumes  = 32
	maxCommandBytes  = 32 << 10
	// scratchMount is where a scratch folder is filled. It stays there if the working folder is the root.
	scratchMount = launch.Folder + "-scratch"
	// What a pod asks the scheduler for. A pod of low priority asks for a sixteenth, and so yields to the others.
	requestedMilliCPUs  = 50
	requestedMemoryPart = 8
)

// podImage is what a pod needs to know of its image.
type podImage struct {
	reference, workingFolder string
	command, volumes         []string
}

func describe(pinned image.Pinned) (podImage, error) {
	config := pinned.Config.Config
	found := podImage{
		reference: pinned.Reference, workingFolder: path.Join("/", config.WorkingDir),
		command: slices.Concat(config.Entrypoint, config.Cmd),
	}
	for volume := range config.Volumes {
		found.volumes = append(found.volumes, path.Join("/", volume))
	}
	// No volume of the pod can cover these, so containerd would make each a writable folder on the node's disk.
	if slices.ContainsFunc(found.volumes, func(folder string) bool {
		return folder == "/" || strings.HasPrefix(folder, launch.Folder)
	}) {
		return podImage{}, fmt.Errorf("an image may have no volume at /, or at a path that begins with %s",
			launch.Folder)
	}
	size := len(strings.Join(slices.Concat(found.command, found.volumes), " ")) + len(found.workingFolder)
	if len(found.volumes) > maxImageVolumes || size > maxCommandBytes {
		return podImage{}, fmt.Errorf("an image may have %d volumes, and %d bytes in their paths and its command",
			maxImageVolumes, maxCommandBytes)
	}
	return found, nil
}

var punctuation = regexp.MustCompile(`[^a-z0-9]+`)

// podName begins with as much of the contract's name as Kubernetes allows.
func podName(contract string) string {
	stem := strings.Trim(fmt.Sprintf("%.40s", punctuation.ReplaceAllString(contract, "-")), "-")
	return cmp.Or(stem, "contract") + "-" + runtime.ShortID()
}

// podSpec meets the Pod Security level restricted, whether the namespace demands that or not.
func (s Settings) podSpec(spec runtime.Spec, from podImage, check launch.Check, env []string) kube.PodSpec {
	pod := kube.PodSpec{
		ServiceAccountName: serviceAccount, AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		RestartPolicy: "Never", RuntimeClassName: s.PodRuntimeClass,
		// With 0, the API would forget the pod before its node has ended it.
		TerminationGracePeriodSeconds: 1,
		// As on Docker, no other name resolves, and Java looks its own up.
		Hostname: "localhost", DNSPolicy: "None", DNSConfig: kube.DNSConfig{Nameservers: []string{"127.0.0.1"}},
		NodeSelector: map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/arch": goruntime.GOARCH},
		SecurityContext: kube.PodSecurity{
			RunAsNonRoot: true, RunAsUser: firstUser + rand.Int64N(userCount), RunAsGroup: nogroup,
			SeccompProfile: kube.Profile{Type: "RuntimeDefault"},
		},
	}
	addVolume := func(medium string, bytes int64) string {
		name := "volume-" + strconv.Itoa(len(pod.Volumes))
		pod.Volumes = append(pod.Volumes,
			kube.Volume{Name: name, EmptyDir: &kube.EmptyDir{Medium: medium, SizeLimit: strconv.FormatInt(bytes, 10)}})
		return name
	}

	launcher := kube.Mount{Name: addVolume("", launcherBytes), MountPath: launch.Folder}
	checker := newContainer(checkContainer, s.PodLauncherImage, spec)
	checker.Args, checker.VolumeMounts = literal(check.Args()), []kube.Mount{launcher}
	checker.Resources.Limits["memory"] = strconv.FormatInt(max(spec.Limits.MemoryBytes, checkMemoryBytes), 10)
	checker.TerminationMessagePolicy = "FallbackToLogsOnError" // unlike a contract's, its words may be shown
	pod.InitContainers = []kube.Container{checker}
	launcher.ReadOnly = true

	plan := launch.Plan{
		Command: from.command, Processes: uint64(spec.Limits.Processes), FileBytes: uint64(spec.Limits.MemoryBytes),
		Chaincode: spec.Chaincode,
	}
	writable := map[string]string{}
	if spec.Scratch {
		// The folder counts toward the pod's memory, and the program needs some too.
		scratch := addVolume("Memory", spec.Limits.MemoryBytes/2)
		if from.workingFolder == "/" {
			writable[scratchMount], plan.Scratch, plan.Original = scratch, scratchMount, "/"
		} else {
			// The copy hides the original from the contract, so an earlier container of the same image makes it.
			writable[from.workingFolder] = scratch
			copier := newContainer(scratchContainer, from.reference, spec)
			copying := launch.Plan{Scratch: scratchMount, Original: from.workingFolder, PrepareOnly: true}
			copier.Command = literal(copying.Args())
			copier.VolumeMounts = []kube.Mount{launcher, {Name: scratch, MountPath: scratchMount}}
			pod.InitContainers = append(pod.InitContainers, copier)
		}
	}
	// An image's volume would otherwise be a writable folder on the node's disk.
	for _, folder := range append([]string{"/tmp"}, from.volumes...) {
		if writable[folder] == "" {
			writable[folder] = addVolume("Memory", temporaryBytes)
		}
	}

	contract := newContainer(contractContainer, from.reference, spec)
	contract.Command, contract.VolumeMounts = literal(plan.Args()), []kube.Mount{launcher}
	for _, folder := range slices.Sorted(maps.Keys(writable)) {
		contract.VolumeMounts = append(contract.VolumeMounts, kube.Mount{Name: writable[folder], MountPath: folder})
	}
	for _, entry := range literal(env) {
		name, value, _ := strings.Cut(entry, "=")
		contract.Env = append(contract.Env, kube.Variable{Name: name, Value: value})
	}
	pod.Containers = []kube.Container{contract}
	return pod
}

func newContainer(name, reference string, spec runtime.Spec) kube.Container {
	limit := max(int64(spec.Limits.CPUs*1000), 1)
	requested := min(requestedMilliCPUs, limit)
	if spec.LowPriority {
		requested = max(requested/16, 1)
	}
	quantities := func(milliCPUs, memoryBytes int64) map[string]string {
		return map[string]string{"cpu": fmt.Sprintf("%dm", milliCPUs), "memory": strconv.FormatInt(memoryBytes, 10)}
	}
	return kube.Container{
		Name: name, Image: reference,
		Resources: kube.Resources{
			Requests: quantities(requested, spec.Limits.MemoryBytes/requestedMemoryPart),
			Limits:   quantities(limit, spec.Limits.MemoryBytes),
		},
		SecurityContext: kube.Security{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: true,
			Capabilities: kube.Capabilities{Drop: []string{"ALL"}},
		},
	}
}

// literal keeps a node from reading $(NAME) as a variable, or $$ as one sign.
func literal(texts []string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = strings.ReplaceAll(text, "$", "$$")
	}
	return escaped
}
