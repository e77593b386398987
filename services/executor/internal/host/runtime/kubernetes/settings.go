package kubernetes

import (
	"errors"
	"fmt"
	"math"
	"net/netip"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/platform/netguard"
)

// Settings are the runtime's flags. The fields' names begin with Pod, by which dev leaves them out.
type Settings struct {
	PodNamespace       string   `name:"contract-namespace" env:"INDENTURE_CONTRACT_NAMESPACE" placeholder:"NAME" help:"Run contracts as pods in this Kubernetes namespace, and not on Docker."`
	PodIP              string   `name:"pod-ip" env:"INDENTURE_POD_IP" placeholder:"ADDRESS" help:"The address of this service's own pod, which contracts' pods dial."`
	PodPort            int      `name:"contract-port" default:"8430" env:"INDENTURE_CONTRACT_PORT" help:"The first of three ports on that address. Contracts' pods must reach the first two, and not the third."`
	PodLauncherImage   string   `name:"launcher-image" env:"INDENTURE_LAUNCHER_IMAGE" placeholder:"IMAGE" help:"The image of this program, which checks each contract's pod before the contract starts."`
	PodRuntimeClass    string   `name:"contract-runtime-class" env:"INDENTURE_CONTRACT_RUNTIME_CLASS" placeholder:"NAME" help:"The RuntimeClass of contracts' pods, such as one for gVisor or for nodes of their own."`
	PodImageRepository string   `name:"image-repository" env:"INDENTURE_IMAGE_REPOSITORY" placeholder:"REPO" help:"Where pods get the bundled contracts' images, and others that are registered as indenture.local/NAME."`
	PodImageHostAllow  []string `name:"image-host-allow" env:"INDENTURE_IMAGE_HOST_ALLOW" placeholder:"RANGE" help:"Loopback or link-local addresses at which pods' images may be looked up."`
}

// Wanted reports whether contracts are to run as pods.
func (s Settings) Wanted() bool { return s.PodNamespace != "" }

// Check says which setting is missing or wrong.
func (s Settings) Check() error {
	if !s.Wanted() {
		if s.PodIP != "" || s.PodLauncherImage != "" || s.PodRuntimeClass != "" || s.PodImageRepository != "" {
			return errors.New("the settings of contracts' pods need --contract-namespace")
		}
		return nil
	}
	if address, err := netip.ParseAddr(s.PodIP); err != nil || address.IsUnspecified() {
		return fmt.Errorf("--contract-namespace needs the address of this service's pod as --pod-ip, not %q", s.PodIP)
	}
	if s.PodLauncherImage == "" {
		return errors.New("--contract-namespace needs the image of this program as --launcher-image")
	}
	if s.PodPort < 0 || s.PodPort > math.MaxUint16-2 {
		return fmt.Errorf("--contract-port is the first of three ports, and cannot be %d", s.PodPort)
	}
	if s.PodImageRepository != "" {
		if err := image.CheckRepository(s.PodImageRepository); err != nil {
			return fmt.Errorf("--image-repository: %w", err)
		}
	}
	if _, err := kube.InCluster(); err != nil {
		return fmt.Errorf("--contract-namespace: %w", err)
	}
	_, err := s.guard()
	return err
}

// guard keeps the author of a contract from aiming a look-up at this pod itself, or at a cloud's metadata.
func (s Settings) guard() (*netguard.Guard, error) {
	guard, err := netguard.New("--image-host-allow", s.PodImageHostAllow)
	if err != nil {
		return nil, err
	}
	guard.AllowPrivate = true // where a company's own image registry is
	return guard, nil
}
