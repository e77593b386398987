package ledger

// importRefusals are those of importing a chaincode's state, and of its private data.
var importRefusals = map[string]refusal{
	"import_unfinished": {409, "contract",
		"the state of %s is half imported; run `indenture fabric import` again, or give it up with --abandon", ""},
	"invalid_import/chunk": {409, "contract",
		"this is not the chunk that the import of %s takes next", ""},
	"invalid_import/in_use": {409, "contract",
		"%s has or has had state; import only into a chaincode that no call has written to", ""},
	"invalid_import/none": {409, "contract status",
		"%s has no import that is %s", ""},
	"invalid_import/protocol": {409, "contract",
		"%s is no chaincode", ""},
	"invalid_import/record": {422, "place",
		"record %s of the chunk does not fit: %v", "`indenture fabric import --dry-run` says why"},
	"invalid_import/value": {422, "place",
		"the collection has no hash of value %s under its key; it may have changed or expired", ""},
	"unknown_msp/member": {404, "msp collection",
		"%q, a member of the private collection %s, is no MSP here; add it first with `indenture fabric msp add`", ""},
	"not_owner/expiry": {403, "",
		"only the ledger makes private data expire", ""},
}
