package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// proposable lists the commands that only send a transaction, and so can propose it instead.
var proposable = []string{
	"call", "deploy", "erase", "schedule cancel", "validators add", "validators remove", "fabric import",
	"contract create", "contract update", "contract disable", "contract enable", "contract offer", "contract accept",
	"account create", "account add-key", "account rotate-key", "account revoke-key", "account grant", "account revoke",
	"account set-data", "account delete-data", "account control", "account end-control", "account resign",
	"organisation create", "organisation add-member", "organisation remove-member", "organisation grant",
	"organisation revoke", "proposal create", "proposal approve", "proposal withdraw", "proposal cancel",
	"group create", "group add-member", "group remove-member", "group add-owner", "group remove-owner",
}

// checkFor refuses --for where the command would go on as the user.
func checkFor(command *kong.Context) error {
	name := command.Command()
	given := slices.ContainsFunc(command.Path, func(part *kong.Path) bool {
		return part.Flag != nil && part.Flag.Name == "for"
	})
	isIt := func(known string) bool { return strings.HasPrefix(name+" ", known+" ") }
	if given && !slices.ContainsFunc(proposable, isIt) {
		return errors.New("--for is for a command that only sends a transaction, which this one does not")
	}
	return nil
}

// proposed ends a command whose actions have become a proposal. It is no failure: withSession prints it in place of
// the outcome that the command was waiting for.
type proposed struct {
	system.Proposal
	// Outer are the proposals that it has made, approved or otherwise changed by running, the outermost last.
	Outer []system.Proposal `json:"outer,omitempty"`
	// APIKey is one that the actions would add.
	APIKey        string      `json:"api_key,omitzero"`
	TransactionID ledger.Hash `json:"transaction_id"`
	BlockNum      int64       `json:"block_num"`
}

func (p *proposed) Error() string { return "proposed as " + p.ID.String() }

func (p *proposed) print(output Output) error {
	return output.Print(p, func(w io.Writer) {
		printRow(w, "proposal", p.ID)
		printRow(w, "account", p.Account)
		printRow(w, "status", p.Status)
		printRow(w, "approvals", fmt.Sprintf("%d of %d", len(p.Approvals), p.Control.Threshold))
		for _, outer := range p.Outer {
			printRow(w, "outer", fmt.Sprintf("%s of %s is %s, with %d of %d", outer.ID, outer.Account, outer.Status,
				len(outer.Approvals), outer.Control.Threshold))
		}
		if p.APIKey != "" {
			printRow(w, "API key", p.APIKey+" (it works once the proposal has run)")
		}
	})
}

// propose returns a *proposed unless it fails. For an account that the user controls through others, it proposes
// that the nearest of them propose.
func (s *Session) propose(ctx context.Context, how sending, args system.Propose) error {
	sender, err := s.whoami(ctx)
	if err != nil {
		return err
	}
	through, err := s.wayTo(ctx, sender, args.Account)
	if err != nil {
		return err
	}
	for _, account := range through {
		note("you control %s through %s, whose controllers are asked first", args.Account, account)
		args.Actions, args.Account = []ledger.Action{system.Proposals("propose", args)}, account
	}
	return s.sendProposal(ctx, how, system.Proposals("propose", args))
}

// wayTo lists the accounts between a controlled one and the user, beginning at its own controller.
func (s *Session) wayTo(ctx context.Context, sender, target string) ([]string, error) {
	before := map[string]string{sender: ""}
	for queue := []string{sender}; len(queue) > 0 && before[target] == ""; queue = queue[1:] {
		var account ledger.Account
		if _, err := s.Ledger.State(ctx, ledger.AccountKey(queue[0]), &account); err != nil {
			return nil, err
		}
		for _, name := range account.Controls {
			if _, seen := before[name]; !seen {
				before[name], queue = queue[0], append(queue, name)
			}
		}
	}
	var through []string
	for name := before[target]; name != sender && name != ""; name = before[name] {
		through = append(through, name)
	}
	return through, nil
}

// sendProposal sends an action of sys.proposals as the user, and returns a *proposed unless it fails.
func (s *Session) sendProposal(ctx context.Context, how sending, action ledger.Action) error {
	how.governed, how.patience = true, 0
	result, err := s.sendOwn(ctx, how, action)
	if err != nil {
		return err
	}
	made := &proposed{TransactionID: result.ID, BlockNum: result.BlockNum}
	if err := jsonx.Unmarshal(result.Result, &made.Proposal); err != nil {
		return err
	}
	for _, ran := range result.Actions[1:] {
		if ran.Receiver != ledger.ProposalsContract || jsonx.IsNull(ran.Result) {
			continue
		}
		var outer system.Proposal
		if err := jsonx.Unmarshal(ran.Result, &outer); err != nil {
			return err
		}
		made.Outer = append(made.Outer, outer)
	}
	return made
}
