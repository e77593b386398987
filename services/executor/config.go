package executor

import (
	"errors"
	"fmt"

	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/host"
)

// minServiceTokenBytes keeps a token from being guessed.
const minServiceTokenBytes = 16

// Config holds the executor's settings.
type Config struct {
	DatabaseURL  string `required:"" env:"INDENTURE_DATABASE_URL" help:"Postgres, as postgres://user:password@host/database." placeholder:"URL"`
	ServiceToken string `required:"" env:"INDENTURE_SERVICE_TOKEN" help:"The secret with which the other services read the ledger." placeholder:"SECRET"`
	KeysDir      string `required:"" env:"INDENTURE_KEYS_DIR" help:"The folder of the ledger's keys. The first start fills it, and a standby needs the same keys." placeholder:"DIR"`
	AdvertiseURL string `env:"INDENTURE_ADVERTISE_URL" help:"Where a standby reaches this executor, to forward requests." placeholder:"URL"`
	Participants string `env:"INDENTURE_PARTICIPANTS" help:"A JSON file that lists the other ledgers and services that a two-phase commit may name." placeholder:"FILE"`

	Node   NodeConfig    `embed:""`
	Engine engine.Config `embed:""`
	Host   host.Config   `embed:""`
}

// NodeConfig holds the settings that executors and validators share.
type NodeConfig struct {
	StateCacheMB int `env:"INDENTURE_STATE_CACHE_MB" default:"48" help:"Memory for recently used state, in MB."`
	KeyRate      int `env:"INDENTURE_KEY_RATE" default:"50000" help:"Requests a second that one key may make."`
}

func (c NodeConfig) check() error {
	if c.StateCacheMB < 1 || c.KeyRate < 1 {
		return errors.New("--state-cache-mb and --key-rate must be at least 1")
	}
	return nil
}

func checkServiceToken(token string) error {
	if len(token) < minServiceTokenBytes {
		return fmt.Errorf("--service-token must have at least %d characters", minServiceTokenBytes)
	}
	return nil
}
