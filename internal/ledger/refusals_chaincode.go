package ledger

// chaincodeRefusals are those of the definitions and calls of contracts with the protocol fabric.
var chaincodeRefusals = map[string]refusal{
	"already_initialized": {422, "chaincode",
		"chaincode '%s' is already initialized but called as init", ""},
	"init_not_required": {422, "chaincode",
		"chaincode '%s' does not require initialization but called as init", ""},
	"invalid_effect/chaincode": {422, "",
		"chaincode can only write its keys, set one event and call other chaincode", ""},
	"invalid_effect/key_policy": {422, "",
		"a called chaincode set the policy of a key that does not exist; write the key in the same call", ""},
	"invalid_protocol/chaincode": {400, "",
		`a contract has the protocol fabric if its ABI has the member "fabric", and only then`, ""},
	"limit_exceeded/chaincode_key": {422, "size limit",
		"the chaincode used a key of %s bytes, and a key can have %s; the bytes 00 and 01 count twice", ""},
	"name_taken/chaincode": {409, "channel chaincode contract",
		"on the channel %q, the chaincode %q is the contract %q; choose another channel or chaincode name, " +
			"or have an admin disable that contract and then deploy this one", ""},
	"not_initialized": {422, "chaincode",
		"chaincode '%s' has not been initialized for this version, must call as init first: " +
			`send {"args": [...], "init": true}`, ""},
	"response_changed": {409, "",
		"the chaincode's response is no longer the one that was endorsed; endorse the transaction again", ""},
	"unguarded_caller": {403, "caller callee",
		"%s has the policy any, so it cannot have the guarded chaincode %s write for its client; " +
			"give the caller a policy that needs votes", ""},
	"unsupported_query": {422, "reason",
		"the chaincode made a query that this ledger cannot answer: %s", ""},
}
