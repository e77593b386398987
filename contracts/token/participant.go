package token

import (
	"cmp"
	"encoding/json"
	"slices"

	indenture "github.com/indenture/indenture/sdk/go"
)

// MaxLegs bounds the changes of one prepare.
const MaxLegs = 100

// Global is the record of one coordinator's global id. It is kept for good, to answer repeats.
type Global struct {
	Version int    `json:"v"`
	State   string `json:"state"`
	// Legs are sorted.
	Legs []Leg `json:"legs,omitempty"`
	// Private is set if a private call has made the record, which is then for the coordinator alone.
	Private bool `json:"private,omitempty"`
}

func globalKey(coordinator, globalID string) string { return "global:" + coordinator + ":" + globalID }

// The messages of the participant protocol, whose sender is the coordinator.
type (
	prepareArgs struct {
		GlobalID string `json:"global_id"`
		// OnBehalfOf gives no rights here: each leg has its owner's word.
		OnBehalfOf string          `json:"on_behalf_of,omitempty"`
		Changes    json.RawMessage `json:"changes"`
	}
	commitArgs struct {
		GlobalID string `json:"global_id"`
	}
	rollbackArgs struct {
		GlobalID string          `json:"global_id"`
		Changes  json.RawMessage `json:"changes,omitempty"`
	}
)

type answer struct {
	State string `json:"state"`
}

func prepare(c *indenture.Call, args prepareArgs) error {
	legs, err := parseLegs(args.Changes)
	if err != nil {
		return err
	}
	switch global := loadGlobal(c, c.Sender, args.GlobalID); {
	case global.State == rolledBack:
		return tooLate(args.GlobalID, global.State)
	case global.State == "":
	case slices.EqualFunc(legs, global.Legs, func(a, b Leg) bool {
		return compareLegs(a, b) == 0 && a.Amount.Cmp(b.Amount) == 0
	}):
		c.Return(answer{global.State})
		return nil
	default:
		return indenture.Refuse("global_id_reused", "the global id %q was prepared with other changes", args.GlobalID)
	}
	for i, held := range loadHolds(c, args.GlobalID, legs) {
		if leg := legs[i]; held.State != authorised || held.Amount.Cmp(leg.Amount) != 0 {
			return indenture.Refuse("leg_not_authorised", "%s has no hold of %s %s for %s under the global id %q of %s",
				leg.From, leg.Amount, leg.Symbol, leg.To, args.GlobalID, c.Sender)
		}
		if held.To == systemAccount { // release 1 took such a hold
			return refuseSystemAccount()
		}
		held.enter(c, prepared)
	}
	saveGlobal(c, args.GlobalID, Global{State: prepared, Legs: legs, Private: c.Private})
	return nil
}

func commitPrepared(c *indenture.Call, args commitArgs) error {
	switch global := loadGlobal(c, c.Sender, args.GlobalID); global.State {
	case "":
		return indenture.Refuse("not_prepared", "%s has prepared nothing under the global id %q", c.Sender,
			args.GlobalID)
	case rolledBack:
		return tooLate(args.GlobalID, global.State)
	default:
		saveGlobal(c, args.GlobalID, Global{State: committed, Legs: global.Legs, Private: global.Private})
		endHolds(c, args.GlobalID, global.Legs, committed)
		return nil
	}
}

// rollbackPrepared leaves a marker where nothing is prepared, which refuses a prepare that is still
// on its way, and then releases the holds that changes names.
func rollbackPrepared(c *indenture.Call, args rollbackArgs) error {
	global := loadGlobal(c, c.Sender, args.GlobalID)
	switch global.State {
	case committed:
		return tooLate(args.GlobalID, global.State)
	case "":
		global.Legs, _ = parseLegs(args.Changes) // changes that no prepare takes must not stop its rollback
		global.Private = c.Private
	}
	saveGlobal(c, args.GlobalID, Global{State: rolledBack, Private: global.Private})
	endHolds(c, args.GlobalID, global.Legs, released)
	return nil
}

// endHolds skips the holds that are gone, which makes a repeat harmless.
func endHolds(c *indenture.Call, globalID string, legs []Leg, state string) {
	for _, held := range loadHolds(c, globalID, legs) {
		if held.State != "" {
			held.end(c, state)
		}
	}
}

// loadHolds returns the sender's hold for each leg, without a state where there is none.
func loadHolds(c *indenture.Call, globalID string, legs []Leg) []Hold {
	keys := make([]indenture.Key, len(legs))
	for i, leg := range legs {
		keys[i].Key = holdKey(c.Sender, globalID, leg)
	}
	holds := make([]Hold, len(legs))
	for i, item := range c.GetMany(keys...) {
		item.Decode(&holds[i])
	}
	return holds
}

func loadGlobal(c *indenture.Call, coordinator, globalID string) (global Global) {
	c.Get(globalKey(coordinator, globalID), &global)
	return global
}

func saveGlobal(c *indenture.Call, globalID string, global Global) {
	global.Version = 1
	if global.Private {
		c.PutFor(indenture.For(c.Sender), globalKey(c.Sender, globalID), global)
	} else {
		secrecy{}.put(c, globalKey(c.Sender, globalID), global)
	}
	c.Return(answer{global.State})
}

// parseLegs sorts them, so that the order given makes no difference.
func parseLegs(changes json.RawMessage) ([]Leg, error) {
	var legs []Leg
	if err := indenture.Unmarshal(changes, &legs); err != nil || len(legs) == 0 || len(legs) > MaxLegs {
		return nil, indenture.Refuse("invalid_args", "changes must be a list of 1 to %d {from, to, amount, symbol}",
			MaxLegs)
	}
	slices.SortFunc(legs, compareLegs)
	for i, leg := range legs {
		if !isKeyPart(leg.From, 64) || !isKeyPart(leg.To, 64) || !isKeyPart(leg.Symbol, 32) {
			return nil, indenture.Refuse("invalid_args", "each change needs the accounts from and to, and a symbol")
		}
		if i > 0 && compareLegs(leg, legs[i-1]) == 0 {
			return nil, indenture.Refuse("invalid_args", "%s pays %s to %s twice; give the sum", leg.From, leg.Symbol,
				leg.To)
		}
	}
	return legs, nil
}

func isKeyPart(text string, maxBytes int) bool {
	return text != "" && len(text) <= maxBytes &&
		!slices.ContainsFunc([]byte(text), func(c byte) bool { return c == ':' || c == 0 })
}

func compareLegs(a, b Leg) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.To, b.To))
}

func tooLate(globalID, state string) error {
	return indenture.Refuse("already_"+state, "too late for the global id %q, whose state is %s", globalID, state)
}
