//go:build linux

package kubetest

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/sleep"
)

// policySpec is the part of a NetworkPolicy that the node knows: rules for egress, with TCP ports and peers.
type policySpec struct {
	PodSelector selector
	PolicyTypes []string
	Egress      []struct {
		Ports []struct{ Port int }
		To    []struct {
			IPBlock                        *struct{ CIDR string }
			NamespaceSelector, PodSelector selector
		}
	}
}

// enforcePolicies sets the pod's rules before any of its containers starts, and keeps them up to date.
func (p *pod) enforcePolicies(alive context.Context) error {
	var current string
	update := func() error {
		rules := p.policyRules()
		if rules == current {
			return nil
		}
		current = rules
		return p.setRules("table inet pod {}\ndelete table inet pod\n" + rules)
	}
	err := update()
	go func() {
		for sleep.For(alive, tick) {
			_ = update() // it fails once the sandbox is gone
		}
	}()
	return err
}

// setRules changes the firewall of the pod's own network, and no other.
func (p *pod) setRules(rules string) error {
	command := exec.Command("nsenter", "--net="+p.networkPath(), p.node.nft, "-f", "-")
	command.Stdin = strings.NewReader(rules + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("nft: %w: %s", err, output)
	}
	return nil
}

func (p *pod) policyRules() string {
	n := p.node
	if _, ignored := n.unenforced.Load(p.Metadata.Namespace); ignored {
		return ""
	}
	var types, allowed []string
	for _, policy := range n.policies.all() {
		if policy.Metadata.Namespace == p.Metadata.Namespace && policy.Spec.PodSelector.matches(p.Metadata.Labels) {
			types, allowed = append(types, policy.Spec.PolicyTypes...), append(allowed, n.allowedBy(policy.Spec)...)
		}
	}
	slices.Sort(allowed)
	var chains string
	if slices.Contains(types, "Egress") {
		chains += "chain egress_rules { type filter hook output priority 0; policy drop; oif lo accept;\n" +
			strings.Join(allowed, "\n") + "\n}\n"
	}
	if slices.Contains(types, "Ingress") {
		chains += "chain ingress_rules { type filter hook input priority 0; policy drop; iif lo accept;\n" +
			"ct state established accept\n}\n"
	}
	if chains == "" {
		return ""
	}
	return "table inet pod {\n" + chains + "}"
}

func (n *Node) allowedBy(policy policySpec) (rules []string) {
	for _, egress := range policy.Egress {
		var targets []string
		for _, peer := range egress.To {
			if peer.IPBlock != nil {
				targets = append(targets, peer.IPBlock.CIDR)
				continue
			}
			for _, other := range n.livePods() {
				namespace := map[string]string{"kubernetes.io/metadata.name": other.Metadata.Namespace}
				if address := other.address.Load(); address != nil && peer.NamespaceSelector.matches(namespace) &&
					peer.PodSelector.matches(other.Metadata.Labels) {
					targets = append(targets, *address)
				}
			}
		}
		for _, target := range targets {
			for _, port := range egress.Ports {
				rules = append(rules, fmt.Sprintf("ip daddr %s tcp dport %d accept", target, port.Port))
			}
		}
	}
	return rules
}
