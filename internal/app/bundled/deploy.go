package bundled

import (
	"context"
	"fmt"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// Outcome says what became of one contract.
type Outcome struct {
	Contract string `json:"contract"`
	Result   string `json:"result"`
	// Transaction made the change, if there was one.
	Transaction ledger.Hash `json:"transaction_id,omitzero"`
}

func (o Outcome) String() string {
	if o.Transaction == (ledger.Hash{}) {
		return o.Contract + ": " + o.Result
	}
	return fmt.Sprintf("%s: %s by transaction %s", o.Contract, o.Result, o.Transaction)
}

// Deploy creates the contracts that a ledger lacks and upgrades those that another build deployed,
// each by an ordinary transaction. Where there are validators, they get the policy majority.
func (s *Set) Deploy(ctx context.Context, signer client.Signer) ([]Outcome, error) {
	info, err := awaitRules(ctx, signer.Client)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, contract := range Contracts {
		var current ledger.Contract
		if _, err := signer.Client.State(ctx, ledger.ContractKey(contract.Name), &current); err != nil {
			return outcomes, err
		}
		change := plan(contract.Name, s.images[contract.Name], current, signer.Account, len(info.Validators) > 0)
		if s.RevealToValidators && info.Rules.Has(ledger.ValidatorPanels) {
			change = change.revealing(current)
		}
		outcome := Outcome{Contract: contract.Name, Result: change.result}
		if change.action != "" {
			result, err := change.send(ctx, signer)
			if err != nil {
				return outcomes, fmt.Errorf("%s %s: %w", change.action, contract.Name, err)
			}
			outcome.Transaction = result.ID
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// awaitRules waits until the ledger takes the bundled ABIs. Validators that have just been upgraded need a moment to
// say that they know the new rules.
func awaitRules(ctx context.Context, ledgerClient *client.Client) (*client.Info, error) {
	for deadline := time.Now().Add(rulesPatience); ; {
		info, err := ledgerClient.Info(ctx)
		if err != nil || info.Rules.Has(ledger.SealedParts) {
			return info, err
		}
		if time.Now().After(deadline) {
			return info, fmt.Errorf("the ledger is still under version %d of the rules: upgrade its validators first",
				info.Rules)
		}
		time.Sleep(rulesInterval)
	}
}

const (
	rulesPatience = 30 * time.Second
	rulesInterval = 200 * time.Millisecond
)

const upToDate = "up to date"

type change struct {
	result, action string
	args           any
}

// revealing also lets every validator see the sealed parts of a contract that names none.
func (c change) revealing(current ledger.Contract) change {
	everyone := &[]string{ledger.EveryValidator}
	if len(current.SealedValidators) > 0 {
		return c
	}
	if c.result == upToDate {
		c = change{"opened to the validators", "update",
			system.UpdateContract{Name: current.Name, IfVersion: current.Version}}
	}
	switch args := c.args.(type) {
	case system.CreateContract:
		args.SealedValidators = everyone
		c.args = args
	case system.UpdateContract:
		args.SealedValidators = everyone
		c.args = args
	}
	return c
}

// send allows a breaking upgrade, since an older build's contract cannot run as a process of this one.
func (c change) send(ctx context.Context, signer client.Signer) (*ledger.Result, error) {
	if update, isUpdate := c.args.(system.UpdateContract); isUpdate {
		update.AllowBreaking = true
		c.args = update
	}
	return signer.Execute(ctx, ledger.ContractsContract, c.action, c.args)
}

// plan never undoes what a user has done to a contract.
func plan(name string, wanted image.Image, current ledger.Contract, account string, validated bool) change {
	definition := wanted.Definition()
	if validated && (current.Version == 0 || current.Policy == ledger.PolicyAny) {
		definition.Policy = ledger.PolicyMajority
	}
	switch {
	case current.Version == 0:
		return change{"deployed", "create", system.CreateContract{Name: name, Definition: definition}}
	case current.Disabled:
		return change{result: "left disabled"}
	case current.Owner != account || !system.HasBundledImage(&current):
		return change{result: "left as " + current.Owner + " deployed it"}
	case current.ImageHash == wanted.Hash && definition.Policy == "":
		return change{result: upToDate}
	default:
		result := fmt.Sprintf("upgraded to version %d", current.Version+1)
		return change{
			result, "update", system.UpdateContract{Name: name, Definition: definition, IfVersion: current.Version},
		}
	}
}
