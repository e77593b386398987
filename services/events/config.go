package events

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/services/events/internal/subscription"
)

// Config holds the service's settings. The zero value of all but the first three is usable.
type Config struct {
	DatabaseURL  string `env:"INDENTURE_DATABASE_URL" required:"" help:"The Postgres database. The service keeps to the schema events."`
	ExecutorURL  string `env:"INDENTURE_EXECUTOR_URL" required:"" help:"The executor, or a replica, to follow."`
	ServiceToken string `env:"INDENTURE_SERVICE_TOKEN" required:"" help:"The secret that the services share."`
	Options      `embed:""`
}

// Options are the settings that dev offers too.
type Options struct {
	FeedContracts []string      `env:"INDENTURE_FEED_CONTRACTS" placeholder:"NAME" help:"Keep only the transactions that touch these contracts. Default: all."`
	FeedTypes     []string      `env:"INDENTURE_FEED_TYPES" placeholder:"TYPE" help:"Keep only these types of message. Default: all."`
	FeedMaxAge    Age           `env:"INDENTURE_FEED_MAX_AGE" placeholder:"30d" help:"Drop blocks older than this from the feed. Default: never."`
	FeedMaxSize   Size          `env:"INDENTURE_FEED_MAX_SIZE" placeholder:"10GiB" help:"Drop the oldest blocks to keep the feed under this size. Default: no limit."`
	MaxStreams    int           `env:"INDENTURE_MAX_STREAMS" default:"10000" help:"The most event streams that one replica holds."`
	StallTimeout  time.Duration `name:"stream-stall-timeout" env:"INDENTURE_STREAM_STALL_TIMEOUT" default:"30s" help:"Drop an event stream whose reader holds up one write for this long."`

	FeedFiles     map[string]string `env:"INDENTURE_FEED_FILES" mapsep:"," placeholder:"NAME=PATH" help:"Append the feed to these files or pipes as JSON lines. The path - is standard output."`
	WebhookAllow  []string          `env:"INDENTURE_WEBHOOK_ALLOW" placeholder:"RANGE" help:"Private addresses that webhooks may reach, such as localhost or 10.0.0.0/8."`
	DeliveryLease time.Duration     `env:"INDENTURE_DELIVERY_LEASE" default:"10s" help:"How long a silent replica keeps its subscriptions."`
	NATSURL       string            `name:"nats-url" env:"INDENTURE_NATS_URL" xor:"nats" placeholder:"URL" help:"The NATS server of subscriptions with a nats sink."`
	NATSListen    string            `name:"nats-listen" env:"INDENTURE_NATS_LISTEN" xor:"nats" placeholder:"PORT" help:"Run such a server in this process, at this port or address."`
	NATSDir       string            `name:"nats-dir" env:"INDENTURE_NATS_DIR" placeholder:"DIR" help:"Where that server keeps its streams and its token. In dev: nats in the data folder."`
	NATSPrefix    string            `name:"nats-prefix" env:"INDENTURE_NATS_PREFIX" default:"indenture" help:"Begins the names of NATS streams and subjects."`
}

const (
	defaultMaxStreams    = 10_000
	defaultStallTimeout  = 30 * time.Second
	defaultDeliveryLease = 10 * time.Second
	defaultNATSPrefix    = "indenture"
)

// settle fills in the defaults, and checks what no part of the service checks for itself.
func (o *Options) settle() error {
	o.MaxStreams, o.StallTimeout = cmp.Or(o.MaxStreams, defaultMaxStreams), cmp.Or(o.StallTimeout, defaultStallTimeout)
	o.DeliveryLease, o.NATSPrefix = cmp.Or(o.DeliveryLease, defaultDeliveryLease),
		cmp.Or(o.NATSPrefix, defaultNATSPrefix)
	if o.MaxStreams < 0 || o.StallTimeout < time.Second || o.DeliveryLease < time.Second {
		return errors.New("--max-streams must be positive, and --stream-stall-timeout and --delivery-lease at least 1s")
	}
	if subscription.CheckName(o.NATSPrefix) != nil {
		return fmt.Errorf("--nats-prefix takes lower-case letters, digits, _ and -; not %q", o.NATSPrefix)
	}
	for name, path := range o.FeedFiles {
		if subscription.CheckName(name) != nil || path == "" {
			return fmt.Errorf("--feed-files takes a lower-case name and a path, as in audit=feed.jsonl; not %s=%s",
				name, path)
		}
	}
	return nil
}

// Age is a duration that may also be written in days, as 30d.
type Age time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Age) UnmarshalText(text []byte) error {
	typed := strings.ToLower(strings.TrimSpace(string(text)))
	age, err := time.ParseDuration(typed)
	if days, found := strings.CutSuffix(typed, "d"); found {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		age = time.Duration(count) * 24 * time.Hour
	}
	if typed != "" && (err != nil || age < 0) {
		return fmt.Errorf("an age must look like 30d, 12h or 90m, not %q", text)
	}
	*a = Age(age)
	return nil
}

// Size is a number of bytes that may be written with a unit, as 500MB or 10GiB.
type Size int64

var sizeForm = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?)? *(?:([kmgt])(i?))?b?$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	typed := strings.ToLower(strings.TrimSpace(string(text)))
	parts := sizeForm.FindStringSubmatch(typed)
	if parts == nil || (parts[1] == "" && typed != "") {
		return fmt.Errorf("a size must look like 500MB or 10GiB, not %q", text)
	}
	size, _ := strconv.ParseFloat(parts[1], 64) // empty gives zero
	if parts[2] != "" {
		base := map[string]float64{"": 1000, "i": 1024}[parts[3]]
		size *= math.Pow(base, float64(1+strings.Index("kmgt", parts[2])))
	}
	*s = Size(min(size, 1<<62))
	return nil
}
