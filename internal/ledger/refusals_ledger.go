package ledger

// ledgerRefusals are those of sys.ledger and sys.schedule.
var ledgerRefusals = map[string]refusal{
	"ledger_key_required": {403, "action",
		"%s must be sent by sys and signed with the executor's key", ""},
	"invalid_rules": {409, "rules wanted",
		"the rules are at version %s, and cannot be raised to %s", ""},
	"invalid_handover": {400, "",
		"the executor's present key has not handed over to this one; `indenture executor-key prepare` does that", ""},
	"executor_key_in_use": {409, "",
		"the executor's new key must be neither an earlier one, nor the recovery key, nor a validator's", ""},
	"too_many_executor_keys": {409, "limit",
		"a ledger's executor can have at most %s keys, one after another", ""},
	"invalid_quota": {400, "",
		"give rate, stored_bytes or both", ""},
	"not_owner/schedule": {403, "contract",
		"only the owner of %q, or an admin, can cancel what it has scheduled", ""},
	"unknown_schedule": {404, "contract name",
		"%s has scheduled no action under the name %q", ""},
}
