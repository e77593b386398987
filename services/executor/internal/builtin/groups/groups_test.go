package groups_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const deal = `
	admin accounts.create {"name":"alice","keys":[$api(alice)]} => ok
	admin accounts.create {"name":"bob","keys":[$api(bob)]} => ok
	admin accounts.create {"name":"carol","keys":[$api(carol)]} => ok
	bob groups.create {"name":"deal","members":["alice","alice"]} => group_created`

func TestRosters(t *testing.T) {
	builtintest.Play(t, deal, map[string]string{
		"create": `
			show groups/group:deal => "owners":["bob"],"members":["alice","bob"]
			alice groups.create {"name":"deal"} => 409 name_taken
			alice groups.create {"name":"a:b"} => 400 invalid_name
			alice groups.create {"name":"new","members":["nobody"]} => 404 unknown_account
			alice groups.create {"name":"new","owners":["nobody"]} => 404 unknown_account
			alice groups.create {"name":"alice"} => ok`,
		"owners, and not admins, change members": `
			alice groups.add_member {"group":"deal","account":"carol"} => 403 not_owner
			admin groups.add_member {"group":"deal","account":"admin"} => 403 not_owner
			admin groups.add_owner {"group":"deal","account":"admin"} => 403 not_owner
			alice groups.remove_member {"group":"deal","account":"bob"} => 403 not_owner
			bob groups.add_member {"group":"none","account":"carol"} => 404 unknown_group
			bob groups.add_member {"group":"deal","account":"nobody"} => 404 unknown_account
			bob groups.add_member {"group":"deal","account":"carol"} => member_added
			bob groups.add_member {"group":"deal","account":"carol"} => nothing
			bob groups.remove_member {"group":"deal","account":"alice"} => member_removed
			bob groups.remove_member {"group":"deal","account":"alice"} => 404 unknown_member
			show groups/group:deal => "members":["bob","carol"]`,
		"the last owner stays": `
			bob groups.remove_owner {"group":"deal","account":"bob"} => 409 last_owner
			bob groups.add_owner {"group":"deal","account":"carol"} => owner_added
			carol groups.remove_owner {"group":"deal","account":"bob"} => owner_removed
			bob groups.add_owner {"group":"deal","account":"bob"} => 403 not_owner
			show groups/group:deal => "owners":["carol"],"members":["alice","bob"]`,
		"a contract keeps a group of its own": `
			admin contracts.create {"name":"shop",$image,"abi":{"abi":1,"actions":{"do":{}}}} => ok
			bob shop.do {"inline":[{"contract":"sys.groups","action":"create","args":{"name":"buyers","members":["bob"]}}]} => group_created
			show groups/group:buyers => "owners":["shop"],"members":["bob","shop"]`,
		"the most members fit": builtintest.Repeat(999, `admin accounts.create {"name":"%064d"} => ok`, "\n") + `
			bob groups.create {"name":"all","members":[` + builtintest.Repeat(999, `"%064d"`, ",") + `],"owners":[` +
			builtintest.Repeat(999, `"%064d"`, ",") + `]} => ok
			bob groups.add_member {"group":"all","account":"alice"} => 409 group_full`,
	})
}

func TestItems(t *testing.T) {
	hash := strings.Repeat("ab", 32)
	item := `{"group":"deal","hash":"` + hash + `"}`
	builtintest.Play(t, deal, map[string]string{
		"members add them, once": `
			carol groups.add_item ` + item + ` => 403 not_member
			bob groups.add_owner {"group":"deal","account":"carol"} => ok
			carol groups.add_item ` + item + ` => 403 not_member
			alice groups.add_item {"group":"deal","hash":"ab"} => 400 invalid_args
			alice groups.add_item ` + item + ` => item_added
			bob groups.add_item {"group":"deal","hash":"` + strings.ToUpper(hash) + `"} => nothing
			show groups/item:deal:` + hash + ` => "sender":"alice"`,
		"an owner erases one for good, and its hash stays": `
			bob groups.erase_item ` + item + ` => 404 unknown_item
			alice groups.add_item ` + item + ` => ok
			bob groups.add_member {"group":"deal","account":"carol"} => ok
			carol groups.erase_item ` + item + ` => 403 not_owner
			bob groups.erase_item ` + item + ` => item_erased
			bob groups.erase_item ` + item + ` => nothing
			alice groups.add_item ` + item + ` => 410 item_erased
			show groups/item:deal:` + hash + ` => "erased":true`,
		"so does its sender, even after leaving": `
			alice groups.add_item ` + item + ` => ok
			bob groups.remove_member {"group":"deal","account":"alice"} => ok
			alice groups.erase_item ` + item + ` => item_erased`,
	})
}
