//go:build linux

package kubetest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// templateAnnotation tells which version of its workload a pod is of.
const templateAnnotation = "test/template"

// workloadSpec is that of a Deployment, a StatefulSet or a Job.
type workloadSpec struct {
	Replicas, MinReadySeconds int
	Template                  json.RawMessage
	VolumeClaimTemplates      []struct{ Metadata struct{ Name string } }
}

type workload = object[workloadSpec]

func versionOf(w workload) string { return fmt.Sprintf("%.4x", sha256.Sum256(w.Spec.Template)) }

// controlWorkloads takes one step toward what each workload asks for. Pods have fixed names, so a step that is
// repeated does no harm.
func (n *Node) controlWorkloads() {
	for _, deployment := range n.deployments.all() {
		n.controlDeployment(deployment)
	}
	for _, set := range n.statefulSets.all() {
		n.controlStatefulSet(set)
	}
	for _, job := range n.jobs.all() {
		n.controlJob(job)
	}
}

// Settled reports whether each Deployment and StatefulSet has just its newest pods, and all are available.
func (n *Node) Settled() bool {
	for _, w := range slices.Concat(n.deployments.all(), n.statefulSets.all()) {
		pods := n.podsOf(w)
		if len(pods) != w.Spec.Replicas ||
			slices.ContainsFunc(pods, func(p *pod) bool { return !p.isAvailable(w) || p.isOutdated(w) }) {
			return false
		}
	}
	return true
}

// podsOf returns a workload's pods in the order of their names.
func (n *Node) podsOf(w workload) []*pod {
	pods := slices.DeleteFunc(n.livePods(), func(p *pod) bool { return !strings.HasPrefix(p.key(), w.key()+"-") })
	slices.SortFunc(pods, func(a, b *pod) int { return strings.Compare(a.key(), b.key()) })
	return pods
}

func (p *pod) isOutdated(w workload) bool {
	return p.Metadata.Annotations[templateAnnotation] != versionOf(w)
}

func (p *pod) isAvailable(w workload) bool {
	since := p.readySince.Load()
	return since != nil && !p.isDeleted() && time.Since(*since) > time.Duration(w.Spec.MinReadySeconds)*time.Second
}

// controlDeployment has one pod more than it needs at most, and none fewer.
func (n *Node) controlDeployment(w workload) {
	var old []*pod
	available := 0
	for _, p := range n.podsOf(w) {
		if p.isOutdated(w) && !p.isDeleted() {
			old = append(old, p)
		} else if p.isAvailable(w) {
			available++
		}
	}
	for i := range min(w.Spec.Replicas, w.Spec.Replicas+1-len(old)) {
		n.ensurePod(w, fmt.Sprintf("%s-%s-%d", w.Metadata.Name, versionOf(w), i))
	}
	if len(old) > 0 && len(old)+available > w.Spec.Replicas {
		n.deletePod(old[0])
	}
}

// controlStatefulSet replaces one pod at a time, from the last, while all are available.
func (n *Node) controlStatefulSet(w workload) {
	for i := range w.Spec.Replicas {
		n.ensurePod(w, fmt.Sprintf("%s-%d", w.Metadata.Name, i))
	}
	pods := n.podsOf(w)
	if len(pods) < w.Spec.Replicas || slices.ContainsFunc(pods, func(p *pod) bool { return !p.isAvailable(w) }) {
		return
	}
	for _, p := range slices.Backward(pods) {
		if p.isOutdated(w) {
			n.deletePod(p)
			return
		}
	}
}

func (n *Node) controlJob(w workload) {
	name := w.Metadata.Name + "-" + w.Metadata.UID[:8]
	n.ensurePod(w, name)
	for _, p := range n.podsOf(w) {
		if p.Metadata.Name == name && p.succeeded.Swap(false) {
			status := fmt.Sprintf(`{"status":{"startTime":%q,"completionTime":%[1]q,"succeeded":1,"conditions":[
				{"type":"SuccessCriteriaMet","status":"True"},{"type":"Complete","status":"True"}]}}`,
				time.Now().UTC().Format(time.RFC3339))
			n.send(http.MethodPatch, "/apis/batch/v1/namespaces/"+w.Metadata.Namespace+"/jobs/"+w.Metadata.Name+
				"/status", json.RawMessage(status))
		}
	}
}

func (n *Node) ensurePod(w workload, name string) {
	if _, exists := n.pods.get(w.Metadata.Namespace + "/" + name); exists {
		return
	}
	var pod struct {
		Metadata map[string]any `json:"metadata"`
		Spec     map[string]any `json:"spec"`
	}
	must(0, json.Unmarshal(w.Spec.Template, &pod))
	pod.Metadata["name"], pod.Metadata["annotations"] = name, map[string]string{templateAnnotation: versionOf(w)}
	for _, claim := range w.Spec.VolumeClaimTemplates {
		volumes, _ := pod.Spec["volumes"].([]any)
		pod.Spec["volumes"] = append(volumes, map[string]any{
			"name":                  claim.Metadata.Name,
			"persistentVolumeClaim": map[string]string{"claimName": claim.Metadata.Name + "-" + name},
		})
	}
	n.send(http.MethodPost, "/api/v1/namespaces/"+w.Metadata.Namespace+"/pods", pod)
}

func (n *Node) deletePod(p *pod) {
	n.send(http.MethodDelete, p.path(), map[string]any{"preconditions": map[string]string{"uid": p.Metadata.UID}})
}

// send fails the test if the API server refuses an object, as it would a pod that is not restricted.
func (n *Node) send(method, path string, body any) {
	err := n.cluster.API.Do(n.ctx, method, path, body, nil)
	status, refused := errors.AsType[*kube.Status](err)
	if refused && slices.Contains([]int{http.StatusForbidden, http.StatusUnprocessableEntity}, status.Code) {
		n.cluster.t.Errorf("%s %s: %v", method, path, err)
		sleep.For(n.ctx, time.Minute)
	}
}
