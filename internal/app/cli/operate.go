package cli

// These commands stand in for a shell, which the services' image lacks.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/devdir"
)

// ReadyCmd asks a ledger or one service whether it takes requests.
type ReadyCmd struct {
	URL  string        `name:"url" env:"INDENTURE_URL" help:"The address to ask. Default: that of a local dev."`
	Wait time.Duration `default:"0s" help:"How long to keep asking."`
}

// Run implements the command.
func (c *ReadyCmd) Run(ctx context.Context) error {
	const pause = 100 * time.Millisecond
	for deadline := time.Now().Add(c.Wait); ; time.Sleep(pause) {
		if err := c.ask(ctx); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return errors.Join(err, ctx.Err())
		}
	}
}

func (c *ReadyCmd) ask(ctx context.Context) error {
	target, err := (&Connection{URL: c.URL}).locate()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	client := client.New(target.URL, "")
	defer client.Close()
	return client.Do(ctx, http.MethodGet, "/readyz", nil, nil)
}

// AdminKeyCmd prints the API key that the account admin was given at the first start.
type AdminKeyCmd struct {
	KeysDir string `env:"INDENTURE_KEYS_DIR" placeholder:"DIR" help:"The executor's keys. Default: those of a local dev."`
}

// Run implements the command.
func (c *AdminKeyCmd) Run() (err error) {
	dev := devdir.Dev{Dir: c.KeysDir}
	if dev.Dir == "" {
		dev, err = (&Connection{URL: os.Getenv("INDENTURE_URL")}).locate()
		if err != nil {
			return err
		}
	}
	if dev.Dir == "" {
		return errors.New("no local dev is running; give --keys-dir")
	}
	key, err := dev.AdminKey()
	if err == nil {
		_, err = fmt.Println(key)
	}
	return err
}
