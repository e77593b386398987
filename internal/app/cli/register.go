package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Terms holds the flags of every command that makes a version of a contract.
type Terms struct {
	Protocol      string   `placeholder:"PROTOCOL" help:"native, waves for a contract written for Waves Enterprise, or fabric for chaincode. Default: as it is; when new, native."`
	Scratch       *bool    `negatable:"" help:"Let it write to a copy of its working folder, as its image's own user."`
	SystemToken   *string  `placeholder:"SYMBOL" xor:"system-token" help:"The token that a Waves contract means when it names no asset."`
	NoSystemToken bool     `xor:"system-token" help:"Take that token away again."`
	Policy        string   `enum:",any,majority,majority_with_one_of" default:"" placeholder:"POLICY" help:"any, majority or majority_with_one_of. Default: as it is; when new, majority with validators and any without."`
	Validator     []string `placeholder:"NAME" help:"One of those of whom majority_with_one_of needs one. May be repeated."`
	SignedOnly    *bool    `negatable:"" help:"Refuse calls made with an API key."`
	Enable        bool     `help:"Bring a disabled contract back."`
	AllowBreaking bool     `help:"Update even if that can break callers, subscribers or scheduled actions."`
	DryRun        bool     `help:"Print what would be registered and what it would break, and change nothing."`
	Migration     `embed:""`

	ChaincodeTerms `embed:"" group:"For the protocol fabric"`

	SealedValidators   []string `placeholder:"NAME" xor:"sealed" help:"The validators that may see its sealed parts and vote on its calls, or '*' for all."`
	NoSealedValidators bool     `xor:"sealed" help:"Name none again."`
}

// registration is a version that is about to be made.
type registration struct {
	Terms
	name string
	// current is nil for a new contract.
	current    *ledger.Contract
	definition system.Definition
	init       jsonx.Raw
	// validated is set if the ledger has validators.
	validated bool
	// chaincode is set for the protocol fabric. currentChaincode is what it began as, if the contract has such an ABI.
	chaincode        *chaincodeABI
	currentChaincode jsonx.Raw
}

// registered is what a command that changes a contract prints.
type registered struct {
	ledger.Contract
	// Change is created, updated, disabled, enabled, left_disabled, unchanged, rehearsed or dry_run.
	Change        string               `json:"change"`
	TransactionID ledger.Hash          `json:"transaction_id,omitzero"`
	BlockNum      int64                `json:"block_num,omitzero"`
	Warnings      []string             `json:"warnings,omitempty"`
	Rehearsal     *replaying.Rehearsed `json:"rehearsal,omitzero"`
}

func (t Terms) plan(ctx context.Context, s *Session, name string, init []string) (*registration, error) {
	plan := &registration{Terms: t, name: name, definition: system.Definition{
		Policy: ledger.Policy(t.Policy), Validators: t.Validator, SignedOnly: t.SignedOnly,
		Protocol: ledger.Protocol(strings.ToLower(t.Protocol)), Scratch: t.Scratch, SystemToken: t.SystemToken,
	}}
	if t.SealedValidators != nil || t.NoSealedValidators {
		plan.definition.SealedValidators = new(append([]string{}, t.SealedValidators...))
	}
	if t.NoSystemToken {
		plan.definition.SystemToken = new("")
	}
	if t.Protocol != "" && !slices.Contains(ledger.Protocols, plan.definition.Protocol) {
		return nil, fmt.Errorf("--protocol is one of %s, not %q", ledger.Protocols, t.Protocol)
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	plan.validated = len(info.Validators) > 0
	_, err = s.Ledger.State(ctx, ledger.ContractKey(name), &plan.current)
	if err == nil && t.Migrate != "" {
		err = plan.skipPastMigration(ctx, s)
	}
	plan.definition.ABI = system.FixedABI(plan.protocol())
	switch {
	case err != nil:
	case plan.protocol() == ledger.ProtocolFabric:
		err = plan.planChaincode(ctx, s)
	case t.ChaincodeTerms != ChaincodeTerms{}:
		err = errors.New("the flags of a chaincode's definition need --protocol fabric")
	}
	switch {
	case err != nil || len(init) == 0:
	case plan.chaincode != nil:
		plan.init, err = listChaincodeArgs(init)
	case plan.definition.Protocol == ledger.ProtocolWaves:
		plan.init, err = listParams(init)
	default:
		plan.init, err = parseArgs(init)
	}
	if plan.current != nil && plan.current.Disabled && plan.current.DisabledBy == "" && !t.Enable {
		return nil, fmt.Errorf("contract %s is disabled; --enable brings it back", name)
	}
	return plan, err
}

// protocol is what the version will speak.
func (r *registration) protocol() ledger.Protocol {
	if r.definition.Protocol == "" && r.current != nil {
		return r.current.Speaks()
	}
	return cmp.Or(r.definition.Protocol, ledger.ProtocolNative)
}

func (r *registration) useImage(found image.Image) {
	r.definition.Image, r.definition.ImageHash = found.Reference, found.Hash
	if r.protocol() == ledger.ProtocolNative {
		r.definition.ABI, r.definition.ProtocolVersion = found.ABI, found.Protocol
	}
}

// outcome is the record that the ledger should make of the registration.
func (r *registration) outcome() ledger.Contract {
	next := ledger.Contract{
		FormatVersion: ledger.FormatVersion, Name: r.name,
		ProtocolVersion: ledger.ProtocolVersion, Policy: system.DefaultPolicy(r.validated),
	}
	if r.current != nil {
		next = *r.current
	}
	given := r.definition
	next.Image, next.ImageHash = cmp.Or(given.Image, next.Image), cmp.Or(given.ImageHash, next.ImageHash)
	if r.Enable {
		next.Disabled, next.DisabledReason = false, ""
	}
	// An image that has been pushed stays within reach of other machines.
	if r.current != nil && next.ImageHash == r.current.ImageHash &&
		strings.HasPrefix(next.Image, docker.LocalDomain+"/") {
		next.Image = r.current.Image
	}
	if policy := cmp.Or(given.Policy, next.Policy); policy != next.Policy || len(given.Validators) > 0 {
		next.Policy, next.Validators = policy, slices.Compact(slices.Sorted(slices.Values(given.Validators)))
	}
	if given.ABI != nil {
		next.ABIHash = sha256.Sum256(given.ABI)
	}
	next.Protocol = cmp.Or(given.Protocol, next.Protocol)
	if next.Protocol == ledger.ProtocolNative {
		next.Protocol, next.SystemToken = "", ""
	}
	if given.Scratch != nil {
		next.Scratch = *given.Scratch
	}
	if given.SystemToken != nil {
		next.SystemToken = *given.SystemToken
	}
	if given.SealedValidators != nil {
		next.SealedValidators = slices.Compact(slices.Sorted(slices.Values(*given.SealedValidators)))
	}
	if given.SignedOnly != nil {
		next.SignedOnly = *given.SignedOnly
	}
	return next
}

// prepared is the registry's answer on a version that it has checked.
type prepared struct {
	Claims   ledger.Claims `json:"claims"`
	Warnings []string      `json:"warnings"`
}

// image is the reference that the registry would register, if it names one.
func (p prepared) image() string {
	var definition system.Definition
	if len(p.Claims.Actions) > 0 {
		_ = jsonx.Unmarshal(p.Claims.Actions[0].Args, &definition) // without one, the caller's own stays
	}
	return definition.Image
}

// register has the registry check the version and name what it breaks, and then sends it.
func (r *registration) register(ctx context.Context, s *Session, output Output) error {
	if r.chaincode != nil {
		r.useChaincodeABI()
	}
	next := r.outcome()
	if r.current != nil && string(jsonx.MustMarshal(next)) == string(jsonx.MustMarshal(r.current)) &&
		!r.AbandonMigration && r.Migrate == "" {
		return registered{Contract: next, Change: "unchanged"}.print(output)
	}
	if r.current == nil && (r.Rehearse || r.AbandonMigration) {
		return fmt.Errorf("contract %s does not exist, so it has nothing to migrate", r.name)
	}
	if r.current == nil && r.Migrate != "" {
		note("a new contract has no state to migrate, so %s does not run", r.Migrate)
	}
	if r.definition.Image != "" {
		r.definition.Image = next.Image
	}
	action, method, path := "create", http.MethodPost, route("contracts")
	var args any = system.CreateContract{Name: r.name, Definition: r.definition, Init: r.init}
	governed := next.Policy != ledger.PolicyAny
	if r.current != nil {
		action, method, path = "update", http.MethodPut, route("contracts", r.name)
		args = system.UpdateContract{
			Name: r.name, Definition: r.definition,
			IfVersion: r.current.Version, Enable: r.Enable, AllowBreaking: r.AllowBreaking,
			Migrate: r.Migrate, AbandonMigration: r.AbandonMigration,
		}
		governed = governed || r.current.Policy != ledger.PolicyAny
	}
	var checked prepared
	path += "?prepare=true"
	if s.proposeFor != "" {
		path += "&for=" + url.QueryEscape(s.proposeFor)
	}
	if err := s.Ledger.Do(ctx, method, path, args, &checked); err != nil {
		if hasCode(err, "not_owner") && r.current != nil {
			note("if you control its owner, --for %s proposes this", r.current.Owner)
		}
		return err
	}
	// A ledger on a cluster needs a digest in a tag's place. The hash, which decides what runs, stays the caller's.
	if tag := r.definition.Image; tag != "" && !strings.Contains(tag, "@") && strings.Contains(checked.image(), "@") {
		r.definition.Image = checked.image()
		return r.register(ctx, s, output)
	}
	noteWarnings(checked.Warnings)
	if r.DryRun {
		next.Version++
		return registered{Contract: next, Change: "dry_run", Warnings: checked.Warnings}.print(output)
	}
	done := registered{Change: action + "d", Warnings: checked.Warnings}
	if r.Rehearse || r.current != nil && r.Migrate != "" && !r.NoRehearsal {
		var err error
		done.Rehearsal, err = rehearse(ctx, s, args)
		if err != nil {
			return err
		}
	}
	if r.Rehearse {
		next.Version++
		done.Contract, done.Change = next, "rehearsed"
		return done.print(output)
	}
	if err := done.send(ctx, s, output, governed, system.Contracts(action, args)); err != nil || r.current == nil {
		return err
	}
	return followUpdate(ctx, s, r.name)
}

func (r registered) send(ctx context.Context, s *Session, output Output, governed bool, action ledger.Action) error {
	result, err := s.send(ctx, sending{governed: governed}, action)
	if err != nil {
		return err
	}
	if err := jsonx.Unmarshal(result.Actions[0].Result, &r.Contract); err != nil {
		return err
	}
	if r.Change == "enabled" && r.Disabled { // its owner has disabled it too
		r.Change = "left_disabled"
	}
	r.TransactionID, r.BlockNum = result.ID, result.BlockNum
	return r.print(output)
}

func (r registered) print(output Output) error {
	return output.Print(r, func(w io.Writer) {
		printRow(w, strings.ReplaceAll(r.Change, "_", " "), r.Name)
		printTerms(w, r.Contract)
	})
}
