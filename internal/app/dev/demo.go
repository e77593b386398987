package dev

import (
	"context"
	"net/http"
	"path/filepath"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/demo"
	"github.com/indenture/indenture/internal/platform/daemon"
)

// startDemo gives the demo the public API at a loopback address of its own, where it needs to trust no certificate.
func (s *stack) startDemo(ctx context.Context, api http.Handler, adminKey string) error {
	private, err := daemon.Endpoint{Listen: "127.0.0.1:0"}.Bind()
	if err != nil {
		return err
	}
	s.onStop(private.Serve(api, s.log, s.fail).Stop)
	go demo.Run(ctx, client.New(private.URL(), adminKey), filepath.Join(s.dev.Dir, "demo.json"))
	return nil
}
