package locks_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const people = `
	admin accounts.create {"name":"alice","keys":[$api(alice)]} => ok
	admin accounts.create {"name":"bob","keys":[$api(bob)]} => ok
	admin accounts.create {"name":"eve","keys":[$api(eve)]} => ok
	eve locks.set {"key":"k","value":1} => ok`

func TestAnAdminReassignsAKey(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"visibly, and the old writers lose it": `
			eve locks.commit {"key":"k","value":1} && locks.allow {"key":"k","writer":"bob"} => ok
			alice locks.reassign {"key":"k","owner":"alice"} => 403 missing_role
			admin locks.reassign {"key":"k","owner":"alice","reason":"hers"} => reassignEvent ~ "owner":"alice","reason":"hers","previous_owner":"eve"
			show locks/lock:k => "value":1,"state":"UNLOCKED","lock_value":null,"owner":"alice","reassigned_by":"admin"}
			eve locks.set {"key":"k","value":2} => 403 not_key_owner
			bob locks.set {"key":"k","value":2} => 403 not_key_owner
			alice locks.set {"key":"k","value":2} => ok`,
		"that was never committed, and it does not fall free": `
			admin locks.reassign {"key":"k","owner":"alice"} => ok
			alice locks.set {"key":"k","value":2} => 409 DataIsLocked
			eve locks.rollback {"key":"k","value":1} && locks.set {"key":"k","value":1} => 403 not_key_owner
			admin locks.force {"key":"k"} => ok
			eve locks.set {"key":"k","value":2} => 403 not_key_owner
			alice locks.get {"key":"k"} => 404 DataIsNotExist
			alice locks.set {"key":"k","value":2} => ok`,
		"and its two-phase commit still ends whole": `
			eve locks.prepare {"global_id":"g","changes":[{"key":"a","value":1},{"key":"b","value":1}]} => ok
			admin locks.reassign {"key":"a","owner":"bob/carol"} => ok
			eve locks.commit_prepared {"global_id":"g"} => commitEvent commitEvent
			bob locks.prepare {"global_id":"h","on_behalf_of":"carol","changes":[{"key":"a","value":2}]} => ok`,
		"but not a mistyped one, or to nobody": `
			admin locks.reassign {"key":"kk","owner":"alice"} => 404 DataIsNotExist
			admin locks.reassign {"key":"k","owner":"alicia"} => 404 unknown_writer
			admin locks.reassign {"key":"k","owner":""} => 400 invalid_args`,
	})
}

func TestADisallowThatWouldStopNobodyIsRefused(t *testing.T) {
	builtintest.Play(t, people+`
		eve locks.commit {"key":"k","value":1} && locks.allow {"key":"k","writer":"bob"} => ok`, map[string]string{
		"a mistyped name": `
			eve locks.disallow {"key":"k","writer":"bbo"} => 404 unknown_writer
			eve locks.disallow {"all_keys":true,"writer":"bbo"} => 404 unknown_writer
			eve locks.allow {"key":"k","writer":"bbo"} && locks.disallow {"key":"k","writer":"bbo"} => ok
			eve locks.allow {"all_keys":true,"writer":"bbo"} && locks.disallow {"all_keys":true,"writer":"bbo"} => ok`,
		"one key of a writer who has all": `
			eve locks.allow {"all_keys":true,"writer":"bob"} => ok
			eve locks.disallow {"key":"k","writer":"bob"} => 409 writer_has_all_keys
			eve locks.disallow {"all_keys":true,"writer":"bob"} && locks.disallow {"key":"k","writer":"bob"} => ok
			eve locks.disallow {"key":"k","writer":"bob"} => ok
			bob locks.set {"key":"k","value":2} => 403 not_key_owner`,
	})
}
