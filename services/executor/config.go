package executor

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/fabricgateway"
	"github.com/indenture/indenture/services/executor/internal/host/standard"
	"github.com/indenture/indenture/services/executor/internal/quota"
	"github.com/indenture/indenture/services/executor/internal/reports"
)

// minServiceTokenBytes keeps a token from being guessed.
const minServiceTokenBytes = 16

var blockTag = regexp.MustCompile(`^\s*(\d{1,18}-[[:xdigit:]]{8})?\s*$`)

// Config holds the executor's settings.
type Config struct {
	DatabaseURL  string `required:"" env:"INDENTURE_DATABASE_URL" help:"Postgres, as postgres://user:password@host/database." placeholder:"URL"`
	ServiceToken string `required:"" env:"INDENTURE_SERVICE_TOKEN" help:"The secret with which the other services read the ledger." placeholder:"SECRET"`
	KeysDir      string `required:"" env:"INDENTURE_KEYS_DIR" help:"The folder of the ledger's keys. The first start fills it, and a standby needs the same keys." placeholder:"DIR"`
	AdvertiseURL string `env:"INDENTURE_ADVERTISE_URL" help:"Where a standby reaches this executor, to forward requests." placeholder:"URL"`
	Participants string `env:"INDENTURE_PARTICIPANTS" help:"A JSON file that lists the other ledgers and services that a two-phase commit may name." placeholder:"FILE"`

	NewLedger bool `env:"INDENTURE_NEW_LEDGER" help:"Begin a ledger on an empty database with the keys that make-keys has made. Leave it off afterwards."`

	// KeepsOwnerKeys is for dev, whose user runs the validators too.
	KeepsOwnerKeys bool `kong:"-"`

	Node   NodeConfig      `embed:""`
	Engine engine.Config   `embed:""`
	Host   standard.Config `embed:""`
	Quotas quota.Config    `embed:""`

	Fabric fabricgateway.Config `embed:""`
}

// NodeConfig holds the settings that executors and validators share.
type NodeConfig struct {
	StateCacheMB int `env:"INDENTURE_STATE_CACHE_MB" default:"48" help:"Memory for recently used state, in MB."`
	KeyRate      int `env:"INDENTURE_KEY_RATE" default:"50000" help:"Requests a second that one key may make."`

	OIDCProviders string `name:"oidc-providers" env:"INDENTURE_OIDC_PROVIDERS" placeholder:"FILE" help:"A JSON file that lists the OpenID Connect providers whose tokens are taken."`

	Reports reports.Config `embed:""`

	CheckpointDir string `env:"INDENTURE_CHECKPOINT_DIR" placeholder:"DIR" help:"Where to keep the newest checkpoint, by which an older database is refused. Default: beside the signing key."`
	AcceptLoss    string `env:"INDENTURE_ACCEPT_LOSS" placeholder:"BLOCK" help:"Go on although blocks are lost. The refusal to start gives the value."`
}

func (c NodeConfig) check() error {
	if c.StateCacheMB < 1 || c.KeyRate < 1 {
		return errors.New("--state-cache-mb and --key-rate must be at least 1")
	}
	if !blockTag.MatchString(c.AcceptLoss) {
		return errors.New("--accept-loss takes the value that the refusal to start gives, such as 12-9f86d081")
	}
	return nil
}

func checkServiceToken(token string) error {
	if len(token) < minServiceTokenBytes {
		return fmt.Errorf("--service-token must have at least %d characters", minServiceTokenBytes)
	}
	return nil
}
