package ledger

// The codes of the refusals that a call waits out, unless its own transaction has caused them.
const (
	CodeMigrating     = "contract_migrating"
	CodeIndexNotReady = "index_not_ready"
)

// collectionRefusals are those of collections and migrations.
var collectionRefusals = map[string]refusal{
	"already_migrated": {409, "action version",
		"the state has been as %q leaves it since version %s, and no migration runs twice; rename it to run it", ""},
	"contract_migrating": {503, "contract",
		"contract %[1]s is migrating its state; `indenture contract progress %[1]s` says how far it is", ""},
	"contract_migrating/own": {409, "contract",
		"this transaction begins a migration of %s, so it cannot also use that contract", ""},
	"contract_migrating/update": {409, "contract action",
		"contract %q is part way through the migration %q, which this version lacks; " +
			"keep that action, name another with --migrate, or give --abandon-migration", ""},
	"index_not_ready": {503, "contract collection index",
		"the index %[3]s of %[2]s is still being filled; `indenture contract progress %[1]s` says how far it is", ""},
	"index_not_ready/own": {409, "contract collection index",
		"%s cannot find by the index %[3]s of %[2]s yet: it is filled after the update and the migration that add it",
		""},
	"invalid_effect/migration": {422, "action",
		"%s is a migration, and can neither notify nor send inline actions", ""},
	"invalid_effect/migration_result": {422, "action limit",
		`a step of %s must return {"next": CURSOR or null}, and may add a "count"; ` +
			`a cursor is a string of 1 to %s bytes that differs from the step's "after"`, ""},
	"invalid_find": {422, "",
		"find: %v", "it does not fit the collection's indexes"},
	"invalid_key/index": {422, "",
		"no contract can read sys.index; find by an index instead", ""},
	"invalid_migration": {400, "action",
		`the ABI has no action %.80q with "migration": true`, ""},
	"invalid_migration/abandon": {400, "",
		"abandon_migration is for a migration that is under way, and does not go with migrate", ""},
	"invalid_record": {422, "collection key field",
		"the value of %[2]q does not fit the collection %[1]s: the field %[3]s %[4]v", "does not fit its declaration"},
	"limit_exceeded/index_bytes": {422, "limit",
		"the transaction changes more than %s bytes of index entries; split the work over several", ""},
	"limit_exceeded/tasks": {409, "limit",
		"more than %s indexes would be waiting to be filled or dropped; let the earlier ones finish", ""},
	"migration_only": {403, "contract action",
		"%s.%s is a migration: nobody can call it, and an update runs it with --migrate", ""},
	"not_owner/step": {403, "",
		"the ledger sends the steps of an update, and nobody can call them", ""},
}
