package interpret

// This file holds what chaincode has written against its endorsement policies.

import (
	"cmp"
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// endorsee is a chaincode that has run for a caller of an MSP.
type endorsee struct {
	*loaded
	caller string
}

func (a *Attempt) noteEndorsee(current *invocation) {
	called := endorsee{current.callee, current.call.Fabric.Creator.MSP}
	if !called.abi.Fabric().Unendorsed && !slices.ContainsFunc(a.endorsees, func(known endorsee) bool {
		return known.is(called.loaded) && known.caller == called.caller
	}) {
		a.endorsees = append(a.endorsees, called)
	}
}

// checkEndorsements goes by the transaction's final writes, so a checker that plays them back comes to the same.
func (a *Attempt) checkEndorsements(ctx context.Context) error {
	if err := a.checkRoutes(); err != nil {
		return err
	}
	for _, called := range a.endorsees {
		policies, err := a.policiesOf(ctx, called)
		if err != nil {
			return err
		}
		if len(policies) == 0 {
			continue
		}
		endorsers, err := fabric.EndorsersOf(ctx, a.get, called.Contract)
		if err != nil {
			return err
		}
		// Validators are there to check the executor, so its word for an API key is no endorsement.
		if endorsers.Vote() && (a.request.Auth == ledger.AuthAPIKey || a.unsignedRun) && !a.request.Unchecked {
			called.caller = ""
		}
		for _, source := range policies {
			policy, err := source.parse()
			if err != nil {
				return ledger.Refuse("endorsement_policy/form", called.Name, err)
			}
			if err := endorsers.Require(policy, called.caller); err != nil {
				return err
			}
		}
	}
	return nil
}

// policySource is a policy as a definition spells it, or else as a key has it.
type policySource struct{ text, wire string }

func (s policySource) parse() (*fabric.Policy, error) {
	if s.text != "" {
		return fabric.ParsePolicy(s.text)
	}
	return fabric.UnmarshalPolicy([]byte(s.wire))
}

// policiesOf lists those that decide on a chaincode's writes. As on Fabric, the one that a key had before the
// transaction comes first, then its collection's, and then the chaincode's. The last also decides where it has
// only set an event, or had another chaincode write.
func (a *Attempt) policiesOf(ctx context.Context, called endorsee) (policies []policySource, _ error) {
	definition := called.abi.Fabric()
	var collections []string
	var metadata []ledger.Key
	for key := range a.writes { // in any order
		if collection, at, guarded := fabric.Guarded(key.Key); guarded && key.Contract == called.Name {
			collections = append(collections, collection)
			metadata = append(metadata, ledger.Key{Contract: called.Name, Key: at})
		}
	}
	if len(metadata) == 0 {
		_, initialized := a.writes[ledger.Key{Contract: called.Name, Key: fabric.InitializedKey}]
		if definition.EndorsementPolicy != "" &&
			(initialized || a.hasEmitted(called.Name) || a.hasWrittenThrough(called.Name)) {
			policies = append(policies, policySource{text: definition.EndorsementPolicy})
		}
		return policies, nil
	}
	stored, err := a.originalMetadata(ctx, called.Name, metadata)
	if err != nil {
		return nil, err
	}
	for i, key := range metadata {
		source := policySource{text: definition.EndorsementPolicy}
		if value := stored[key]; value != nil && fabric.KeyPolicy(value) != nil {
			source = policySource{wire: string(fabric.KeyPolicy(value))}
		} else if collection := definition.Collection(collections[i]); collection != nil {
			source.text = cmp.Or(collection.EndorsementPolicy, source.text)
		}
		if source != (policySource{}) {
			policies = append(policies, source)
		}
	}
	slices.SortFunc(policies, func(x, y policySource) int {
		return cmp.Or(cmp.Compare(x.text, y.text), cmp.Compare(x.wire, y.wire))
	})
	return slices.Compact(policies), nil
}

func (a *Attempt) hasEmitted(name string) bool {
	return slices.ContainsFunc(a.Receipt.Actions, func(ran ledger.Trace) bool {
		return ran.Receiver == name && len(ran.Events) > 0
	})
}

// originalMetadata returns a map that has the keys' values from before the transaction.
func (a *Attempt) originalMetadata(
	ctx context.Context, name string, keys []ledger.Key,
) (map[ledger.Key]jsonx.Raw, error) {
	marker := ledger.Key{Contract: name, Key: fabric.KeyPoliciesKey}
	if err := a.loadOriginals(ctx, []ledger.Key{marker}); err != nil || a.Reads.Values[marker] == nil {
		return nil, err
	}
	return a.Reads.Values, a.loadOriginals(ctx, keys)
}
