package copier

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/settings"
)

func TestSettingOutOfRangeIsNamed(t *testing.T) {
	if options, err := settings.Load[Options](); err != nil || options.check() != nil || options.Hyperliquid != "off" {
		t.Fatalf("the defaults: %+v, %v", options, err)
	}
	for _, flag := range []string{"--copier-poll-interval=3s", "--copier-poll-interval=0s", "--copier-overlap=1h",
		"--copier-lease=1ms",
		"--copier-sample-interval=0s", "--hyperliquid-weight=10", "--hyperliquid-url=127.0.0.1:1"} {
		options, err := settings.Load[Options](flag)
		if err != nil {
			t.Fatal(err)
		}
		if name, _, _ := strings.Cut(flag, "="); options.check() == nil ||
			!strings.HasPrefix(options.check().Error(), name) {
			t.Errorf("%s: got %v", flag, options.check())
		}
	}
}
