package executor

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/oidc"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/builtin"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/host/standard"
	"github.com/indenture/indenture/services/executor/internal/node"
	"github.com/indenture/indenture/services/executor/internal/queries"
	"github.com/indenture/indenture/services/executor/internal/reports"
	"github.com/indenture/indenture/services/executor/internal/rest"
	"github.com/indenture/indenture/services/executor/internal/validation/validator"
	"github.com/indenture/indenture/services/executor/internal/witness"
)

// ValidatorConfig holds the settings of a validator, or of a replica, which is one without the role.
type ValidatorConfig struct {
	DatabaseURL  string `required:"" env:"INDENTURE_DATABASE_URL" help:"A database of its own, never the executor's." placeholder:"URL"`
	ExecutorURL  string `required:"" env:"INDENTURE_EXECUTOR_URL" help:"The executor to follow." placeholder:"URL"`
	Account      string `env:"INDENTURE_ACCOUNT" help:"Its account on the ledger. A replica may use --service-token instead." placeholder:"NAME"`
	KeyFile      string `env:"INDENTURE_VALIDATOR_KEY" help:"The account's private key, with which it reads, votes and cosigns." placeholder:"FILE"`
	LedgerID     string `env:"INDENTURE_LEDGER_ID" help:"The ledger to follow, as /v1/ledger shows it. It pins the executor's key. Needed on the first start, except with --service-token." placeholder:"ID"`
	ServiceToken string `env:"INDENTURE_SERVICE_TOKEN" help:"The secret with which services, such as events, read from this replica." placeholder:"SECRET"`

	Node NodeConfig      `embed:""`
	Host standard.Config `embed:""`

	// Progress, if set, hears how far the first catching up has come.
	Progress func(block, head int64) `kong:"-"`
}

func (c *ValidatorConfig) check() error {
	err := errors.Join(c.Node.check(), c.Host.Complete())
	switch {
	case (c.Account == "") != (c.KeyFile == "") || c.Account == "" && c.ServiceToken == "":
		return errors.New("give --account with --key-file, or for a replica --service-token")
	case c.ServiceToken != "":
		return errors.Join(err, checkServiceToken(c.ServiceToken))
	}
	return err
}

// Validator is the service that follows an executor.
type Validator struct {
	*node.Node
	env    service.Env
	store  *pgstore.Store
	config ValidatorConfig
	key    ed25519.PrivateKey
	// witness is nil on a replica that has no key, and so signs nothing.
	witness *witness.File
	// wanted passes from one term to the next, and none is wanted before refillAt.
	wanted   wanted
	refillAt time.Time

	providers oidc.Providers
}

// OpenValidator migrates the database and reads the key.
func OpenValidator(ctx context.Context, config ValidatorConfig, env service.Env) (_ *Validator, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	v := &Validator{config: config, env: env}
	v.providers, err = oidc.Load(config.Node.OIDCProviders, env)
	if err != nil {
		return nil, err
	}
	if config.KeyFile != "" {
		v.key, err = keyfile.ReadKey[ed25519.PrivateKey](config.KeyFile)
		if err != nil {
			return nil, err
		}
	}
	v.store, err = pgstore.Open(ctx, config.DatabaseURL)
	if err != nil {
		return nil, err
	}
	v.Node = node.New(env, v.store, "", v.serveTerm)
	stored, err := v.store.LedgerID(ctx)
	v.config.LedgerID = cmp.Or(strings.ToLower(strings.TrimSpace(config.LedgerID)), stored)
	if err == nil && v.config.LedgerID == "" && config.ServiceToken == "" {
		err = errors.New("name the ledger with --ledger-id: GET /v1/ledger shows it")
	}
	if err == nil {
		err = v.checkOwnDatabase(ctx)
	}
	if err != nil {
		v.store.Close()
		return nil, err
	}
	return v, nil
}

// checkOwnDatabase keeps a validator from standing by for an executor, whose lease it would take and
// never use. Only an executor leaves its address there.
func (v *Validator) checkOwnDatabase(ctx context.Context) error {
	lease, err := v.HoldLease(ctx)
	if err == nil && !lease.Held && lease.URL != "" {
		return fmt.Errorf("the executor at %s is using this database; a validator needs a database of its own",
			lease.URL)
	}
	return err
}

func (v *Validator) serveTerm(ctx context.Context, env service.Env, t *node.Term) error {
	executor := client.New(v.config.ExecutorURL, v.config.ServiceToken)
	defer executor.Close()
	if v.config.LedgerID == "" {
		info, err := executor.Info(ctx)
		if err != nil {
			return fmt.Errorf("ask for the ledger's id: %w", err)
		}
		v.config.LedgerID = info.ID
	}
	if v.key != nil {
		executor = executor.Using(auth.AccessTokens(v.config.LedgerID, v.config.Account, v.key, env.Now))
		if err := v.openWitness(); err != nil {
			return node.Fatalf("%v", err)
		}
	}
	v.takeUpParts(ctx, executor, t)
	followed, err := chain.Open(ctx, v.store, v.config.LedgerID, v.config.Node.StateCacheMB<<20)
	if err != nil {
		return err
	}
	t.SetEpoch(followed.Epoch())
	interpreter, err := builtin.Interpreter(followed.ID)
	if err != nil {
		return err
	}
	tokenKey, err := newTokenKey() // its containers do not outlive the term
	if err != nil {
		return err
	}
	containers, err := standard.NewHost(v.config.Host, env, standard.Owner{
		Ledger: followed.ID, Executor: "validator-" + v.config.Account, TokenKey: tokenKey,
	})
	if err != nil {
		return err
	}
	maySign := make(chan struct{})
	follower := validator.New(validator.Parts{
		Chain: followed, Interpreter: interpreter, Containers: containers, Executor: executor,
		Account: v.config.Account, Key: v.key, MaySign: maySign, Progress: v.config.Progress,
	}, env)

	shares := share.New(v.store.Pool.ReadConnections(), env.Metrics)
	projection, err := reports.Open(ctx, v.config.DatabaseURL, v.config.Node.Reports, followed, v.store, shares.Usage,
		env)
	if err != nil {
		return err
	}

	isNew := followed.Tip().Head.Num == 0
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		projection.Run(ctx)
		return nil
	})
	tasks.Go(func() error { return containers.Supervise(ctx) })
	tasks.Go(func() error { return follower.Run(ctx) })
	tasks.Go(func() error { return v.watchGaps(ctx, followed, executor, follower.CaughtUp()) })
	tasks.Go(func() error { return v.providers.Run(ctx) })
	if v.key != nil {
		tasks.Go(func() error { return v.keepHistory(ctx, followed, maySign) })
	}
	if isNew {
		t.Explain(errors.New("it is catching up from block 1"))
		select {
		case <-follower.CaughtUp():
		case <-ctx.Done():
		}
	}
	keys := admit.NewKeys(followed, v.config.ServiceToken, v.config.Node.KeyRate, env.Now)
	keys.Providers = v.providers
	server := &rest.Server{
		Chain: followed, Store: v.store, Keys: keys, Shares: shares, Now: env.Now, Term: ctx,
		Reports: projection, Interpreter: interpreter,
		Queries: queries.New(shares, containers.ForQueries(), v.config.Host.ContractContainers),
	}
	t.Open(ctx, server.Handler())
	return tasks.Wait()
}
