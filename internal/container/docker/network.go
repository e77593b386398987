package docker

import (
	"context"
	"fmt"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/network"
)

// Network describes a private bridge.
type Network struct {
	Name   string
	Labels map[string]string
	// Routed networks reach beyond the engine's machine.
	Routed bool
	// Member is a container to connect. Without one, containers cannot reach each other.
	Member string
}

// OpenNetwork creates a network unless it exists. It returns the address on it of the member, or
// else of the engine's machine.
func (c *Client) OpenNetwork(ctx context.Context, spec Network) (string, error) {
	found, err := c.api.NetworkInspect(ctx, spec.Name, network.InspectOptions{})
	if errdefs.IsNotFound(err) {
		_, err = c.api.NetworkCreate(ctx, spec.Name, network.CreateOptions{
			Driver: "bridge", Internal: !spec.Routed, Labels: spec.Labels,
			Options: map[string]string{"com.docker.network.bridge.enable_icc": strconv.FormatBool(spec.Member != "")},
		})
		if err == nil && spec.Member != "" {
			err = c.api.NetworkConnect(ctx, spec.Name, spec.Member, nil)
		}
		if err == nil {
			found, err = c.api.NetworkInspect(ctx, spec.Name, network.InspectOptions{})
		}
	}
	if err != nil {
		return "", classify(err)
	}
	if spec.Member != "" {
		member, err := c.api.ContainerInspect(ctx, spec.Member)
		if err != nil {
			return "", classify(err)
		}
		if endpoint := member.NetworkSettings.Networks[spec.Name]; endpoint != nil {
			return endpoint.IPAddress, nil
		}
	} else if len(found.IPAM.Config) > 0 && found.IPAM.Config[0].Gateway != "" {
		return found.IPAM.Config[0].Gateway, nil
	}
	return "", fmt.Errorf("the network %s has no address for the executor", spec.Name)
}

// Networks lists those that have all the labels.
func (c *Client) Networks(ctx context.Context, labels map[string]string) ([]Labelled, error) {
	listed, err := c.api.NetworkList(ctx, network.ListOptions{Filters: having(labels)})
	networks := make([]Labelled, len(listed))
	for i, summary := range listed {
		networks[i] = Labelled{summary.ID, summary.Labels}
	}
	return networks, classify(err)
}

// RemoveNetwork disconnects a network's containers and removes it.
func (c *Client) RemoveNetwork(ctx context.Context, id string) error {
	found, err := c.api.NetworkInspect(ctx, id, network.InspectOptions{})
	for member := range found.Containers {
		_ = c.api.NetworkDisconnect(ctx, id, member, true) // the removal reports one that stayed
	}
	if err == nil {
		err = c.api.NetworkRemove(ctx, id)
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return classify(err)
}
