// Package dashboard_test drives the dashboard in Chromium, against `indenture dev --demo`.
package dashboard_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// scene is what the subtests share.
type scene struct {
	*stacktest.Stack
	browser context.Context
}

func TestDashboard(t *testing.T) {
	s := scene{browser: startBrowser(t),
		Stack: stacktest.Dev(t, stacktest.WithArgs("--demo"), stacktest.WithEnv("INDENTURE_WEBHOOK_ALLOW=localhost"))}
	t.Run("in Chromium", s.inChromium)
	t.Run("the demo goes on after a kill", s.demoRestart)
}

func (s scene) inChromium(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"the link signs in and leaves no key behind": s.signIn,
		"dev's link trades its code for the key":     s.signInOnce,
		"a revoked key ends the session":             s.revokedKey,
		"every view fits and reads well":             s.everyView,
		"views say what is empty or wrong":           s.emptyAndWrong,
		"an outage shows and passes":                 s.outage,
		"the keyboard reaches everything":            s.keyboard,
		"the overview is alive":                      s.overview,
		"search leads to the transaction":            s.explorer,
		"a false proof is caught":                    s.falseProof,
		"numbers stay exact and markup stays text":   s.exactText,
		"the form dry-runs and sends":                s.callForm,
		"a Waves contract takes typed params":        s.wavesForm,
		"a lost answer cannot send twice":            s.lostAnswer,
		"the tail filters and resumes":               s.tail,
		"locks and coordinations":                    s.locks,
		"a collection filters, totals and exports":   s.collection,
		"a statement has what was received":          s.statement,
		"an upgrade shows its progress":              s.upgrade,
		"a group gives its members its payloads":     s.group,
		"each party sees its sealed parts":           s.sealed,
		"approvers see a dry run and agree":          s.proposals,
		"quotas":                                     s.quotas,
		"subscriptions":                              s.subscriptions,
		"the copier pauses and flattens":             s.copier,
		"the API docs send a request":                s.apiDocs,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (s scene) demoRestart(t *testing.T) {
	admin := s.admin(t)
	standing := func() string {
		return admin.State("token", "supply:dUSD") + admin.Get("/v1/accounts/demo.maker").Field("keys") +
			admin.Get("/v1/follows").Want(http.StatusOK).Field("items.1")
	}
	wantNoTrouble := func() {
		if log := s.Dev.Log(); strings.Contains(log, "a part of the demo failed") {
			t.Errorf("the demo was in trouble:\n%s", log)
		}
	}
	before := standing()
	wantNoTrouble()
	s.Dev.Kill()
	s.Dev.Restart()
	for _, account := range []string{"demo.maker", "demo.leader", "demo.cleo"} {
		feed := admin.Events("type=ApplyTrx&account=" + account)
		for message := feed.Next(); message.Field("sender") != account || message.Field("status") != "executed"; {
			message = feed.Next()
		}
	}
	if after := standing(); after != before {
		t.Errorf("the supply, the maker's keys and any second follow were %s, and are %s", before, after)
	}
	wantNoTrouble()
}
