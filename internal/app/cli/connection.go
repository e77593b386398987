package cli

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

const defaultURL = "http://127.0.0.1:8420"

// Connection holds the flags of every command that talks to a ledger.
type Connection struct {
	URL        string `name:"url" env:"INDENTURE_URL" help:"The ledger's address. Default: that of a local dev."`
	Key        string `name:"api-key" env:"INDENTURE_KEY" placeholder:"KEY" help:"Your API key. Default: admin's, for a local dev."`
	SigningKey string `env:"INDENTURE_SIGNING_KEY" placeholder:"FILE" help:"Your private key, as a PEM file, or command:PROGRAM for one in a KMS or an HSM. Default: admin's, for a local dev."`
	As         string `env:"INDENTURE_ACCOUNT" placeholder:"ACCOUNT" help:"Sign as this account. Default: that of the API key."`
	LedgerID   string `name:"ledger-id" env:"INDENTURE_LEDGER_ID" placeholder:"ID" help:"The ledger to sign for. Needed only without an API key."`
	For        string `placeholder:"ACCOUNT" help:"Propose this for an account that you control, in place of doing it as yourself."`
	Output     `embed:""`
}

// Session is a Connection with its defaults filled in.
type Session struct {
	URL string
	// Key is empty when the user gave only a signing key.
	Key string
	// SigningKeyPath is empty when the user has none.
	SigningKeyPath string
	Ledger         *client.Client

	// account and ledgerID are empty unless the user gave them, or must sign to read.
	account, ledgerID string
	// proposeFor is the account for which all that is sent becomes a proposal.
	proposeFor string
	signer     crypto.Signer
}

// Connect finds the ledger and the user's keys.
func (c *Connection) Connect() (*Session, error) {
	session := &Session{
		Key: strings.TrimSpace(c.Key), SigningKeyPath: c.SigningKey, account: c.As, ledgerID: c.LedgerID,
		proposeFor: c.For,
	}
	dev, err := c.locate()
	if err != nil {
		return nil, err
	}
	session.URL = dev.URL
	if dev.Dir != "" && c.mayBeAdmin(dev) {
		adminKey, err := dev.AdminKey()
		if err != nil && session.Key == "" {
			return nil, fmt.Errorf(
				"the dev in %s has no admin key; `indenture account reset-admin` replaces a lost one: %w", dev.Dir, err)
		}
		session.Key = cmp.Or(session.Key, adminKey)
		if session.Key == adminKey {
			session.SigningKeyPath = cmp.Or(session.SigningKeyPath, dev.AdminSigningKeyPath())
		}
	}
	if session.Key == "" && session.SigningKeyPath == "" {
		return nil, fmt.Errorf("no API key for %s: set INDENTURE_KEY, or start a local ledger with `indenture dev`",
			session.URL)
	}
	session.Ledger = client.New(session.URL, session.Key)
	bearer, err := c.bearerFor(session, dev.Dir)
	if err != nil {
		return nil, err
	}
	session.Ledger = session.Ledger.UsingByMethod(bearer)
	return session, nil
}

// mayBeAdmin keeps admin's keys from a user who has named another account, or brought another signing key.
func (c *Connection) mayBeAdmin(dev devdir.Dev) bool {
	if c.As != "" || c.Key != "" || c.SigningKey == "" {
		return c.As == "" || c.As == "admin"
	}
	given, err := keyfile.ReadKey[ed25519.PrivateKey](c.SigningKey)
	admins, adminsErr := keyfile.ReadKey[ed25519.PrivateKey](dev.AdminSigningKeyPath())
	return err == nil && adminsErr == nil && given.Equal(admins)
}

// Signer opens the user's private key.
func (s *Session) Signer() (_ crypto.Signer, err error) {
	if s.SigningKeyPath == "" {
		return nil, errors.New("this needs a private key: give --signing-key FILE or set INDENTURE_SIGNING_KEY")
	}
	if s.signer == nil {
		s.signer, err = keyfile.OpenSigner(s.SigningKeyPath)
	}
	return s.signer, err
}

// locate returns the ledger's URL, with a data folder if a dev of this user's is what answers there.
func (c *Connection) locate() (devdir.Dev, error) {
	devs := devdir.Running()
	folder, _ := os.Getwd()
	nearest, isNear := devdir.Nearest(folder)
	if isNear {
		devs = append([]devdir.Dev{nearest}, devs...)
	}
	given := strings.TrimSpace(c.URL)
	if given == "" && (isNear || len(devs) == 1) {
		return devs[0], nil
	}
	address, err := parseLedgerURL(cmp.Or(given, defaultURL))
	if err != nil {
		return devdir.Dev{}, err
	}
	byNumber := strings.Replace(address, "://localhost:", "://127.0.0.1:", 1)
	if i := slices.IndexFunc(devs, func(dev devdir.Dev) bool { return dev.URL == byNumber }); i >= 0 {
		return devs[i], nil
	}
	if given == "" && len(devs) > 1 {
		var list strings.Builder
		for _, dev := range devs {
			fmt.Fprintf(&list, "\n%s  %s", dev.URL, dev.Dir)
		}
		return devdir.Dev{}, fmt.Errorf("several devs are running; choose one with --url or INDENTURE_URL:%s", &list)
	}
	return devdir.Dev{URL: address}, nil
}

func parseLedgerURL(text string) (string, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return "", fmt.Errorf("the ledger's address must look like %s, not %q", defaultURL, text)
	}
	address.Host = strings.ToLower(address.Host)
	return strings.TrimRight(address.String(), "/"), nil
}
