package rest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

// Both the resolver and the dialer are injected, so nothing leaves the process.
func TestAnImageOnAForbiddenHostIsRefused(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	engine, engineErr := docker.New()
	guard, guardErr := netguard.New("--image-host-allow", nil)
	if err := errors.Join(engineErr, guardErr); err != nil {
		t.Fatal(err)
	}
	guard.Lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.IPv6Loopback()}, nil
	}
	guard.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		t.Errorf("dialled %s", address)
		return nil, errors.New("not dialled")
	}
	s := newServer(Parts{
		Engine: engine, ImageHosts: image.Guarded(guard, http.ProxyURL(nil)), Shares: share.New(1, nil),
	})
	for _, reference := range []string{"images.invalid/shop:1", "images.localhost:1/shop:1"} {
		described := system.Definition{
			Image: reference, ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: []byte("{}"),
		}
		for _, definition := range []system.Definition{{Image: reference}, described} {
			_, err := s.completeFromImage(t.Context(), &definition, false)
			if problem.StatusOf(err) != http.StatusForbidden {
				t.Errorf("%+v: got %v", definition, err)
			}
		}
	}
}
