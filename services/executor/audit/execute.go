package audit

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/standard"
)

const tokenKeyBits = 2048

// Contracts holds the settings for running contracts again.
type Contracts = standard.Config

// startHost makes a host under a name of its own, so that it leaves every executor's containers alone.
func startHost(ctx context.Context, config Contracts, ledgerID string) (runner *host.Host, stop func(), err error) {
	key, err := rsa.GenerateKey(rand.Reader, tokenKeyBits)
	if err != nil {
		return nil, nil, err
	}
	env := service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now}
	owner := standard.Owner{Ledger: ledgerID, Executor: "verify-" + rand.Text(), TokenKey: key}
	runner, err = standard.NewHost(config, env, owner)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var supervisor sync.WaitGroup
	supervisor.Go(func() { _ = runner.Supervise(ctx) }) // it always returns nil
	return runner, func() { cancel(); supervisor.Wait() }, nil
}
