package abi

// strictness is all that differs between versions of the rules. It decides which ABIs are accepted, and never what an
// accepted one admits.
type strictness struct {
	// onlyRE2 refuses the patterns that need package regex.
	onlyRE2 bool
	// noIdleKeywords refuses a keyword that would check nothing.
	noIdleKeywords bool
	// suggests adds the member that was meant to a refusal. Validators of release 1 compare its words.
	suggests bool
}

// Load reads an ABI that a ledger has stored. It accepts all that any version of the rules has accepted.
func Load(doc []byte) (*ABI, error) { return read(doc, strictness{}) }

// CheckV1 reads a new ABI under version 1 of the rules.
func CheckV1(doc []byte) (*ABI, error) { return read(doc, strictness{onlyRE2: true}) }

// CheckV2 reads a new ABI under version 2 of the rules.
func CheckV2(doc []byte) (*ABI, error) {
	return read(doc, strictness{noIdleKeywords: true, suggests: true})
}
