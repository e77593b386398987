// Package standard assembles the host that the product runs. It is the only package that names the
// implementations of protocols and runtimes.
package standard

import (
	"cmp"
	"crypto/rsa"
	"fmt"

	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/fabric"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/waves"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/docker"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/kubernetes"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/process"
)

// Config holds the settings of the host and of its runtimes. A zero value stands for the default.
type Config struct {
	host.Config `embed:""`

	ContractTransport string `default:"auto" enum:"auto,socket,tcp,relay" env:"INDENTURE_CONTRACT_TRANSPORT" help:"How containers reach the executor: socket, tcp on a private network, relay through a second container, or auto, which is socket except on a Mac or beside Docker Desktop."`
	RelayImage        string `default:"python:3.13-slim" env:"INDENTURE_RELAY_IMAGE" help:"The image of that second container: any with python3."`
	Launcher          string `env:"INDENTURE_LAUNCHER" help:"A static Linux build of indenture for the engine's processor, which starts contracts that dial TCP or have a scratch folder (default: this program)." placeholder:"FILE"`
	SocketDir         string `env:"INDENTURE_SOCKET_DIR" help:"Where to make the sockets that are mounted in containers (default: the temporary folder)." placeholder:"DIR"`
	OwnContainer      string `env:"INDENTURE_OWN_CONTAINER" help:"The name or id of the container in which the executor runs, if it does. It then joins the private network, or needs --socket-dir to be on a volume." placeholder:"NAME"`

	Pods kubernetes.Settings `embed:""`

	// Processes maps image hashes to commands that run in the image's place, as child processes
	// with no sandbox. It is for dev's bundled contracts alone.
	Processes map[string][]string `kong:"-"`
}

// Complete fills in the defaults, and says which setting is out of range.
func (c *Config) Complete() error {
	c.ContractTransport = cmp.Or(c.ContractTransport, docker.TransportAuto)
	c.RelayImage = cmp.Or(c.RelayImage, "python:3.13-slim")
	if err := docker.CheckTransport(c.ContractTransport); err != nil {
		return err
	}
	if err := c.Pods.Check(); err != nil {
		return err
	}
	return c.Config.Complete()
}

// Owner says whose containers a host runs.
type Owner struct {
	// Ledger and Executor label the containers. Executor must stay the same across restarts.
	Ledger, Executor string
	// TokenKey signs connection tokens.
	TokenKey *rsa.PrivateKey
}

// NewHost touches neither Docker nor the disk. The caller must run the host's Supervise, which also cleans up.
func NewHost(config Config, env service.Env, owner Owner) (*host.Host, error) {
	if err := config.Complete(); err != nil {
		return nil, err
	}
	labels := runtime.Owner{Ledger: owner.Ledger, Executor: owner.Executor}
	sockets := runtime.NewSockets(config.SocketDir, labels)
	containers, err := newRuntime(config, env, labels, sockets)
	if err != nil {
		return nil, err
	}
	return host.New(config.Config, env, host.Parts{
		Protocols: map[ledger.Protocol]protocol.Protocol{
			ledger.ProtocolNative: native.Protocol{}, ledger.ProtocolWaves: waves.Protocol{},
			ledger.ProtocolFabric: fabric.New(),
		},
		Runtimes: []runtime.Runtime{process.Runtime{Commands: config.Processes, Sockets: sockets}, containers},
		Ledger:   owner.Ledger, TokenKey: owner.TokenKey,
	})
}

func newRuntime(
	config Config, env service.Env, labels runtime.Owner, sockets *runtime.Sockets,
) (runtime.Runtime, error) {
	if config.Pods.Wanted() {
		api, err := kube.InCluster()
		if err != nil {
			return nil, fmt.Errorf("--contract-namespace: %w", err)
		}
		return kubernetes.New(kubernetes.Config{Settings: config.Pods, Owner: labels, API: api, Log: env.Log})
	}
	return docker.New(docker.Config{
		Owner: labels, Sockets: sockets, Log: env.Log, Launcher: config.Launcher,
		Transport: config.ContractTransport, RelayImage: config.RelayImage, OwnContainer: config.OwnContainer,
	})
}
