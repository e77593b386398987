package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/settings"
)

type config struct {
	Token string `env:"TEST_TOKEN" required:""`
}

func TestASettingCanComeFromAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	t.Setenv("TEST_TOKEN_FILE", path)
	if _, err := settings.Load[config](); err == nil || !strings.Contains(err.Error(), "TEST_TOKEN_FILE") {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("sécret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := settings.Load[config](); err != nil || got.Token != "sécret" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := settings.Load[config]("--token=flag"); err != nil || got.Token != "flag" {
		t.Errorf("a flag must win: got %q, %v", got, err)
	}
	t.Setenv("TEST_TOKEN", "other")
	if _, err := settings.Load[config](); err == nil || !strings.Contains(err.Error(), "both") {
		t.Errorf("two sources gave %v", err)
	}
}
