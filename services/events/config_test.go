package events

import (
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/settings"
)

func load(flags ...string) (Config, error) {
	return settings.Load[Config](append(flags, "--database-url=unused", "--executor-url=unused",
		"--service-token=unused")...)
}

func TestAgesAndSizesReadAsPeopleWriteThem(t *testing.T) {
	for flag, want := range map[string]int64{
		"--feed-max-age=30D": int64(720 * time.Hour), "--feed-max-age=1h30m": int64(90 * time.Minute),
		"--feed-max-age=":       0,
		"--feed-max-size=500MB": 500e6, "--feed-max-size=1.5 GiB": 3 << 29, "--feed-max-size=2k": 2000,
		"--feed-max-size=4096": 4096,
	} {
		if config, err := load(flag); int64(config.FeedMaxAge)+int64(config.FeedMaxSize) != want || err != nil {
			t.Errorf("%s: got %d, %d, %v", flag, config.FeedMaxAge, config.FeedMaxSize, err)
		}
	}
}

func TestABadSettingIsNamedBeforeAnythingStarts(t *testing.T) {
	for flag, want := range map[string]string{
		"--feed-max-age=30":        "30d",
		"--feed-max-age=-1h":       "30d",
		"--feed-max-size=GB":       "10GiB",
		"--feed-types=Apply":       "--feed-types",
		"--feed-files=Audit Log=x": "--feed-files",
		"--webhook-allow=intranet": "--webhook-allow",
		"--nats-prefix=a.b":        "--nats-prefix",
		"--delivery-lease=1ms":     "--delivery-lease",
	} {
		config, err := load(flag)
		if err == nil {
			_, err = Open(t.Context(), config, service.Env{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %s", flag, err, want)
		}
	}
}
