package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/platform/pgserver"
)

var reportedRate = regexp.MustCompile(`tps = ([0-9.]+)`)

// yardstick is pgbench's built-in script at scale 10, on a Postgres with its default settings.
type yardstick struct{ *pgserver.Server }

func startYardstick(ctx context.Context, dir string) (*yardstick, error) {
	server, err := pgserver.Start(ctx, pgserver.Config{Dir: dir, Untuned: true})
	if err != nil {
		return nil, err
	}
	y := &yardstick{server}
	if _, err := y.pgbench(ctx, "--initialize", "--scale=10"); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return y, nil
}

func (y *yardstick) perSecond(ctx context.Context, clients int, duration time.Duration) (float64, error) {
	output, err := y.pgbench(ctx, "--protocol=prepared", fmt.Sprint("--client=", clients),
		fmt.Sprint("--jobs=", min(clients, runtime.NumCPU())), fmt.Sprintf("--time=%.0f", duration.Seconds()))
	if err != nil {
		return 0, err
	}
	rate := reportedRate.FindSubmatch(output)
	if rate == nil {
		return 0, fmt.Errorf("pgbench reported no rate: %s", output)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}

func (y *yardstick) pgbench(ctx context.Context, args ...string) ([]byte, error) {
	output, err := exec.CommandContext(ctx, y.Program("pgbench"), append(args, y.URL())...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("pgbench: %w: %s", err, output)
	}
	return output, nil
}
