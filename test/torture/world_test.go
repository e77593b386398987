//go:build linux

package torture

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/line"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/overlay"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/test/torture/probe"
)

type object = map[string]any

const (
	pollInterval = 100 * time.Millisecond
	market       = "GOLD/USD"
	// privateSymbol is created by an account of its own, so that admin and its subscribers are outsiders.
	privateSymbol = "PRV"
)

var payers = []string{"alice", "bob", "carol", "dave"}

// world is the system under test. West is a ledger of separate services, with two executors and
// validators. East is a dev, which takes part in west's swaps.
type world struct {
	t          *testing.T
	west, east *stacktest.Stack
	database   *database
	eastURL    string // of its database
	ledgerID   string

	executors  []*stacktest.Process
	validators []*stacktest.Process

	engine         *docker.Client
	engineLine     *line.Line
	copierLine     *line.Line
	validatorLines []*line.Line

	// accounts are west's, by name. bobAtEast pays in swaps.
	accounts  map[string]*stacktest.Client
	bobAtEast *stacktest.Client
	images    []image.Image
	// editions names the probe's by image hash.
	editions    map[string]string
	follow      string
	subscribers map[string]*feedtest.Inbox
	load        *load
	// targets holds what a fault has in hand.
	targets sync.Map
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newWorld plants the bugs in west only.
func newWorld(t *testing.T, validators int, bugs ...overlay.Patch) *world {
	w := &world{t: t, engineLine: line.ToEngine(t), accounts: map[string]*stacktest.Client{}}
	w.buildProbe()
	w.startLedgers(bugs)
	w.openAccounts()
	w.startValidators(validators)
	for _, process := range w.processes() {
		process.AwaitReady()
	}
	hook := feedtest.NewReceiver(t)
	hook.DropRepeats = true
	feedtest.SubscribeWebhook(w.west.Admin, "hook", hook, 100, 1)
	w.subscribers = map[string]*feedtest.Inbox{
		"SSE": feedtest.OverSSE(t, w.west.Admin), "pages": feedtest.OverPages(t, w.west.Admin.At(w.west.Events.URL)),
		"the webhook": &hook.Inbox,
	}
	return w
}

func (w *world) processes() []*stacktest.Process {
	return slices.Concat(w.executors, w.validators,
		[]*stacktest.Process{w.west.Registry, w.west.Events, w.west.Copier, w.west.Gateway, w.east.Dev})
}

func (w *world) buildProbe() {
	t, program := w.t, filepath.Join(w.t.TempDir(), "probe")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "./test/torture/probe/cmd")
	build.Dir, build.Env = needs.Root(t), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the probe: %v\n%s", err, output)
	}
	var err error
	w.engine, err = docker.New()
	check(t, err)
	t.Cleanup(func() { _ = w.engine.Close() })
	w.editions = map[string]string{}
	for range 2 {
		edition := rand.Text() // which also keeps the image apart from those of other runs
		built, err := image.FromBinary(t.Context(), w.engine,
			image.Binary{Contract: "probe", Path: program, Args: []string{edition}, ABI: probe.ABI})
		check(t, err)
		w.images, w.editions[built.Hash] = append(w.images, built), edition
		t.Cleanup(func() { _ = w.engine.RemoveImage(context.Background(), built.Reference) })
	}
	t.Cleanup(func() {
		for _, left := range w.containers() {
			_ = w.engine.Remove(context.Background(), left.ID) // checkLeaks has reported it
		}
	})
}

// containers lists those of west's ledger.
func (w *world) containers() []docker.Labelled {
	if w.ledgerID == "" {
		return nil
	}
	found, err := w.engine.Containers(context.Background(), map[string]string{"io.indenture.ledger": w.ledgerID})
	if err != nil {
		w.t.Error(err)
	}
	return found
}

func (w *world) startLedgers(bugs []overlay.Patch) {
	t := w.t
	east := stacktest.WithBinary(stacktest.PatchedBinary(t, steppedClock...))
	west := east
	if len(bugs) > 0 {
		west = stacktest.WithBinary(stacktest.PatchedBinary(t, slices.Concat(steppedClock, bugs)...))
	}
	w.eastURL = pgtest.URL(t)
	w.east = stacktest.Dev(t, east, stacktest.WithArgs("--database-url", w.eastURL, "--idle-timeout", "30s"))
	participants := filepath.Join(t.TempDir(), "participants.json")
	check(t, os.WriteFile(participants,
		fmt.Appendf(nil, `{"participants": [{"name": "east", "kind": "ledger", "url": %q, "key": %q}]}`,
			w.east.URL, w.east.Admin.CreateAccount("west").Key), 0o600))

	w.database = newDatabase(t)
	w.west = stacktest.Services(t, west, stacktest.WithPostgres(w.database.primary.Server), stacktest.WithEnv(
		"INDENTURE_DATABASE_URL="+w.database.url, "DOCKER_HOST=unix://"+w.engineLine.Address,
		"INDENTURE_PARTICIPANTS="+participants,
		"INDENTURE_WEBHOOK_ALLOW=127.0.0.1", "INDENTURE_DELIVERY_LEASE=2s", "INDENTURE_COPIER_LEASE=2s",
		"INDENTURE_IDLE_TIMEOUT=30s", "INDENTURE_RESET_TIMEOUT=1s", "INDENTURE_MAX_RESET_TIMEOUT=4s"))
	w.ledgerID = w.west.Admin.Get("/v1/ledger").Want(http.StatusOK).Field("id")
	w.executors = []*stacktest.Process{w.west.Executor, w.west.Serve("executor")}
	w.executors[1].Name = "second executor"

	w.copierLine = line.To(t, strings.TrimPrefix(w.west.Executor.URL, "http://"))
	w.west.Copier.Args = append(w.west.Copier.Args, "--executor-url", "http://"+w.copierLine.Address)
	w.west.Copier.Restart()
}

func (w *world) openAccounts() {
	admin := w.west.Admin
	for _, name := range append([]string{"leader", "follower", "mint", "auditor"}, payers...) {
		w.accounts[name] = admin.CreateAccount(name)
	}
	admin.Post("/v1/contracts?wait=60s", object{"name": "probe", "image": w.images[0].Reference}).
		Want(http.StatusCreated)
	admin.CreateToken(probe.Symbol, "20", payers...) // so little that refusals are common
	admin.Call("token", "issue", object{"to": "probe", "symbol": probe.Symbol, "amount": "20"}).Want(http.StatusOK)

	_, err := w.west.AdminSigner().Execute(w.t.Context(), ledger.AccountsContract, "grant_role",
		system.Role{Account: "auditor", Role: ledger.RoleAuditor})
	check(w.t, err)
	mint := w.accounts["mint"]
	mint.Call("token", "create", object{"symbol": privateSymbol, "decimals": 0, "private": true}).Want(http.StatusOK)
	for _, name := range payers {
		mint.Call("token", "issue", object{"to": name, "symbol": privateSymbol, "amount": "20"}).Want(http.StatusOK)
	}

	admin.CreateToken("CHF", "1000000", "alice")
	w.east.Admin.CreateAccount("alice")
	w.bobAtEast = w.east.Admin.CreateAccount("bob")
	w.east.Admin.CreateToken("CHF", "1000000", "bob")

	// The price never moves and the follower has a tenth of the leader's equity, so each copy is a tenth.
	admin.CreateToken("GOLD", "10000000", "exchange")
	admin.CreateToken("USD", "100000000", "leader", "follower")
	admin.Call("exchange", "create_market", object{"base": "GOLD", "quote": "USD", "lot": "0.01", "tick": "0.01"}).
		Want(http.StatusOK)
	admin.Call("exchange", "place", object{"market": market, "side": "sell", "size": "10000000", "price": "1"}).
		Want(http.StatusOK)
	for name, deposit := range map[string]string{"leader": "10000000", "follower": "1000000"} {
		w.accounts[name].Call("token", "transfer", object{"to": "exchange", "symbol": "USD", "amount": deposit}).
			Want(http.StatusOK)
	}
	w.accounts["follower"].Call("exchange", "grant", object{"agent": "copier"}).Want(http.StatusOK)
	w.follow = w.accounts["follower"].Post("/v1/follows",
		object{"leader": "leader", "quote": "USD", "max_entry_age": "24h"}).
		Want(http.StatusCreated).Header.Get("Location")
}

// startValidators guards the exchange, so that the leader's and the copier's orders need votes.
func (w *world) startValidators(count int) {
	if count == 0 {
		return
	}
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint("v", i+1))
	}
	w.west.EnrolValidators(names...)
	for i, name := range names {
		link := line.To(w.t, strings.TrimPrefix(w.executors[i%len(w.executors)].URL, "http://"))
		w.validatorLines = append(w.validatorLines, link)
		w.validators = append(w.validators, w.west.ServeValidator(name, "--executor-url", "http://"+link.Address))
	}
	_, err := w.west.AdminSigner().Execute(w.t.Context(), ledger.ContractsContract, "update",
		system.UpdateContract{Name: "exchange", Definition: system.Definition{Policy: ledger.PolicyMajority}})
	check(w.t, err)
	// They must fetch the private balances from before. Of several validators, the last never sees any.
	_, err = w.west.AdminSigner().Execute(w.t.Context(), ledger.ContractsContract, "update", system.UpdateContract{
		Name: "token", Definition: system.Definition{SealedValidators: new(names[:max(1, count-1)])},
	})
	check(w.t, err)
	for _, validator := range w.validators[:max(1, count-1)] {
		validator.AwaitLog("fetched sealed parts")
	}
}
