// Oidcprovider runs the provider of ZITADEL's OpenID Connect library for the tests of sign-on. It is a
// module of its own, so that the provider stays out of the product.
//
// It prints its issuer on loopback, and ends when its input closes. Any name signs in with the password
// "secret", and is its own subject. The clients are "dashboard", which is public and needs PKCE, and
// "backend", which has that password and gets access tokens for the audience "ledger".
package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

const password = "secret"

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	issuer := "http://" + listener.Addr().String()
	s := &store{Storage: storage.NewStorage(anybody{}), key: newKey(), lifetime: time.Hour}
	provider := exampleop.SetupServer(issuer, s, slog.New(slog.DiscardHandler), false)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /control", s.control)
	mux.HandleFunc("/favicon.ico", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.down {
			panic(http.ErrAbortHandler)
		}
		provider.ServeHTTP(w, r)
	})
	go func() { log.Fatal(http.Serve(listener, mux)) }()
	fmt.Println(issuer)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// store is the library's own example, with what a test changes. Requests take turns.
type store struct {
	*storage.Storage
	mutex    sync.Mutex
	key      key
	lifetime time.Duration
	redirect string
	down     bool
}

// control takes rotate, down=true or false, lifetime=DURATION and redirect=URI.
func (s *store) control(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, values := range r.URL.Query() {
		var err error
		switch name {
		case "rotate":
			s.key = newKey()
		case "down":
			s.down = values[0] == "true"
		case "lifetime":
			s.lifetime, err = time.ParseDuration(values[0])
		case "redirect":
			s.redirect = values[0]
		default:
			err = fmt.Errorf("no control %s", name)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

func (s *store) SigningKey(context.Context) (op.SigningKey, error) { return s.key, nil }
func (s *store) KeySet(context.Context) ([]op.Key, error)          { return []op.Key{publicKey{s.key}}, nil }

func (s *store) GetClientByClientID(_ context.Context, id string) (op.Client, error) {
	if id != "dashboard" {
		return nil, oidc.ErrInvalidClient()
	}
	return client{storage.NativeClient(id, s.redirect), s.lifetime}, nil
}

func (s *store) ClientCredentials(_ context.Context, id, secret string) (op.Client, error) {
	if id != "backend" || secret != password {
		return nil, oidc.ErrInvalidClient()
	}
	return backend{storage.WebClient(id, secret)}, nil
}

func (s *store) ClientCredentialsTokenRequest(_ context.Context, id string, scopes []string) (op.TokenRequest, error) {
	return &oidc.JWTTokenRequest{Subject: id, Audience: []string{"ledger"}, Scopes: scopes}, nil
}

func (s *store) CreateAccessToken(context.Context, op.TokenRequest) (string, time.Time, error) {
	return rand.Text(), time.Now().Add(s.lifetime), nil
}

type client struct {
	op.Client
	lifetime time.Duration
}

func (c client) IDTokenLifetime() time.Duration { return c.lifetime }

type backend struct{ op.Client }

func (backend) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }
func (backend) GrantTypes() []oidc.GrantType {
	return []oidc.GrantType{oidc.GrantTypeClientCredentials}
}

type anybody struct{}

func (anybody) GetUserByID(id string) *storage.User {
	return &storage.User{ID: id, Username: id, Password: password}
}
func (a anybody) GetUserByUsername(name string) *storage.User { return a.GetUserByID(name) }
func (anybody) ExampleClientID() string                       { return storage.ServiceUserID }

type key struct {
	id      string
	private *rsa.PrivateKey
}

func newKey() key {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		log.Fatal(err)
	}
	return key{rand.Text(), private}
}

func (k key) ID() string                                { return k.id }
func (k key) Key() any                                  { return k.private }
func (key) SignatureAlgorithm() jose.SignatureAlgorithm { return jose.RS256 }

type publicKey struct{ key }

func (k publicKey) Key() any                         { return k.private.Public() }
func (publicKey) Algorithm() jose.SignatureAlgorithm { return jose.RS256 }
func (publicKey) Use() string                        { return "sig" }
