package host

import (
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// Config holds the settings for contracts' containers. A zero value stands for the default.
type Config struct {
	ExecutionTimeout time.Duration `default:"5s" env:"INDENTURE_EXECUTION_TIMEOUT" help:"How long a contract may take over one call."`
	StartupTimeout   time.Duration `default:"20s" env:"INDENTURE_STARTUP_TIMEOUT" help:"How long a contract's container may take to start and connect."`
	IdleTimeout      time.Duration `default:"10m" env:"INDENTURE_IDLE_TIMEOUT" help:"How long a container stays without a call."`

	ContractMemoryMB   int64   `default:"512" env:"INDENTURE_CONTRACT_MEMORY_MB" help:"Memory of one container, in MB."`
	ContractCPUs       float64 `default:"1" env:"INDENTURE_CONTRACT_CPUS" help:"Processor cores that one container may use." name:"contract-cpus"`
	ContractProcesses  int64   `default:"256" env:"INDENTURE_CONTRACT_PROCESSES" help:"Processes and threads in one container."`
	ContractLogKB      int64   `default:"1024" env:"INDENTURE_CONTRACT_LOG_KB" help:"Output that is kept of one contract, in kB."`
	ContractContainers int     `default:"4" env:"INDENTURE_CONTRACT_CONTAINERS" help:"Containers that one version of a contract may have."`
	MaxContainers      int     `default:"256" env:"INDENTURE_MAX_CONTAINERS" help:"Containers of all contracts together."`

	// Debug lets a contract's owner take its calls in a process of their own. It is for dev alone.
	Debug bool `kong:"-"`
}

// Complete fills in the defaults, and says which setting is out of range.
func (c *Config) Complete() error {
	return errors.Join(
		positive("execution-timeout", &c.ExecutionTimeout, 5*time.Second),
		positive("startup-timeout", &c.StartupTimeout, 20*time.Second),
		positive("idle-timeout", &c.IdleTimeout, 10*time.Minute),
		positive("contract-memory-mb", &c.ContractMemoryMB, 512),
		positive("contract-cpus", &c.ContractCPUs, 1),
		positive("contract-processes", &c.ContractProcesses, 256),
		positive("contract-log-kb", &c.ContractLogKB, 1024),
		positive("contract-containers", &c.ContractContainers, 4),
		positive("max-containers", &c.MaxContainers, 256),
	)
}

func (c *Config) limits() runtime.Limits {
	return runtime.Limits{
		MemoryBytes: c.ContractMemoryMB << 20, CPUs: c.ContractCPUs,
		Processes: c.ContractProcesses, LogBytes: c.ContractLogKB << 10,
	}
}

func positive[N ~int | ~int64 | ~float64](name string, setting *N, byDefault N) error {
	if *setting < 0 {
		return fmt.Errorf("%s cannot be negative", name)
	}
	if *setting == 0 {
		*setting = byDefault
	}
	return nil
}
