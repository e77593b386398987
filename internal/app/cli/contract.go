package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ContractCmd groups the commands about contracts.
type ContractCmd struct {
	List     ContractListCmd     `cmd:"" help:"List contracts."`
	Show     ContractShowCmd     `cmd:"" help:"Show a contract and its actions."`
	Versions ContractVersionsCmd `cmd:"" help:"List a contract's versions."`
	Openapi  ContractOpenAPICmd  `cmd:"" help:"Print a contract's own OpenAPI document."`
	Client   ContractClientCmd   `cmd:"" help:"Generate a typed client in Go, TypeScript or Python."`
	Create   ContractCreateCmd   `cmd:"" help:"Create a contract from an image that is already built."`
	Update   ContractUpdateCmd   `cmd:"" help:"Change a contract's image, ABI, protocol or policy."`
	Progress ContractProgressCmd `cmd:"" help:"Show how far a contract's migration and new indexes are."`
	Disable  ContractDisableCmd  `cmd:"" help:"Stop a contract from taking calls."`
	Enable   ContractEnableCmd   `cmd:"" help:"Let a disabled contract take calls again."`
	Offer    ContractOfferCmd    `cmd:"" help:"Let another account take a contract over."`
	Accept   ContractAcceptCmd   `cmd:"" help:"Become the owner of a contract that is on offer to you."`
}

// ContractListCmd lists contracts.
type ContractListCmd struct {
	Search     string `arg:"" optional:"" help:"Only names that hold this text."`
	Owner      string `help:"Only this account's."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractListCmd) Run(ctx context.Context) error {
	query := url.Values{"q": {c.Search}, "owner": {c.Owner}}
	return table[ledger.Contract]{route("contracts"), query, "NAME\tVERSION\tOWNER\tPOLICY\tDISABLED\tIMAGE",
		func(c ledger.Contract) []any {
			return []any{c.Name, c.Version, c.Owner, c.Policy, c.Disabled, c.Image}
		}}.print(ctx, &c.Connection, c.Listing)
}

// ContractShowCmd shows a contract.
type ContractShowCmd struct {
	Name       string `arg:"" help:"The contract."`
	Version    int    `arg:"" optional:"" type:"positive" help:"Default: the current one."`
	Connection `embed:""`
}

type shownContract struct {
	ledger.Contract
	Warnings []string `json:"warnings"`
	ABI      struct {
		Actions map[string]struct {
			Description string `json:"description"`
			Query       bool   `json:"query"`
		} `json:"actions"`
		Fabric *fabric.Definition `json:"fabric"`
	} `json:"abi"`
}

// Run implements the command.
func (c *ContractShowCmd) Run(ctx context.Context) error {
	path := route("contracts", c.Name)
	if c.Version != 0 {
		path += "/versions/" + numberOrNone(c.Version)
	}
	return printOne(ctx, &c.Connection, path, func(w io.Writer, shown shownContract) {
		printRow(w, "contract", shown.Name)
		printRow(w, "owner", shown.Owner)
		if shown.OfferedTo != "" {
			printRow(w, "offered to", shown.OfferedTo)
		}
		printTerms(w, shown.Contract)
		if shown.ABI.Fabric != nil {
			printChaincodeDefinition(w, shown.ABI.Fabric)
		}
		for _, warning := range shown.Warnings {
			printRow(w, "warning", warning)
		}
		for _, name := range slices.Sorted(maps.Keys(shown.ABI.Actions)) {
			action, kind := shown.ABI.Actions[name], "action"
			if action.Query {
				kind = "query"
			}
			printRow(w, kind, name, action.Description)
		}
	})
}

func printTerms(w io.Writer, contract ledger.Contract) {
	printRow(w, "version", contract.Version)
	printRow(w, "image", contract.Image)
	printRow(w, "image hash", contract.ImageHash)
	if contract.Protocol != "" {
		printRow(w, "protocol", contract.Protocol)
	}
	if contract.SystemToken != "" {
		printRow(w, "system token", contract.SystemToken)
	}
	if contract.Scratch {
		printRow(w, "working folder", "scratch copy")
	}
	printRow(w, "policy", contract.Policy)
	if len(contract.Validators) > 0 {
		printRow(w, "one of", contract.Validators)
	}
	if len(contract.SealedValidators) > 0 {
		printRow(w, "sealed validators", contract.SealedValidators)
	}
	if contract.SignedOnly {
		printRow(w, "calls", "signed only")
	}
	if contract.Migrating != "" {
		printRow(w, "migrating", contract.Migrating)
	}
	if contract.Disabled {
		printRow(w, "state", "disabled")
	}
	if contract.DisabledBy != "" {
		printRow(w, "by admin", contract.DisabledBy)
	}
	if contract.DisabledReason != "" {
		printRow(w, "reason", strconv.Quote(contract.DisabledReason))
	}
}

// ContractVersionsCmd lists a contract's versions.
type ContractVersionsCmd struct {
	Name       string `arg:"" help:"The contract."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractVersionsCmd) Run(ctx context.Context) error {
	return table[system.Version]{route("contracts", c.Name, "versions"), nil, "VERSION\tTIME\tPOLICY\tIMAGE",
		func(v system.Version) []any {
			return []any{v.Version, v.Time.Format(time.RFC3339), v.Policy, v.Image}
		}}.print(ctx, &c.Connection, c.Listing)
}

// ContractOpenAPICmd prints a contract's OpenAPI document.
type ContractOpenAPICmd struct {
	Name       string `arg:"" help:"The contract."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractOpenAPICmd) Run(ctx context.Context) error {
	return printOne(ctx, &c.Connection, route("contracts", c.Name, "openapi.json"),
		func(w io.Writer, document jsonx.Raw) { printRow(w, document) })
}

// ContractCreateCmd creates a contract from an image.
type ContractCreateCmd struct {
	Name       string   `arg:"" help:"The new contract's name."`
	Image      string   `arg:"" help:"In your engine, or in an image registry."`
	ABI        string   `name:"abi" type:"existingfile" placeholder:"FILE" help:"Default: the ABI that the image carries."`
	Init       []string `sep:"none" placeholder:"ARGS" help:"The constructor's args or create params: JSON, @FILE, or a pair, which may be repeated; for chaincode, a function and then each of its args."`
	Terms      `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractCreateCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		plan, err := c.plan(ctx, s, c.Name, c.Init)
		if err != nil {
			return err
		}
		if plan.current != nil {
			return fmt.Errorf("contract %s exists; `indenture contract update` changes it", c.Name)
		}
		return plan.registerBuilt(ctx, s, c.Output, c.Image, c.ABI)
	})
}

// ContractUpdateCmd makes a new version.
type ContractUpdateCmd struct {
	Name       string `arg:"" help:"The contract."`
	Image      string `help:"A new image, in your engine or in an image registry."`
	ABI        string `name:"abi" type:"existingfile" placeholder:"FILE" help:"A new ABI. Default: that of the new image, or as it is."`
	Terms      `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractUpdateCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		plan, err := c.plan(ctx, s, c.Name, nil)
		if err != nil {
			return err
		}
		if plan.current == nil {
			return fmt.Errorf("no contract is named %q", c.Name)
		}
		return plan.registerBuilt(ctx, s, c.Output, c.Image, c.ABI)
	})
}

// registerBuilt reads the image here, so that the hash that the user signs is the one that they see.
func (r *registration) registerBuilt(
	ctx context.Context, s *Session, output Output, reference, abiFile string,
) (err error) {
	if abiFile != "" {
		if r.ChaincodeTerms != (ChaincodeTerms{}) {
			return errors.New("--abi holds a chaincode's whole definition, so it goes with none of the flags for that")
		}
		r.chaincode = nil
	}
	if reference != "" {
		engine, err := docker.New()
		if err != nil {
			return err
		}
		defer func() { _ = engine.Close() }()
		found, err := image.Resolve(ctx, engine, reference)
		if err == nil && r.chaincode != nil {
			err = r.probeChaincode(ctx, found)
		}
		if err != nil {
			return err
		}
		r.useImage(found)
	}
	if abiFile != "" {
		r.definition.ABI, err = readJSON("@" + abiFile)
		if err != nil {
			return err
		}
	}
	return r.register(ctx, s, output)
}
