// Package registry_test uses accounts, contracts and groups over HTTP, with each service a process of its own.
package registry_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

func TestMain(m *testing.M) {
	defer unruly.Cleanup()
	m.Run()
}

func TestRegistry(t *testing.T) {
	stack := stacktest.Services(t)
	replica := stack.Serve("registry")
	replica.AwaitReady()
	for _, test := range []struct {
		name string
		run  func(*world)
	}{
		{"accounts", accounts}, {"keys", keys}, {"roles", roles}, {"data entries", dataEntries},
		{"prepared changes", preparedChanges},
		{"life cycle", lifeCycle}, {"refused definitions", refusedDefinitions}, {"own specification", ownSpecification},
		{"groups", groups}, {"salts", salts}, {"erasure", erasure}, {"image hosts", imageHosts},
		{"late repeats", lateRepeats},
		{"disabled by an admin", disabledByAnAdmin},
		{"bad calls", badCalls}, {"early refusals", earlyRefusals}, {"bad signatures", badSignatures},
		{"bad requests", badRequests}, {"bodies as people save them", savedBodies},
		{"own writes on a replica", ownWrites}, {"search", search}, {"rebuild", rebuild},
		{"governance", governance}, // last, since it leaves a validator that never votes
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(&world{
				T: t, stack: stack, replica: replica, admin: stacktest.NewClient(t, stack.URL, stack.Admin.Key),
			})
		})
	}
}

type object = map[string]any

// world is one subtest's view of the shared ledger.
type world struct {
	*testing.T
	stack   *stacktest.Stack
	replica *stacktest.Process
	admin   *stacktest.Client
}

func (w *world) as(key string) *stacktest.Client { return stacktest.NewClient(w, w.stack.URL, key) }

func (w *world) developer(name string) *stacktest.Client {
	return w.as(w.admin.Post("/v1/accounts", object{"name": name, "roles": []string{ledger.RoleDeveloper}}).
		Want(http.StatusCreated).Field("api_key"))
}

// signer makes an account that has only a public key.
func (w *world) signer(name string) ed25519.PrivateKey {
	key, public := w.newKey()
	w.admin.Post("/v1/accounts", object{"name": name, "public_key": public, "api_key": false}).Want(http.StatusCreated)
	return key
}

func (w *world) newKey() (private ed25519.PrivateKey, public string) {
	private, err := keyfile.NewEd25519()
	w.must(err)
	return private, base64.StdEncoding.EncodeToString(keyfile.Public(private))
}

func (w *world) claims(sender string, actions ...ledger.Action) ledger.Claims {
	id := w.admin.Get("/v1/ledger").Field("id")
	return ledger.Claims{Ledger: id, Sender: sender, Nonce: ledger.NewNonce(),
		Exp: float64(time.Now().Add(ledger.DefaultLifetime).Unix()), Actions: actions}
}

func (w *world) submit(claims ledger.Claims, key ed25519.PrivateKey) *stacktest.Response {
	w.Helper()
	return w.as("").Post("/v1/transactions?wait=60s", ledger.Sign(claims, key).Body)
}

func (w *world) database() *pgx.Conn {
	conn, err := pgx.Connect(w.Context(), w.stack.Postgres.URL())
	w.must(err)
	w.Cleanup(func() { _ = conn.Close(w.Context()) })
	return conn
}

func (w *world) execute(statement string, args ...any) {
	w.Helper()
	_, err := w.database().Exec(w.Context(), statement, args...)
	w.must(err)
}

// refused wants a problem whose detail holds each of the causes.
func (w *world) refused(response *stacktest.Response, status int, code string, causes ...string) {
	w.Helper()
	if response.Status != status || response.Field("code") != code {
		w.Errorf("got %d, want %d %s: %.600s", response.Status, status, code, response.Body)
	}
	for _, cause := range causes {
		if !strings.Contains(response.Field("detail"), cause) {
			w.Errorf("the problem does not name %q: %.600s", cause, response.Body)
		}
	}
}

// has wants fields, given as path, value, path, value.
func (w *world) has(response *stacktest.Response, fields ...string) *stacktest.Response {
	w.Helper()
	for i := 0; i < len(fields); i += 2 {
		if got := response.Field(fields[i]); got != fields[i+1] || response.Status >= http.StatusBadRequest {
			w.Errorf("%s is %.300q, not %q, in %d %.600s", fields[i], got, fields[i+1], response.Status, response.Body)
		}
	}
	return response
}

// lists follows the pages of a path that has a query, and wants these values of one member.
func (w *world) lists(client *stacktest.Client, path, member string, want ...string) {
	w.Helper()
	var got []string
	for cursor := ""; cursor != "null"; {
		var page httpx.Page[jsonx.Raw]
		response := client.Get(path + "&cursor=" + url.QueryEscape(cursor)).Want(http.StatusOK)
		response.Decode(&page)
		for _, item := range page.Items {
			got = append(got, stacktest.Field(item, member))
		}
		cursor = response.Field("next")
	}
	if !slices.Equal(got, want) {
		w.Errorf("%s lists %q, not %q", path, got, want)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}
