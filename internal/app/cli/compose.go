package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/indenture/indenture/internal/app/provision"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

// sharedMode opens a secret to containers that run as other users. What guards it is who mounts its volume.
const sharedMode = 0o444

// ComposeCmd holds the steps of compose.yaml. Each does only what has not been done.
type ComposeCmd struct {
	Secrets    ComposeSecretsCmd    `cmd:""`
	Validators ComposeValidatorsCmd `cmd:""`
}

// ComposeSecretsCmd fills the volumes of secrets.
type ComposeSecretsCmd struct {
	Services string `arg:""`
	NATS     string `arg:"" name:"nats"`
}

// Run implements the command.
func (c *ComposeSecretsCmd) Run() error {
	var errs []error
	ensure := func(dir, name, fresh string) string {
		path := filepath.Join(dir, name)
		secret, err := keyfile.EnsureToken(path, fresh)
		errs = append(errs, err, os.Chmod(path, sharedMode))
		return secret
	}
	password := ensure(c.Services, "postgres.password", rand.Text())
	token := ensure(c.NATS, "nats.token", rand.Text())
	if err := errors.Join(errs...); err != nil {
		return err
	}
	ensure(c.Services, "database.url", "postgres://indenture:"+password+"@postgres/indenture?sslmode=disable")
	ensure(c.Services, "service.token", rand.Text()+rand.Text())
	ensure(c.NATS, "nats.url", "nats://"+token+"@nats:4222")
	// An earlier release wrote other settings.
	if err := os.RemoveAll(filepath.Join(c.NATS, "nats.conf")); err != nil {
		return err
	}
	ensure(c.NATS, "nats.conf", `max_payload: 8MB, authorization {token: "`+token+`"}`)
	return errors.Join(errs...)
}

// ComposeValidatorsCmd gives each validator its database, key and account.
type ComposeValidatorsCmd struct {
	Validators  []provision.Validator `arg:""`
	DatabaseURL string                `env:"INDENTURE_DATABASE_URL" required:""`
	Connection  `embed:""`
}

// Run implements the command.
func (c *ComposeValidatorsCmd) Run(ctx context.Context) error {
	admin, err := c.ownSigner(ctx)
	if err != nil {
		return err
	}
	info, err := admin.Client.Info(ctx)
	if err != nil {
		return err
	}
	for _, validator := range c.Validators {
		databaseURL, err := provision.Database(ctx, c.DatabaseURL, validator.Account())
		if err != nil {
			return err
		}
		for name, content := range map[string]string{"database.url": databaseURL, "ledger.id": info.ID} {
			if _, err := keyfile.EnsureToken(filepath.Join(string(validator), name), content); err != nil {
				return err
			}
		}
	}
	return provision.Enrol(ctx, admin, c.Validators)
}
