package proposals

import (
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// newBody checks what is proposed, and notes the version of each contract that it concerns.
func newBody(c *contract.Context, args system.Propose) (*system.ProposalBody, error) {
	if len(args.Description) > system.MaxDescriptionBytes {
		return nil, ledger.Refuse("invalid_proposal/description", system.MaxDescriptionBytes)
	}
	if err := ledger.NormalizeActions(args.Actions); err != nil {
		return nil, ledger.Refuse("invalid_proposal/actions", err)
	}
	body := &system.ProposalBody{Description: args.Description, Actions: args.Actions, Versions: map[string]int{}}
	for i := range body.Actions {
		action := &body.Actions[i]
		if err := c.Authority().Inspect(c.Ctx, args.Account, action); err != nil {
			return nil, err
		}
		name := action.Contract
		if name == ledger.ContractsContract {
			var target system.EnableContract
			_ = jsonx.Unmarshal(action.Args, &target) // Inspect has checked the args
			name = target.Name
		}
		if ledger.IsSystemName(name) || ledger.CheckName(name) != nil {
			continue
		}
		version, err := versionOf(c, name)
		if err != nil {
			return nil, err
		}
		body.Versions[name] = version
	}
	return body, nil
}

func versionOf(c *contract.Context, name string) (int, error) {
	var record ledger.Contract
	_, err := c.Get(ledger.ContractKey(name), &record)
	return record.Version, err
}

func loadBody(c *contract.Context, id ledger.Hash) (*system.ProposalBody, error) {
	var body system.ProposalBody
	found, err := c.Get(system.ProposalBodyKey(id), &body)
	if err == nil && !found {
		return nil, ledger.Refuse("unknown_proposal", id)
	}
	return &body, err
}

// run has the actions follow this call, unless they would meet other code than was approved. If one of them
// refuses, so does the whole transaction, and the proposal stays as it was.
func run(c *contract.Context, p *system.Proposal, mandate contract.Mandate) error {
	body, err := loadBody(c, p.ID)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(body.Versions)) {
		version, err := versionOf(c, name)
		if err != nil {
			return err
		}
		if version != body.Versions[name] {
			return ledger.Refuse("proposal_outdated", name, version, body.Versions[name])
		}
	}
	mandate.Account, mandate.Actions, mandate.Proposed = p.Account, body.Actions, p.Created
	c.Run = &mandate
	return nil
}
