package copier

import (
	"fmt"
	"net/url"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue/evm"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// Config holds the service's settings. settings.Load fills in the defaults.
type Config struct {
	DatabaseURL  string   `env:"INDENTURE_DATABASE_URL" required:"" help:"The Postgres database. The service keeps to the schema copier."`
	ExecutorURL  string   `env:"INDENTURE_EXECUTOR_URL" required:"" help:"The executor."`
	ServiceToken string   `env:"INDENTURE_SERVICE_TOKEN" required:"" help:"The secret that the services share."`
	KeysDir      string   `env:"INDENTURE_KEYS_DIR" required:"" placeholder:"DIR" help:"The folder for copier.pem and copier.secret, which are made if missing. Replicas need the same two."`
	WebhookAllow []string `env:"INDENTURE_WEBHOOK_ALLOW" placeholder:"RANGE" help:"Private addresses that webhooks may reach, such as localhost or 10.0.0.0/8."`
	Options      `embed:""`
}

// Options are the settings that dev offers too.
type Options struct {
	PollInterval   time.Duration `name:"copier-poll-interval" env:"INDENTURE_COPIER_POLL_INTERVAL" default:"2s" help:"How often a leader is polled. Under 3s."`
	Overlap        time.Duration `name:"copier-overlap" env:"INDENTURE_COPIER_OVERLAP" default:"30s" help:"How far a poll reaches back before the leader's newest fill."`
	Window         time.Duration `name:"copier-window" env:"INDENTURE_COPIER_WINDOW" default:"1h" help:"How long fills are remembered. An older one is never copied."`
	Lease          time.Duration `name:"copier-lease" env:"INDENTURE_COPIER_LEASE" default:"6s" help:"How long a silent replica keeps its leaders."`
	SampleInterval time.Duration `name:"copier-sample-interval" env:"INDENTURE_COPIER_SAMPLE_INTERVAL" default:"1m" help:"How often equity is noted and positions are marked and audited."`
	JournalDays    uint          `name:"copier-journal-days" env:"INDENTURE_COPIER_JOURNAL_DAYS" default:"90" help:"How many days a journal's records are kept, besides its newest 1,000. 0 keeps all."`

	Hyperliquid       string `env:"INDENTURE_HYPERLIQUID" default:"off" enum:"off,mainnet,testnet" help:"Offer Hyperliquid's perpetuals: off, mainnet or testnet."`
	HyperliquidURL    string `name:"hyperliquid-url" env:"INDENTURE_HYPERLIQUID_URL" placeholder:"URL" help:"Hyperliquid's API. Default: the network's own."`
	HyperliquidWeight int    `env:"INDENTURE_HYPERLIQUID_WEIGHT" default:"1200" help:"The request weight that this replica may spend a minute. Divide 1200 among those that share an IP address."`

	EVM evm.Settings `embed:""`
}

const (
	minInterval     = 10 * time.Millisecond
	maxPollInterval = 3 * time.Second
	minLease        = time.Second
)

func (o *Options) check() error {
	address, err := url.Parse(o.HyperliquidURL)
	switch {
	case o.PollInterval < minInterval || o.PollInterval >= maxPollInterval:
		return fmt.Errorf("--copier-poll-interval must be at least %s and under %s, not %s", minInterval,
			maxPollInterval, o.PollInterval)
	case o.Overlap < 0 || o.Window <= o.Overlap:
		return fmt.Errorf("--copier-overlap must be from 0s to less than --copier-window (%s), not %s", o.Window,
			o.Overlap)
	case o.Lease < minLease:
		return fmt.Errorf("--copier-lease must be at least %s, not %s", minLease, o.Lease)
	case o.SampleInterval < minInterval:
		return fmt.Errorf("--copier-sample-interval must be at least %s, not %s", minInterval, o.SampleInterval)
	case o.JournalDays > maxRetentionDays:
		return fmt.Errorf("--copier-journal-days must be at most %d, not %d", maxRetentionDays, o.JournalDays)
	case o.HyperliquidWeight < hyperliquid.MinWeightPerMinute:
		return fmt.Errorf("--hyperliquid-weight must be at least %d, not %d", hyperliquid.MinWeightPerMinute,
			o.HyperliquidWeight)
	case o.HyperliquidURL != "" &&
		(err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return fmt.Errorf("--hyperliquid-url must begin with http:// or https://, unlike %q", o.HyperliquidURL)
	}
	return nil
}
