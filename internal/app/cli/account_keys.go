package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// NewKey holds the flags of a command that gives an account a key.
type NewKey struct {
	PublicKey string `placeholder:"KEY|FILE" help:"This Ed25519 or P-256 public key. Default: a new API key, printed once."`
	ID        string `name:"id" help:"A name for the key. Default: the start of its hash."`
	Login     `embed:""`
	KeyLimits `embed:""`
}

// Login holds the flags that name a person at an OpenID Connect provider.
type Login struct {
	Issuer  string `name:"oidc-issuer" and:"oidc" placeholder:"URL" help:"In place of an API key, a login at this provider."`
	Subject string `name:"oidc-subject" and:"oidc" placeholder:"SUB" help:"The person, as the claim sub names them."`
}

// KeyLimits holds the flags that limit a key.
type KeyLimits struct {
	Expires string   `placeholder:"TIME" help:"When the key stops working: a time, or a date, which means its start in UTC."`
	Scope   []string `placeholder:"CONTRACT[/ACTION]" help:"All that the key may send. May be repeated."`
}

func (l KeyLimits) applyTo(key *ledger.Credential) (err error) {
	key.Scope = l.Scope
	if l.Expires != "" {
		key.Expires, err = system.ParseEnd("--expires", l.Expires)
	}
	return cmp.Or(err, key.Scope.Check())
}

// credential makes an API key here, so that the ledger only ever sees its hash.
func (k NewKey) credential(account string) (ledger.Credential, accountChange, error) {
	change := accountChange{Name: account}
	var credential ledger.Credential
	switch isLogin := k.Login != (Login{}); {
	case isLogin && k.PublicKey != "":
		return credential, change, errors.New("give --public-key or --oidc-issuer, not both")
	case isLogin:
		credential = ledger.LoginCredential(ledger.Login(k.Login))
	case k.PublicKey == "":
		change.APIKey = ledger.NewAPIKey(account)
		credential = ledger.APIKeyCredential(change.APIKey)
	default:
		key, err := readAccountKey(k.PublicKey)
		if err != nil {
			return credential, change, err
		}
		credential = ledger.PublicKeyCredential(key)
	}
	credential.ID = cmp.Or(k.ID, credential.ID)
	change.KeyID = credential.ID
	if len(k.ID) > ledger.MaxNameBytes {
		return credential, change, fmt.Errorf("a key's id has at most %d characters", ledger.MaxNameBytes)
	}
	err := k.applyTo(&credential)
	return credential, change, err
}

// heldKey finds a key by its id. Asking first keeps an API key, given by mistake, off the ledger.
func (s *Session) heldKey(ctx context.Context, name, id string) (*ledger.Credential, error) {
	var account ledger.Account
	if _, err := s.Ledger.State(ctx, ledger.AccountKey(name), &account); err != nil {
		return nil, err
	}
	if key := account.Key(id); key != nil {
		return key, nil
	}
	return nil, fmt.Errorf("%s has no key with that id; `indenture account show %[1]s` lists them", name)
}

// changeKeys signs wherever the ledger's rules would ask for it.
func (a accountChange) changeKeys(
	ctx context.Context, s *Session, output Output, public bool, action ledger.Action,
) error {
	sender, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	return a.sendWith(ctx, s, output, public || sender != a.Name, action)
}

// AccountAddKeyCmd adds a key.
type AccountAddKeyCmd struct {
	Name       string `arg:"" help:"The account."`
	NewKey     `embed:""`
	ReadOnly   bool `help:"The key can only read."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountAddKeyCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		key, change, err := c.credential(c.Name)
		if err != nil {
			return err
		}
		key.ReadOnly = c.ReadOnly
		return change.changeKeys(ctx, s, c.Output, key.PublicKey != nil,
			system.Accounts("add_key", system.AddKey{Account: c.Name, Key: key}))
	})
}

// AccountRotateKeyCmd replaces a key with one that can do the same.
type AccountRotateKeyCmd struct {
	Name       string `arg:"" help:"The account."`
	KeyID      string `arg:"" name:"key-id" help:"The id of the old key."`
	NewKey     `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountRotateKeyCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		old, err := s.heldKey(ctx, c.Name, c.KeyID)
		if err != nil {
			return err
		}
		if old.PublicKey != nil && c.PublicKey == "" {
			return errors.New(
				"that is a public key: make the new one with `indenture keygen`, and give it with --public-key")
		}
		if old.OIDC != nil && c.Issuer == "" && c.PublicKey == "" {
			return errors.New("that is a login: name the new one with --oidc-issuer and --oidc-subject")
		}
		key, change, err := c.credential(c.Name)
		if err != nil {
			return err
		}
		key.ReadOnly, key.Expires = old.ReadOnly, cmp.Or(key.Expires, old.Expires)
		if key.Scope == nil {
			key.Scope = old.Scope
		}
		action := system.Accounts("add_key", system.AddKey{Account: c.Name, Key: key, Replaces: old.ID})
		return change.changeKeys(ctx, s, c.Output, key.PublicKey != nil || old.PublicKey != nil, action)
	})
}

// AccountRevokeKeyCmd revokes a key.
type AccountRevokeKeyCmd struct {
	Name       string `arg:"" help:"The account."`
	KeyID      string `arg:"" name:"key-id" help:"The key's id."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountRevokeKeyCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		old, err := s.heldKey(ctx, c.Name, c.KeyID)
		if err != nil {
			return err
		}
		action := system.Accounts("revoke_key", system.RevokeKey{Account: c.Name, KeyID: old.ID})
		return accountChange{Name: c.Name, KeyID: old.ID}.changeKeys(ctx, s, c.Output, old.PublicKey != nil, action)
	})
}
