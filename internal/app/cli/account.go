package cli

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// AccountCmd groups the commands about accounts.
type AccountCmd struct {
	Create     AccountCreateCmd     `cmd:"" help:"Create an account, and print its API key once."`
	List       AccountListCmd       `cmd:"" help:"List accounts."`
	Show       AccountShowCmd       `cmd:"" help:"Show an account's keys and roles."`
	AddKey     AccountAddKeyCmd     `cmd:"" help:"Add an API key, a public key or a login."`
	RotateKey  AccountRotateKeyCmd  `cmd:"" help:"Replace a key in one step."`
	RevokeKey  AccountRevokeKeyCmd  `cmd:"" help:"Revoke a key."`
	Grant      AccountGrantCmd      `cmd:"" action:"grant_role" set:"roles=admin, auditor, contract_developer or contract_validator." help:"Grant a role, for good or until a time."`
	Revoke     AccountRevokeCmd     `cmd:"" action:"revoke_role" help:"Revoke a role."`
	Control    AccountControlCmd    `cmd:"" help:"Put an account under shared control, or change its controllers."`
	EndControl AccountEndControlCmd `cmd:"" help:"Give a controlled account a key in place of its controllers. Needs --for."`
	Resign     AccountResignCmd     `cmd:"" help:"Stop being a controller of an account."`
	Data       AccountDataCmd       `cmd:"" help:"Read an account's data entries."`
	SetData    AccountSetDataCmd    `cmd:"" help:"Set one of your data entries."`
	DeleteData AccountDeleteDataCmd `cmd:"" help:"Delete one of your data entries."`
	ResetAdmin AccountResetAdminCmd `cmd:"" help:"Replace an admin's lost key, using the ledger's own keys."`
}

// accountChange is what a command that changes an account prints.
type accountChange struct {
	Name          string        `json:"name,omitzero"`
	APIKey        string        `json:"api_key,omitzero"`
	KeyID         string        `json:"key_id,omitzero"`
	Status        ledger.Status `json:"status"`
	TransactionID ledger.Hash   `json:"transaction_id"`
	BlockNum      int64         `json:"block_num,omitzero"`
	Warnings      []string      `json:"warnings,omitempty"`
}

func (a accountChange) send(ctx context.Context, c *Connection, governed bool, actions ...ledger.Action) error {
	return c.withSession(func(s *Session) error { return a.sendWith(ctx, s, c.Output, governed, actions...) })
}

func (a accountChange) sendWith(
	ctx context.Context, s *Session, output Output, governed bool, actions ...ledger.Action,
) error {
	result, err := s.send(ctx, sending{governed: governed}, actions...)
	if made, isProposal := errors.AsType[*proposed](err); isProposal {
		made.APIKey = a.APIKey
	}
	if err != nil {
		return err
	}
	return a.print(output, result)
}

func (a accountChange) print(output Output, result *ledger.Result) error {
	var returned system.Warnings
	if !jsonx.IsNull(result.Result) {
		if err := jsonx.Unmarshal(result.Result, &returned); err != nil {
			return err
		}
	}
	a.Status, a.TransactionID, a.BlockNum, a.Warnings = result.Status, result.ID, result.BlockNum, returned.Warnings
	noteWarnings(a.Warnings)
	return output.Print(a, func(w io.Writer) {
		for _, row := range [][2]string{{"account", a.Name}, {"key id", a.KeyID}, {"API key", a.APIKey},
			{string(a.Status), a.TransactionID.String()}} {
			if row[1] != "" {
				printRow(w, row[0], row[1])
			}
		}
	})
}

// AccountCreateCmd creates an account.
type AccountCreateCmd struct {
	Name             string   `arg:"" help:"Lower-case letters, digits and . _ -"`
	Role             []string `help:"admin, auditor, contract_developer or contract_validator. May be repeated."`
	PublicKey        string   `placeholder:"KEY|FILE" help:"Also give it this Ed25519 or P-256 public key."`
	NoAPIKey         bool     `name:"no-api-key" help:"Give it only the public key."`
	Login            `embed:""`
	ReadOnly         bool `help:"Its keys can only read."`
	KeyLimits        `embed:""`
	Controllers      `embed:""`
	Organisation     string   `aliases:"organization" help:"The organisation that it belongs to."`
	OrganisationRole []string `aliases:"organization-role" placeholder:"ROLE" help:"A role there: admin, or any name. May be repeated."`
	Connection       `embed:""`
}

// Run implements the command.
func (c *AccountCreateCmd) Run(ctx context.Context) (err error) {
	args, change := system.CreateAccount{Name: c.Name, Organisation: c.Organisation}, accountChange{Name: c.Name}
	if args.Control, err = c.control(); err != nil {
		return err
	}
	if args.Keys, change.APIKey, err = c.keys(); err != nil {
		return err
	}
	for _, role := range c.Role {
		args.Roles = append(args.Roles, ledger.Grant{Role: role})
	}
	for _, role := range c.OrganisationRole {
		args.OrganisationRoles = append(args.OrganisationRoles, ledger.Grant{Role: role})
	}
	governed := c.PublicKey != "" || len(c.Role) > 0 || c.Organisation != ""
	return change.send(ctx, &c.Connection, governed, system.Accounts("create", args))
}

// keys makes an API key unless the account has controllers or a login.
func (c *AccountCreateCmd) keys() (keys []ledger.Credential, apiKey string, _ error) {
	controlled := c.Threshold > 0
	if c.Login != (Login{}) {
		keys = append(keys, ledger.LoginCredential(ledger.Login(c.Login)))
	} else if !c.NoAPIKey && !controlled {
		apiKey = ledger.NewAPIKey(c.Name)
		keys = append(keys, ledger.APIKeyCredential(apiKey))
	}
	if c.PublicKey != "" {
		key, err := readAccountKey(c.PublicKey)
		if err != nil {
			return nil, "", err
		}
		keys = append(keys, ledger.PublicKeyCredential(key))
	}
	switch {
	case controlled && (len(keys) > 0 || c.ReadOnly || c.Expires != "" || c.Scope != nil):
		return nil, "", errors.New("an account under shared control has no keys")
	case !controlled && len(keys) == 0:
		return nil, "", errors.New("--no-api-key needs --public-key")
	}
	for i := range keys {
		keys[i].ReadOnly = c.ReadOnly
		if err := c.applyTo(&keys[i]); err != nil {
			return nil, "", err
		}
	}
	return keys, apiKey, nil
}

// AccountListCmd lists accounts.
type AccountListCmd struct {
	Search     string `arg:"" optional:"" help:"Only names that hold this text."`
	Role       string `help:"Only those that hold this role."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountListCmd) Run(ctx context.Context) error {
	return table[api.Account]{route("accounts"), url.Values{"q": {c.Search}, "role": {c.Role}}, "NAME\tKEYS\tROLES",
		func(a api.Account) []any {
			return []any{a.Name, len(a.Keys), a.Roles}
		}}.print(ctx, &c.Connection, c.Listing)
}

// AccountShowCmd shows an account.
type AccountShowCmd struct {
	Name       string `arg:"" optional:"" help:"Default: yours."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountShowCmd) Run(ctx context.Context) error {
	if c.Name == "" {
		if err := c.withSession(func(s *Session) (err error) {
			c.Name, err = s.whoami(ctx)
			return err
		}); err != nil {
			return err
		}
	}
	return printOne(ctx, &c.Connection, route("accounts", c.Name), printAccount)
}

func printAccount(w io.Writer, account api.Account) {
	printRow(w, "account", account.Name)
	printGrants(w, "role", account.Grants)
	if account.Organisation != nil {
		printRow(w, "organisation", *account.Organisation)
		printGrants(w, "role there", httpx.Value(account.OrganisationGrants))
	}
	if control := account.Control; control != nil {
		printRow(w, "control", fmt.Sprintf("%d of %s", control.Threshold, strings.Join(control.Accounts, ", ")))
	}
	if account.Controls != nil {
		printRow(w, "controls", *account.Controls)
	}
	if account.Rekeyed != nil {
		printRow(w, "re-keyed", account.Rekeyed.Format(time.RFC3339))
	}
	for _, key := range account.Keys {
		kind := "API key"
		if key.PublicKey != nil {
			kind = base64.StdEncoding.EncodeToString(httpx.Value(key.PublicKey))
		} else if key.Oidc != nil {
			kind = key.Oidc.Subject + " at " + key.Oidc.Issuer
		}
		if key.ReadOnly {
			kind += ", read-only"
		}
		if key.Expires != nil {
			kind += ", until " + key.Expires.Format(time.RFC3339)
		}
		if key.Scope != nil {
			kind += ", only " + strings.Join(*key.Scope, " ")
		}
		printRow(w, "key", key.ID+" ("+kind+")")
	}
}

func printGrants(w io.Writer, label string, grants []api.Grant) {
	for _, grant := range grants {
		if grant.Until != nil {
			grant.Role += " until " + grant.Until.Format(time.RFC3339)
		}
		printRow(w, label, grant.Role)
	}
}

// AccountGrantCmd grants a role of the ledger or of an organisation, by the action that its tag names.
type AccountGrantCmd struct {
	Name       string  `arg:"" help:"The account."`
	Role       string  `arg:"" help:"${roles}"`
	Until      *string `placeholder:"TIME" help:"A time such as 2040-01-31T17:00:00Z, or a date, which means its start in UTC."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountGrantCmd) Run(ctx context.Context, command *kong.Context) (err error) {
	args := system.Role{Account: c.Name, Role: c.Role}
	if c.Until != nil {
		args.Until, err = system.ParseUntil(*c.Until)
		if err != nil {
			return err
		}
	}
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts(command.Selected().Tag.Get("action"), args))
}

// AccountRevokeCmd undoes AccountGrantCmd.
type AccountRevokeCmd struct {
	Name       string `arg:"" help:"The account."`
	Role       string `arg:"" help:"The role."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountRevokeCmd) Run(ctx context.Context, command *kong.Context) error {
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts(command.Selected().Tag.Get("action"), system.Role{Account: c.Name, Role: c.Role}))
}
