package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// RoleAuditor sees every sealed part. No other role does.
const RoleAuditor = "auditor"

// MaxAudienceNames bounds one audience. A group or an organisation stands for more readers.
const MaxAudienceNames = 100

// GroupPrefix makes a group's name the name of an audience.
const GroupPrefix = "group:"

// Audience is those who may see something: sorted names with commas between. A name is that of an account, a
// contract or an organisation, ORGANISATION/ROLE, or group:NAME. The empty Audience seals nothing.
type Audience string

const (
	// Nobody leaves only auditors, and the contract that owns the value.
	Nobody Audience = "-"
	// Public is how a contract says that it means no audience. It is never stored.
	Public Audience = "*"
	// malformed stands for a list that cannot be an audience, so that its call is refused and not aborted.
	malformed Audience = "!"
)

// NewAudience makes the audience of some names. Check says whether they were good.
func NewAudience(names ...string) Audience {
	if len(names) == 0 {
		return Nobody
	}
	if !slices.IsSorted(names) || len(names) > 1 && hasRepeat(names) {
		names = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	if len(names) > MaxAudienceNames || slices.ContainsFunc(names, isNoAudienceName) {
		return malformed
	}
	return Audience(strings.Join(names, ","))
}

func hasRepeat(sorted []string) bool {
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return true
		}
	}
	return false
}

func isNoAudienceName(name string) bool {
	if organisation, role, isRole := strings.Cut(name, "/"); isRole {
		return CheckName(organisation) != nil || CheckName(role) != nil
	}
	return CheckName(strings.TrimPrefix(name, GroupPrefix)) != nil
}

// Check says why a list was no audience.
func (a Audience) Check() error {
	if a == malformed {
		return fmt.Errorf(`an audience is "public", or a list of at most %d names such as alice, acme/approver `+
			"and group:deal-7", MaxAudienceNames)
	}
	return nil
}

// Names lists the names in order.
func (a Audience) Names() []string {
	if a == "" || a == Nobody {
		return []string{}
	}
	return strings.Split(string(a), ",")
}

// Has reports whether a name is listed. It does not look into groups.
func (a Audience) Has(name string) bool {
	for listed := range strings.SplitSeq(string(a), ",") {
		if listed == name {
			return name != "" && a != Nobody
		}
	}
	return false
}

// Groups lists the groups among the names, without their prefix.
func (a Audience) Groups() (groups []string) {
	if !strings.Contains(string(a), GroupPrefix) {
		return nil
	}
	for name := range strings.SplitSeq(string(a), ",") {
		if group, isGroup := strings.CutPrefix(name, GroupPrefix); isGroup {
			groups = append(groups, group)
		}
	}
	return groups
}

// With returns the names of both.
func (a Audience) With(other Audience) Audience {
	switch {
	case other == "" || other == a:
		return a
	case a == "" || a == Nobody || other != Public && other.Has(string(a)):
		return other
	}
	return NewAudience(append(a.Names(), other.Names()...)...)
}

// MarshalJSON implements json.Marshaler.
func (a Audience) MarshalJSON() ([]byte, error) { return a.append(nil, ""), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (a *Audience) UnmarshalJSON(data []byte) error {
	var names []string
	switch {
	case string(data) == "null":
		*a = ""
	case string(data) == `"public"`:
		*a = Public
	case jsonx.Unmarshal(data, &names) != nil:
		*a = malformed
	default:
		*a = NewAudience(names...)
	}
	return nil
}

// append needs no escapes, since names have none.
func (a Audience) append(b []byte, member string) []byte {
	b = append(b, member...)
	switch a {
	case "", Public:
		return append(b, `"public"`...)
	case Nobody:
		return append(b, "[]"...)
	}
	opening := `["`
	for name := range strings.SplitSeq(string(a), ",") {
		b, opening = append(append(b, opening...), name...), `","`
	}
	return append(b, `"]`...)
}

// sealMark begins the stored form of a sealed value. No JSON begins so, and so code that has forgotten about
// sealed values fails on one, and does not show it.
const sealMark = '~'

// SealValue returns a value as the state holds it: the mark, the audience, a space and the value. Without an
// audience that is the value itself, and a nil value stays nil.
func SealValue(value jsonx.Raw, audience Audience) jsonx.Raw {
	if audience == "" || value == nil {
		return value
	}
	stored := make([]byte, 0, len(audience)+len(value)+2)
	return append(append(append(append(stored, sealMark), audience...), ' '), value...)
}

// IsSealedValue reports whether a stored value has an audience.
func IsSealedValue(stored jsonx.Raw) bool { return len(stored) > 0 && stored[0] == sealMark }

// Unseal undoes SealValue. An erased value is nil, and has its audience.
func Unseal(stored jsonx.Raw) (jsonx.Raw, Audience) {
	if !IsSealedValue(stored) {
		return stored, ""
	}
	audience, value, _ := bytes.Cut(stored[1:], []byte{' '})
	if len(value) == 0 {
		value = nil
	}
	return value, Audience(audience)
}

// Owner returns the contract whose data a key holds. That of a scheduled action or an index entry is in its name.
func (k Key) Owner() string {
	switch kind, rest, _ := strings.Cut(k.Key, ":"); {
	case k.Contract == IndexContract:
		return kind
	case k.Contract != ScheduleContract || kind != "action" && kind != "due":
		return k.Contract
	default:
		if kind == "due" {
			_, rest, _ = strings.Cut(rest, ":")
		}
		owner, _, _ := strings.Cut(rest, ":")
		return owner
	}
}

// ErrErased means that a transaction cannot be run again, since a value that it read has been erased.
var ErrErased = errors.New("a value that it read has been erased")

// Stored returns what the state holds after the write, or nil.
func (w *Write) Stored() jsonx.Raw {
	switch {
	case w.Erased:
		return SealValue(jsonx.Raw{}, w.Audience)
	case jsonx.IsNull(w.Value):
		return nil
	}
	return SealValue(w.Value, w.Audience)
}
