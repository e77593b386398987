package coordinator

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
)

// The limits of a request.
const (
	MaxLegs        = 32
	DefaultTimeout = 10 * time.Second
	MaxTimeout     = time.Minute
)

// Request asks for a coordination.
type Request struct {
	plan
	// Propose stores it without starting it, so that owners can authorise their legs first.
	Propose bool `json:"propose"`
}

type plan struct {
	Parts []Part `json:"participants"`
	// Timeout bounds the wait for the answer to each message.
	Timeout string `json:"timeout"`
}

// legs checks the plan, and fills in its defaults.
func (p *plan) legs(requester string, known directory) ([]Leg, error) {
	p.Timeout = cmp.Or(p.Timeout, DefaultTimeout.String())
	if timeout, err := time.ParseDuration(p.Timeout); err != nil || timeout <= 0 || timeout > MaxTimeout {
		return nil, problem.Invalid("timeout must be a duration such as 5s, above zero and at most %.0fs",
			MaxTimeout.Seconds())
	}
	if len(p.Parts) == 0 || len(p.Parts) > MaxLegs {
		return nil, problem.Invalid("participants must list 1 to %d {name, changes}, not %d", MaxLegs, len(p.Parts))
	}
	legs := make([]Leg, len(p.Parts))
	for i := range p.Parts {
		part := &p.Parts[i]
		participant, err := known.find(part.Name, requester)
		if err != nil {
			return nil, err
		}
		if err := part.check(participant); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(p.Parts[:i], func(other Part) bool {
			return other.Name == part.Name && other.Contract == part.Contract
		}) {
			return nil, problem.Invalid("%s is named twice; give all its changes together",
				strings.TrimSpace(part.Name+" "+part.Contract))
		}
		legs[i] = Leg{*part, Progress{Coordinator: participant.Coordinator}}
	}
	return legs, nil
}

func (p *Part) check(participant Participant) error {
	if jsonx.IsNull(p.Changes) {
		return problem.Invalid("%s has no changes", p.Name)
	}
	if _, err := locks.ParseLease(p.Lease); err != nil {
		return problem.Invalid("the lease at %s must be a duration such as 30s, above zero and at most %.0fh", p.Name,
			locks.MaxLease.Hours())
	}
	if participant.Kind == KindHTTP {
		if p.Contract != "" {
			return problem.Invalid("%s is not a ledger, so it has no contracts", p.Name)
		}
		return nil
	}
	p.Contract = cmp.Or(p.Contract, ledger.LocksContract)
	if !slices.Contains(participant.Contracts, p.Contract) {
		return problem.Invalid("the operator lets these contracts of %s take part, and not %q: %s",
			p.Name, p.Contract, strings.Join(participant.Contracts, ", "))
	}
	return nil
}
