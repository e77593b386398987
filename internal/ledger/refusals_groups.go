package ledger

// groupRefusals are those of sys.groups.
var groupRefusals = map[string]refusal{
	"group_full": {409, "limit list",
		"a group has at most %s %ss", ""},
	"item_erased": {410, "hash",
		"item %s was erased, and cannot be added again", ""},
	"last_owner": {409, "account group",
		"%q is the last owner of group %q; add another first", ""},
	"name_taken/group": {409, "name",
		"a group is already named %q", ""},
	"not_member": {403, "account group",
		"%q is not among the members of group %q", ""},
	"not_owner": {403, "account group",
		"%q is not among the owners of group %q", ""},
	"not_owner/item": {403, "group",
		"only an owner of group %q, or the item's sender, can erase it", ""},
	"unknown_group": {404, "name",
		"no group is named %q", ""},
	"unknown_item": {404, "group hash",
		"group %q has no item %s", ""},
	"unknown_member": {404, "group account",
		"group %q has no member %.80q", ""},
	"unknown_owner": {404, "group account",
		"group %q has no owner %.80q", ""},
}
