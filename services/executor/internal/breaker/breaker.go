// Package breaker decides whether a failing contract may be called. It is given the time, does no
// I/O, and is not safe for concurrent use.
package breaker

import (
	"errors"
	"math"
	"slices"
	"time"
)

// Config holds the settings, which are the same for every contract.
type Config struct {
	MaxFailures              int           `env:"INDENTURE_MAX_FAILURES" default:"10" help:"Failures in a row that open a contract's circuit breaker."`
	ResetTimeout             time.Duration `env:"INDENTURE_RESET_TIMEOUT" default:"5s" help:"How long a breaker stays open the first time."`
	ExponentialBackoffFactor float64       `env:"INDENTURE_EXPONENTIAL_BACKOFF_FACTOR" default:"2" help:"By how much each further opening lasts longer."`
	MaxResetTimeout          time.Duration `env:"INDENTURE_MAX_RESET_TIMEOUT" default:"1m" help:"The longest that a breaker stays open."`
	ContractOpeningLimit     int           `env:"INDENTURE_CONTRACT_OPENING_LIMIT" default:"5" help:"Openings in a row past which a contract's waiting transactions are aborted."`
}

// Check says which setting is out of range.
func (c Config) Check() error {
	switch {
	case c.MaxFailures < 1 || c.ContractOpeningLimit < 1:
		return errors.New("--max-failures and --contract-opening-limit must be at least 1")
	case c.ResetTimeout <= 0 || c.MaxResetTimeout <= 0:
		return errors.New("--reset-timeout and --max-reset-timeout must be above zero")
	case c.ExponentialBackoffFactor < 1 || math.IsNaN(c.ExponentialBackoffFactor):
		return errors.New("--exponential-backoff-factor must be at least 1")
	}
	return nil
}

// State is numbered as the metric shows it.
type State int

// The states.
const (
	Closed State = iota
	Open
	HalfOpen
)

func (s State) String() string { return [...]string{"closed", "open", "half_open"}[s] }

const rememberedIncidents = 16

// Breaker guards a contract, or some of its calls. The zero value is closed.
type Breaker struct {
	// Failures and Openings count since the last success.
	Failures, Openings int
	// RetryAt is when an open breaker becomes half open.
	RetryAt time.Time

	onTrial   bool
	incidents []uint64
}

// State returns the state at a time.
func (b *Breaker) State(now time.Time) State {
	switch {
	case b.Openings == 0:
		return Closed
	case now.Before(b.RetryAt):
		return Open
	default:
		return HalfOpen
	}
}

// Admits reports whether Enter would let a call through.
func (b *Breaker) Admits(now time.Time) bool { return b.State(now) != Open && !b.onTrial }

// Enter lets a call through, or not. A trial must end in Succeed, Fail or Abandon.
func (b *Breaker) Enter(now time.Time) (admitted, trial bool) {
	if !b.Admits(now) {
		return false, false
	}
	b.onTrial = b.State(now) == HalfOpen
	return true, b.onTrial
}

// Abandon ends a trial that showed nothing.
func (b *Breaker) Abandon() { b.onTrial = false }

// Succeed records an answer of the contract's own, be it a refusal. Once the breaker has opened,
// only a trial counts: other calls began before that.
func (b *Breaker) Succeed(trial bool) {
	if trial || b.Openings == 0 {
		*b = Breaker{incidents: b.incidents}
	}
}

// Count records a failure that is no reason to open the breaker, however many there have been.
func (b *Breaker) Count(incident uint64) {
	if !slices.Contains(b.incidents, incident) {
		b.note(incident)
	}
}

func (b *Breaker) note(incident uint64) {
	if incident != 0 {
		b.incidents = append(b.incidents[max(0, len(b.incidents)-rememberedIncidents+1):], incident)
	}
	b.onTrial = false
	b.Failures++
}

// Fail records a failure, once for each incident that is not zero. It reports whether the opening
// limit is passed, in which case the breaker starts afresh.
func (b *Breaker) Fail(config Config, now time.Time, trial bool, incident uint64) (givenUp bool) {
	if !trial && (b.Openings > 0 || slices.Contains(b.incidents, incident)) {
		return false
	}
	b.note(incident)
	if b.Failures < config.MaxFailures {
		return false
	}
	if b.Openings == config.ContractOpeningLimit {
		*b = Breaker{incidents: b.incidents}
		return true
	}
	open := float64(config.ResetTimeout) * math.Pow(config.ExponentialBackoffFactor, float64(b.Openings))
	b.RetryAt = now.Add(time.Duration(min(open, float64(config.MaxResetTimeout))))
	b.Openings++
	return false
}
