package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Limits of the settings.
const (
	MaxListedMarkets   = 500
	maxMarketNameBytes = 128
	maxToleranceBps    = 5000
	maxMultiplier      = 100
	maxEntryAge        = 24 * time.Hour
	maxExitAfter       = 30 * 24 * time.Hour
	maxStopLossBps     = 10_000
)

// Settings are what an owner chooses. An amount of zero sets no limit.
type Settings struct {
	Multiplier   decimal.Decimal `json:"multiplier"`
	ToleranceBps decimal.Decimal `json:"tolerance_bps"`
	// ExitToleranceBps counts only where it is the wider.
	ExitToleranceBps decimal.Decimal `json:"exit_tolerance_bps"`
	MaxEntryAge      Duration        `json:"max_entry_age"`
	MaxOrderValue    decimal.Decimal `json:"max_order_value"`
	MaxPositionValue decimal.Decimal `json:"max_position_value"`
	MaxDailyLoss     decimal.Decimal `json:"max_daily_loss"`
	Markets          []string        `json:"markets"`
	ExcludedMarkets  []string        `json:"excluded_markets"`
	ReduceOnly       bool            `json:"reduce_only"`
	// MaxLeaderRatio bounds a position by the leader's own, so that a leader with nothing to lose cannot
	// make its followers buy much.
	MaxLeaderRatio decimal.Decimal `json:"max_leader_ratio"`
	// ExitAfter is how long an exit waits for the leader's price before it takes the market's. Zero is for ever.
	ExitAfter   Duration        `json:"exit_after"`
	StopLossBps decimal.Decimal `json:"stop_loss_bps"`
	// FixedAmount, if set, is what each order of the leader's is copied for, in place of a proportion.
	FixedAmount decimal.Decimal `json:"fixed_amount"`
	JoinOpen    bool            `json:"join_open"`
	// PaperEquity, if set, is what a paper follow starts with, in place of its follower's balance.
	PaperEquity decimal.Decimal `json:"paper_equity"`
}

// DefaultSettings copy every market in plain proportion.
func DefaultSettings() Settings {
	return Settings{
		Multiplier: one, ToleranceBps: decimal.Int(50), MaxEntryAge: Duration(30 * time.Second),
		MaxLeaderRatio: decimal.Int(10),
	}
}

// With returns the settings after changes, as a person wrote them. Null restores a default.
func (s Settings) With(changes map[string]jsonx.Raw) (Settings, error) {
	var members, defaults map[string]jsonx.Raw
	if err := errors.Join(jsonx.Unmarshal(jsonx.MustMarshal(s), &members),
		jsonx.Unmarshal(jsonx.MustMarshal(DefaultSettings()), &defaults)); err != nil {
		return s, err
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch value := changes[name]; {
		case defaults[name] == nil:
			return s, fmt.Errorf("%.40q is not a setting; they are %s", name,
				strings.Join(slices.Sorted(maps.Keys(defaults)), ", "))
		case jsonx.IsNull(value):
			members[name] = defaults[name]
		case jsonx.Unmarshal(jsonx.MustMarshal(map[string]jsonx.Raw{name: value}), new(Settings)) != nil:
			return s, fmt.Errorf("%s must be written like %s, not %.60s", name, cmp.Or(forms[name], `"1250.5"`), value)
		default:
			members[name] = value
		}
	}
	var changed Settings
	if err := jsonx.Unmarshal(jsonx.MustMarshal(members), &changed); err != nil {
		return s, err
	}
	return changed, changed.check()
}

// forms show how the settings that are not amounts are written.
var forms = map[string]string{
	"max_entry_age": `"30s"`, "exit_after": `"5m"`, "markets": `["BTC"]`, "excluded_markets": `["BTC"]`,
	"reduce_only": "true", "join_open": "true",
}

// check names the first setting that is out of range.
func (s *Settings) check() error {
	const maxAmount = 1e18
	for _, setting := range []struct {
		name  string
		value decimal.Decimal
		most  int64
	}{
		{"multiplier", s.Multiplier, maxMultiplier},
		{"tolerance_bps", s.ToleranceBps, maxToleranceBps},
		{"exit_tolerance_bps", s.ExitToleranceBps, maxToleranceBps},
		{"max_order_value", s.MaxOrderValue, maxAmount},
		{"max_position_value", s.MaxPositionValue, maxAmount},
		{"max_daily_loss", s.MaxDailyLoss, maxAmount},
		{"max_leader_ratio", s.MaxLeaderRatio, maxAmount},
		{"stop_loss_bps", s.StopLossBps, maxStopLossBps},
		{"fixed_amount", s.FixedAmount, maxAmount},
		{"paper_equity", s.PaperEquity, maxAmount},
	} {
		if setting.value.Sign() < 0 || decimal.Int(setting.most).Less(setting.value) {
			return fmt.Errorf("%s must be from 0 to %d, not %s", setting.name, setting.most, setting.value)
		}
		if !setting.value.Truncate(decimal.Places).Equal(setting.value) {
			return fmt.Errorf("%s has at most %d decimal places", setting.name, decimal.Places)
		}
	}
	switch age := time.Duration(s.MaxEntryAge); {
	case s.Multiplier.IsZero():
		return fmt.Errorf("multiplier must be above 0 and at most %d", maxMultiplier)
	case age < time.Second || age > maxEntryAge:
		return fmt.Errorf("max_entry_age must be from 1s to %s, not %s", maxEntryAge, age)
	case s.ExitAfter < 0 || time.Duration(s.ExitAfter) > maxExitAfter:
		return fmt.Errorf("exit_after must be from 0s to %s, not %s", maxExitAfter, time.Duration(s.ExitAfter))
	case len(s.Markets) > MaxListedMarkets || len(s.ExcludedMarkets) > MaxListedMarkets:
		return fmt.Errorf("a list holds at most %d markets", MaxListedMarkets)
	}
	for _, market := range slices.Concat(s.Markets, s.ExcludedMarkets) {
		if err := CheckMarketName(strings.TrimSpace(market)); err != nil {
			return err
		}
	}
	return nil
}

// CheckMarketName says why no venue's market can have a name.
func CheckMarketName(name string) error {
	if name == "" || len(name) > maxMarketNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a market's name has 1 to %d bytes and no control characters, unlike %.40q",
			maxMarketNameBytes, name)
	}
	return nil
}

func (s *Settings) allows(market string) bool {
	same := func(listed string) bool { return strings.EqualFold(strings.TrimSpace(listed), market) }
	return !slices.ContainsFunc(s.ExcludedMarkets, same) &&
		(len(s.Markets) == 0 || slices.ContainsFunc(s.Markets, same))
}

// Duration is written as in "30s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
