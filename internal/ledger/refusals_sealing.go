package ledger

// sealingRefusals are those that come of audiences and erasure.
var sealingRefusals = map[string]refusal{
	CodeSealed: {422, "",
		"the reason is sealed; the transaction's sender can see it", ""},
	"invalid_effect/audience": {422, "",
		"%v", "an audience is malformed"},
	"invalid_effect/audience_group": {422, "group",
		"an audience names the group %q, which does not exist", ""},
	"invalid_effect/audience_key": {422, "key",
		"the call gives key %q an audience, and does not write it", ""},
	"invalid_effect/audience_public": {422, "action",
		`%s is not private, so its args have no audience to add to; mark it "private" in the ABI`, ""},
	"not_confidential/audience": {422, "contract",
		`%s gave something an audience, and its ABI has no member "private"; add one, true or false`, ""},
	"not_confidential/listener": {422, "contract",
		`%s would be notified of a private action, and its ABI has no member "private"`, ""},
	"not_confidential/update": {409, "contract",
		`%s may hold sealed values, so its ABI must keep a member "private", true or false`, ""},
	"would_disclose/action": {422, "contract action",
		"a private call sent %s.%s, which is public; have the call say disclose if it means that", ""},
	"would_disclose/constructor": {400, "",
		`a constructor's args are public, and init is private; give it none, or mark it "private": false`, ""},
	"would_disclose/write": {422, "key",
		`a private call wrote the public key %q; give the key an audience, or "public"`, ""},
	"sealing_unvalidated": {409, "contract",
		"%s has a policy that needs validators, and names none that may see its sealed parts", ""},
}
