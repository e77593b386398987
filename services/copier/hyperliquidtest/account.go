package hyperliquidtest

import (
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
)

// firstRequests is how many orders an address may send before it has traded.
const firstRequests = 10_000

// account has an equity that trades leave alone, so that a test can tell the size of every copy.
type account struct {
	mode          string
	funds, cash   map[string]decimal.Decimal // by dex
	positions     map[string]position
	fills, slices []row
	orders        map[string]object // by client id
	stops         []object
	refusal       string

	volume                decimal.Decimal
	requests, lastRequest int64

	// lastStates are given again for the next staleReads.
	lastStates map[string]object
	staleReads int
}

type position struct{ size, entry, funding decimal.Decimal }

type row struct {
	hyperliquid.WireFill
	raw jsonx.Raw
}

func (s *Server) account(user string) *account {
	user = strings.ToLower(user)
	if s.accounts[user] == nil {
		s.accounts[user] = &account{mode: "default", funds: map[string]decimal.Decimal{},
			cash: map[string]decimal.Decimal{}, positions: map[string]position{},
			orders: map[string]object{}, lastStates: map[string]object{}}
	}
	return s.accounts[user]
}

func (a *account) pooled() bool { return a.mode == "unifiedAccount" || a.mode == "portfolioMargin" }

func (a *account) spot() (total decimal.Decimal) {
	if a.pooled() {
		for _, funds := range a.funds {
			total = total.Add(funds)
		}
	}
	return total
}

func (a *account) requestCap() int64 { return firstRequests + int64(a.volume.Float()) }

// Open makes an account with some USDC, and returns its address.
func (s *Server) Open(equity string) string {
	defer s.lock()()
	address := fmt.Sprintf("0xabcdef%034x", len(s.accounts)+1)
	s.account(address).funds[""] = decimal.Must(equity)
	return address
}

// SetFunds sets what an account has on a dex. The venue's own has no name.
func (s *Server) SetFunds(user, dex, funds string) {
	defer s.lock()()
	s.account(user).funds[dex] = decimal.Must(funds)
}

// SetMode sets what userAbstraction says of an account. A unified account's funds all show as spot.
func (s *Server) SetMode(user, mode string) {
	defer s.lock()()
	s.account(user).mode = mode
}

// SetAllowance leaves an address so many orders, as if its owner had sent the others.
func (s *Server) SetAllowance(user string, left int64) {
	defer s.lock()()
	a := s.account(user)
	a.requests, a.lastRequest = a.requestCap()-left, s.millis()
}

// Refuse has an account's orders refused with a message. An empty one lets them through again.
func (s *Server) Refuse(user, message string) {
	defer s.lock()()
	s.account(user).refusal = message
}

// Lag answers so many reads of an account's state with the last one, as a server that has fallen behind does.
func (s *Server) Lag(user string, reads int) {
	defer s.lock()()
	s.account(user).staleReads = reads
}

// Position returns what an account holds of a coin.
func (s *Server) Position(user, coin string) string {
	defer s.lock()()
	return s.account(user).positions[coin].size.String()
}

// PayFunding has every long position in a coin pay so much a unit, and every short one receive it.
func (s *Server) PayFunding(coin, perUnit string) {
	defer s.lock()()
	for _, a := range s.accounts {
		p := a.positions[coin]
		paid := p.size.Mul(decimal.Must(perUnit))
		p.funding = p.funding.Add(paid)
		a.positions[coin], a.cash[dexOf(coin)] = p, a.cash[dexOf(coin)].Sub(paid)
	}
}
