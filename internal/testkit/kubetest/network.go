//go:build linux

package kubetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sys/unix"
)

// openNetwork starts the pod's sandbox. Within it, each Service has a name and a loopback address.
func (p *pod) openNetwork(alive context.Context) error {
	n := p.node
	routes, hosts := map[string]func() string{}, []string{}
	if p.Metadata.Annotations[templateAnnotation] != "" {
		routes, hosts = p.routes()
	}
	created, err := n.docker.ContainerCreate(context.Background(),
		&container.Config{Image: n.sandboxImage, Entrypoint: []string{"sleep", "7200"}, Hostname: p.Spec.Hostname},
		&container.HostConfig{
			NetworkMode: container.NetworkMode(n.network), ExtraHosts: hosts, DNS: []string{"127.0.0.1"},
			AutoRemove: true,
		}, nil, nil, "")
	if err != nil {
		return err
	}
	p.sandbox = created.ID
	if err := n.docker.ContainerStart(context.Background(), p.sandbox, container.StartOptions{}); err != nil {
		return err
	}
	found, err := n.docker.ContainerInspect(alive, p.sandbox)
	if err != nil {
		return err
	}
	p.pid = found.State.Pid
	p.address.Store(&found.NetworkSettings.Networks[n.network].IPAddress)
	for address, target := range routes {
		listener, err := p.listen(address)
		if err != nil {
			return err
		}
		go forward(alive, listener, target)
	}
	if len(routes) > 0 {
		if err := p.setRules(serviceRules); err != nil {
			return err
		}
	}
	return p.enforcePolicies(alive)
}

// routes maps addresses within the pod to where they lead.
func (p *pod) routes() (routes map[string]func() string, hosts []string) {
	n := p.node
	routes = map[string]func() string{}
	n.mu.Lock()
	for _, port := range n.shared {
		address := "127.0.0.1:" + strconv.Itoa(port)
		routes[address] = func() string { return address }
	}
	n.mu.Unlock()
	for i, service := range n.services.all() {
		if service.Spec.Selector == nil {
			continue
		}
		// The pod's own server has the port on all addresses, so the Service gets another, and a rule leads there.
		address, name := fmt.Sprintf("127.1.0.%d", i+1), service.Metadata.Name
		hosts = append(hosts, name+"."+service.Metadata.Namespace+":"+address)
		if service.Metadata.Namespace == p.Metadata.Namespace {
			hosts = append(hosts, name+":"+address)
		}
		routes[net.JoinHostPort(address, strconv.Itoa(servicePort))] = func() string { return n.endpoint(service) }
	}
	return routes, hosts
}

const (
	servicePort  = 1000
	serviceRules = `table ip services { chain egress_rules { type nat hook output priority -100;
		ip daddr 127.1.0.0/24 meta l4proto tcp dnat to ip daddr : 1000; }; }`
)

// endpoint picks one of a Service's ready pods, or returns "" if it has none.
func (n *Node) endpoint(service object[serviceSpec]) string {
	ready := slices.DeleteFunc(n.livePods(), func(p *pod) bool {
		return p.Metadata.Namespace != service.Metadata.Namespace || p.readySince.Load() == nil ||
			!selector{service.Spec.Selector}.matches(p.Metadata.Labels)
	})
	if len(ready) == 0 {
		return ""
	}
	address := *ready[rand.IntN(len(ready))].address.Load()
	return net.JoinHostPort(address, strconv.Itoa(service.Spec.Ports[0].TargetPort))
}

// Expose returns a URL on loopback that leads to a Service, as a load balancer's would.
func (n *Node) Expose(namespace, name string) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go forward(n.ctx, listener, func() string {
		if service, exists := n.services.get(namespace + "/" + name); exists {
			return n.endpoint(service)
		}
		return ""
	})
	return "http://" + listener.Addr().String()
}

// listen opens a socket within the pod's network.
func (p *pod) listen(address string) (net.Listener, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, ownErr := os.Open("/proc/thread-self/ns/net")
	pods, podsErr := os.Open(p.networkPath())
	defer func() { _, _ = own.Close(), pods.Close() }()
	if err := errors.Join(ownErr, podsErr); err != nil {
		return nil, err
	}
	if err := unix.Setns(int(pods.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", address)
	must(0, unix.Setns(int(own.Fd()), unix.CLONE_NEWNET))
	return listener, err
}

func (p *pod) networkPath() string { return fmt.Sprintf("/proc/%d/ns/net", p.pid) }

// forward passes each connection on to one target. Like a real Service, it tries no other.
func forward(ctx context.Context, listener net.Listener, target func() string) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		caller, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = caller.Close() }()
			address := target()
			if address == "" {
				return
			}
			callee, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			defer context.AfterFunc(ctx, func() { _ = callee.Close() })()
			go func() {
				_, _ = io.Copy(callee, caller)
				_ = callee.Close()
			}()
			_, _ = io.Copy(caller, callee)
		}()
	}
}
