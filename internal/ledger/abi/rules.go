package abi

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// strictness is all that differs between versions of the rules. It decides which ABIs are accepted. Only formats
// decides what an accepted one admits, so a contract's record keeps it.
type strictness struct {
	// onlyRE2 refuses the patterns that need package regex.
	onlyRE2 bool
	// noIdleKeywords refuses a keyword that would check nothing.
	noIdleKeywords bool
	// suggests adds the member that was meant to a refusal. Validators of release 1 compare its words.
	suggests bool
	// firstMembers refuses the members that the first version of the rules lacks.
	firstMembers bool
	// formats checks the keyword "format".
	formats bool
}

// Load reads an ABI that a ledger has stored. It accepts all that any version of the rules has accepted.
// It checks no formats.
func Load(doc []byte) (*ABI, error) { return read(doc, strictness{}) }

// LoadFor is Load for the ABI of one version of a contract, which says whether formats are checked.
func LoadFor(record *ledger.Contract, doc []byte) (*ABI, error) {
	return read(doc, strictness{formats: record.ChecksFormats})
}

// CheckV1 reads a new ABI under version 1 of the rules.
func CheckV1(doc []byte) (*ABI, error) {
	return read(doc, strictness{onlyRE2: true, firstMembers: true})
}

// CheckV2 reads a new ABI under version 2 of the rules.
func CheckV2(doc []byte) (*ABI, error) {
	return read(doc, strictness{noIdleKeywords: true, suggests: true, formats: true})
}

// checkFirstMembers refuses a later member as release 1 did, even one that is null.
func checkFirstMembers(doc []byte) error {
	var first struct {
		Version     jsonx.Raw `json:"abi"`
		Description jsonx.Raw `json:"description"`
		Actions     map[string]struct {
			Description jsonx.Raw `json:"description"`
			Query       jsonx.Raw `json:"query"`
			Args        jsonx.Raw `json:"args"`
			Result      jsonx.Raw `json:"result"`
			Reads       jsonx.Raw `json:"reads"`
			Writes      jsonx.Raw `json:"writes"`
		} `json:"actions"`
		Events map[string]struct {
			Description jsonx.Raw `json:"description"`
			Args        jsonx.Raw `json:"args"`
		} `json:"events"`
		Notifications jsonx.Raw `json:"notifications"`
	}
	if err := jsonx.UnmarshalStrict(doc, &first); err != nil {
		return jsonx.Explain(err)
	}
	return nil
}
