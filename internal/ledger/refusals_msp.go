package ledger

// mspRefusals are those of sys.fabric, of Fabric clients' identities, and of endorsement policies.
var mspRefusals = map[string]refusal{
	"chaincode_only": {403, "contract",
		"a Fabric client can call only the chaincode that its proposal names, and that is not %q", ""},
	"endorsement_policy/definition": {422, "contract policy",
		"nothing would make sure of %s's endorsement policy %s: give the organisations that it names validators and " +
			"the contract a policy that needs their votes, or deploy with --unendorsed", ""},
	"endorsement_policy/form": {422, "contract",
		"%s has an endorsement policy that cannot be enforced: %s", "it is malformed, or not a signature policy"},
	"endorsement_policy/write": {403, "contract policy",
		"this change to %s needs the endorsement %s, and the caller's MSP and the contract's validators do not make " +
			"sure of that; where validators vote, only a caller who signs counts", ""},
	"limit_exceeded/endorsement": {422, "limit",
		"checking the endorsement policies takes more than %s steps; name fewer organisations", ""},
	"invalid_identity/expired": {403, "msp from until",
		"the certificate of this client of %s is valid from %s until %s", ""},
	"invalid_identity/form": {403, "msp",
		"the identity of this client of %.80s cannot be used: %s", "it is no X.509 certificate that the ledger takes"},
	"invalid_identity/organisation": {403, "msp organisation",
		"%s is not the MSP of %q", ""},
	"invalid_identity/revoked": {403, "msp",
		"%s has revoked this client's certificate, or that of its CA", ""},
	"invalid_identity/role": {403, "msp role",
		"this certificate of %s has the role %s; only clients and admins call chaincode", ""},
	"invalid_identity/unit": {403, "msp",
		"the organisational units of this certificate are not those that %s asks for", ""},
	"invalid_identity/unknown_msp": {403, "msp",
		"the ledger has no CA for the MSP %.80q; add it with indenture fabric msp add", ""},
	"invalid_identity/untrusted": {403, "msp",
		"no CA of %s that may issue identities has issued this certificate", ""},
	"invalid_msp": {422, "msp",
		"the MSP %.80q cannot be set: %s", "its id, certificates, units or CRLs are not valid"},
	"msp_taken/id": {409, "msp organisation",
		"the MSP %s belongs to %q", ""},
	"msp_taken/organisation": {409, "organisation msp",
		"%q has the MSP %s, and an organisation has one for good", ""},
	"msp_not_reserved": {403, "msp organisation",
		"chaincode trusts an MSP's id, so an admin of the ledger must first reserve %s for %q: " +
			"indenture fabric msp reserve", ""},
	"proposal_time": {400, "time",
		"the proposal is dated %s, more than 15 minutes from the ledger's time; check the client's clock", ""},
}
