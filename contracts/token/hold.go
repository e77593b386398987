package token

import indenture "github.com/indenture/indenture/sdk/go"

// Leg is one payment of a two-phase commit.
type Leg struct {
	From   string            `json:"from"`
	To     string            `json:"to"`
	Amount indenture.Decimal `json:"amount"`
	Symbol string            `json:"symbol"`
}

// Hold is a leg that its owner has authorised. The amount has left the owner's balance, so that
// nothing can stand in the way of its commit. It also holds the args of the event "hold".
type Hold struct {
	Version     int    `json:"v"`
	GlobalID    string `json:"global_id"`
	Coordinator string `json:"coordinator"`
	Leg
	State string `json:"state"`
	// Creator is set if the symbol is private.
	Creator string `json:"creator,omitempty"`
}

// The states of a hold and of a global id. A hold is deleted when it is committed or released.
const (
	authorised = "authorised"
	prepared   = "prepared"
	committed  = "committed"
	rolledBack = "rolled_back"
	released   = "released"
)

// holdKey begins with the owner, who can so list their holds, and ends with the one part that may
// hold a colon.
func holdKey(coordinator, globalID string, leg Leg) string {
	return "hold:" + leg.From + ":" + coordinator + ":" + leg.Symbol + ":" + leg.To + ":" + globalID
}

func (h *Hold) key() string { return holdKey(h.Coordinator, h.GlobalID, h.Leg) }

func (h *Hold) balances() balances { return balances{h.Symbol, secrecy{h.Creator}} }

// holdName tells one of the sender's holds from the others.
type holdName struct {
	GlobalID    string `json:"global_id"`
	Coordinator string `json:"coordinator"`
	To          string `json:"to"`
	Symbol      string `json:"symbol"`
}

type holdArgs struct {
	holdName
	Amount indenture.Decimal `json:"amount"`
}

func (n holdName) by(owner string) Hold {
	leg := Leg{From: owner, To: n.To, Symbol: n.Symbol}
	return Hold{Version: 1, GlobalID: n.GlobalID, Coordinator: n.Coordinator, Leg: leg}
}

func hold(c *indenture.Call, args holdArgs) error {
	token, err := checkAmount(c, args.Symbol, args.Amount)
	if err != nil {
		return err
	}
	wanted := args.by(c.Sender)
	wanted.Amount, wanted.Creator = args.Amount, token.secrecy().creator
	wanted.balances().share(c)
	if earlier := (Hold{}); c.Get(wanted.key(), &earlier) {
		if earlier.Amount.Cmp(args.Amount) != 0 {
			return indenture.Refuse("hold_exists", "%s %s is held for this leg already; release that first",
				earlier.Amount, args.Symbol)
		}
		return nil
	}
	if global := loadGlobal(c, args.Coordinator, args.GlobalID); global.State != "" {
		return tooLate(args.GlobalID, global.State)
	}
	if err := checkParties(c, args); err != nil {
		return err
	}
	wanted.enter(c, authorised)
	return wanted.balances().debit(c, args.Amount)
}

// checkParties keeps contracts from being paid this way: one learns of a payment by a notification,
// which it could refuse, and nothing may refuse a commit.
func checkParties(c *indenture.Call, args holdArgs) error {
	for _, name := range []string{args.Coordinator, args.To} {
		if !c.Exists(name) {
			return indenture.Refuse("unknown_account", "there is no account or contract %q", name)
		}
	}
	if args.To == systemAccount {
		return refuseSystemAccount()
	}
	if !c.GetFrom("sys.accounts", "account:"+args.To, nil) {
		return indenture.Refuse("recipient_is_contract",
			"%s is a contract, and would not learn of this payment; use transfer", args.To)
	}
	return nil
}

func release(c *indenture.Call, args holdName) error {
	held := args.by(c.Sender)
	switch {
	case !c.Get(held.key(), &held):
		return indenture.Refuse("unknown_hold", "%s holds no %s for %s under the global id %q of %s",
			c.Sender, args.Symbol, args.To, args.GlobalID, args.Coordinator)
	case held.State == prepared:
		return indenture.Refuse("hold_is_prepared", "the hold is prepared, so only %s can end it", held.Coordinator)
	}
	held.balances().share(c)
	held.end(c, released)
	return nil
}

func (h *Hold) enter(c *indenture.Call, state string) {
	h.State = state
	h.balances().put(c, h.key(), h, h.From, h.To, h.Coordinator)
	h.balances().emit(c, "hold", h, h.From, h.To, h.Coordinator)
}

// end pays the recipient if state is committed, and otherwise the owner.
func (h *Hold) end(c *indenture.Call, state string) {
	h.State = state
	c.Delete(h.key())
	h.balances().emit(c, "hold", h, h.From, h.To, h.Coordinator)
	if state == committed {
		h.balances().credit(c, h.To, h.Amount)
	} else {
		h.balances().credit(c, h.From, h.Amount)
	}
}
