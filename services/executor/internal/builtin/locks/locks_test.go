package locks_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// world runs transactions one after another on a state in memory.
type world struct {
	*testing.T
	contract.Reader
	in    *interpret.Interpreter
	state map[ledger.Key]jsonx.Raw
	now   time.Time
}

func newWorld(t *testing.T) *world {
	in, err := interpret.New("test", locks.New())
	if err != nil {
		t.Fatal(err)
	}
	admin := jsonx.MustMarshal(ledger.Account{Roles: []ledger.Grant{{Role: ledger.RoleAdmin}}})
	state := map[ledger.Key]jsonx.Raw{ledger.AccountKey("admin"): admin, ledger.AccountKey("bob"): jsonx.Raw("{}")}
	return &world{T: t, in: in, state: state, now: time.Unix(1_900_000_000, 0).UTC()}
}

func (w *world) Get(_ context.Context, keys ...ledger.Key) (values []jsonx.Raw, _ error) {
	for _, key := range keys {
		values = append(values, w.state[key])
	}
	return values, nil
}

func (w *world) run(request *interpret.Request) *ledger.Receipt {
	attempt := w.in.Attempt(w, ledger.NewestRules, request, w.now)
	if err := attempt.Finish(w.Context(), nil); err != nil {
		w.Fatal(err)
	}
	for _, write := range attempt.Receipt.Writes {
		w.state[write.Key] = write.Value
		if jsonx.IsNull(write.Value) {
			delete(w.state, write.Key)
		}
	}
	return &attempt.Receipt
}

func (w *world) keys(keys ledger.Range) (found []ledger.Key) {
	for key := range w.state {
		if key.Contract == keys.Contract && keys.Contains(key.Key) {
			found = append(found, key)
		}
	}
	return found
}

// play takes a line `sender action args => outcome`, `wait duration` or `show key => record`.
func (w *world) play(line string) {
	w.Helper()
	command, want, _ := strings.Cut(line, " => ")
	var got string
	switch words := strings.SplitN(command, " ", 3); words[0] {
	case "wait":
		got = w.wait(words[1])
	case "show":
		got = "absent"
		if lock := new(locks.Lock); jsonx.Unmarshal(w.state[locks.Key(words[1])], lock) == nil {
			got = fmt.Sprintf("%s %s %s %s", lock.State, lock.Value, lock.LockValue, lock.Owner)
		}
	default:
		tx := ledger.Vouch(ledger.Claims{Sender: words[0],
			Actions: []ledger.Action{{Contract: ledger.LocksContract, Action: words[1], Args: jsonx.Raw(words[2])}}})
		got = outcome(w.run(&interpret.Request{Transaction: tx, Auth: ledger.AuthAPIKey, Unchecked: true}))
	}
	if got != want && want != "ok" || want == "ok" && strings.HasPrefix(got, "4") {
		w.Fatalf("%.200s\n got %.200s", line, got)
	}
	locked := slices.DeleteFunc(w.keys(locks.KeyRange("")), func(key ledger.Key) bool {
		return !strings.Contains(string(w.state[key]), `"LOCKED"`)
	})
	if held := w.keys(locks.HeldRange()); len(held) != len(locked) {
		w.Fatalf("after %.200s the age index has %v for %v", line, held, locked)
	}
}

func (w *world) wait(text string) (got string) {
	duration, _ := time.ParseDuration(text)
	w.now = w.now.Add(duration)
	for _, key := range w.keys(ledger.PrefixRange(ledger.ScheduleContract, "")) {
		var due ledger.Scheduled
		if jsonx.Unmarshal(w.state[key], &due) == nil && due.Name != "" && !due.At.After(w.now) {
			got += "ran " +
				outcome(w.run(&interpret.Request{Transaction: due.Transaction("test"), Auth: ledger.AuthSchedule}))
		}
	}
	return got
}

func outcome(receipt *ledger.Receipt) string {
	if receipt.Error != nil {
		return fmt.Sprint(receipt.Error.HTTPStatus, " ", receipt.Error.Code)
	}
	var parts []string
	for _, event := range receipt.Actions[0].Events {
		var args struct {
			Key   string    `json:"key"`
			Value jsonx.Raw `json:"value"`
		}
		_ = jsonx.Unmarshal(event.Args, &args)
		parts = append(parts, fmt.Sprintf("%s(%s=%s)", event.Event, args.Key, args.Value))
	}
	return strings.TrimSpace(strings.Join(append(parts, string(receipt.Result)), " "))
}

func TestTranscripts(t *testing.T) {
	const ab = `"changes":[{"key":"b","value":2},{"key":"a","value":1}]`
	for name, transcript := range map[string]string{
		"set": `
			alice set {} => 400 DataKeyIsNull
			alice set {"key":"","value":1} => 400 DataKeyIsNull
			alice set {"key":null,"value":1} => 400 DataKeyIsNull
			alice set {"key":"k"} => 400 DataValueIsNull
			alice set {"key":"k","value":""} => 400 DataValueIsNull
			alice set {"key":"k","value":"v"} => setEvent(k="v")
			show k => LOCKED null "v" alice
			alice set {"key":"k","value":null} => 400 DataValueIsNull
			alice set {"key":"k","value":"v"} => 409 DataIsLocked
			bob set {"key":"k","value":"w"} => 409 DataIsLocked`,
		"commit": `
			alice commit {} => 400 DataKeyIsNull
			alice commit {"key":"k"} => 400 DataValueIsNull
			alice commit {"key":"k","value":1} => 409 DataIsNotLocked
			alice set {"key":"k","value":{"a":9007199254740993,"b":"é"}} => ok
			alice commit {"key":"k","value":{"a":9007199254740992,"b":"é"}} => 409 DataIsInconsistent
			alice commit {"key":"k","value":{"b":"\u00e9","a":9007199254740993}} => commitEvent(k={"a":9007199254740993,"b":"é"})
			show k => UNLOCKED {"a":9007199254740993,"b":"é"} null alice
			alice commit {"key":"k","value":1} => 409 DataIsNotLocked`,
		"rollback and get": `
			alice rollback {} => 400 DataKeyIsNull
			alice rollback {"key":"k"} => 400 DataValueIsNull
			alice rollback {"key":"k","value":1} => 409 DataIsNotLocked
			bob get {} => 400 DataKeyIsNull
			bob get {"key":"k"} => 404 DataIsNotExist
			bob set {"key":"k","value":0} => ok
			bob get {"key":"k"} => 404 DataIsNotExist
			bob rollback {"key":"k","value":0} => rollbackEvent(k=0)
			show k => absent
			alice set {"key":"k","value":false} => ok
			alice commit {"key":"k","value":false} => ok
			alice set {"key":"k","value":2} => ok
			bob get {"key":"k"} => getEvent(k=false) false
			alice rollback {"key":"k","value":1} => 409 DataIsInconsistent
			alice rollback {"key":"k","value":2} => rollbackEvent(k=2)
			show k => UNLOCKED false null alice`,
		"holders and owners": `
			alice set {"key":"k","value":1} => ok
			bob commit {"key":"k","value":1} => 403 not_lock_holder
			admin rollback {"key":"k","value":1} => 403 not_lock_holder
			alice commit {"key":"k","value":1} => ok
			bob set {"key":"k","value":2} => 403 not_key_owner
			bob allow {"key":"k","writer":"bob"} => 403 not_key_owner
			alice allow {"key":"k","writer":"bob"} => ok
			bob set {"key":"k","value":2} => ok
			alice disallow {"key":"k","writer":"bob"} => ok
			alice rollback {"key":"k","value":2} => 403 not_lock_holder
			bob commit {"key":"k","value":2} => ok
			show k => UNLOCKED 2 null alice
			bob set {"key":"k","value":3} => 403 not_key_owner
			bob set {"key":"new","value":3,"owner":"alice"} => 403 not_key_owner
			alice allow {"all_keys":true,"writer":"bob"} => ok
			bob set {"key":"new","value":3,"owner":"alice"} => ok
			show new => LOCKED null 3 alice`,
		"a coordinator's users have their own rights": `
			alice set {"key":"a","value":0} => ok
			alice commit {"key":"a","value":0} => ok
			west prepare {"global_id":"g","on_behalf_of":"alice",` + ab + `} => 403 not_key_owner
			sys prepare {"global_id":"g","on_behalf_of":"bob",` + ab + `} => 403 not_key_owner
			sys prepare {"global_id":"g","on_behalf_of":"alice",` + ab + `} => ok
			alice rollback_prepared {"global_id":"g"} => {"state":"rolled_back"}
			show b => LOCKED null 2 alice
			sys rollback_prepared {"global_id":"g"} => ok
			alice allow {"key":"a","writer":"west/alice"} => ok
			west prepare {"global_id":"g","on_behalf_of":"bob",` + ab + `} => 403 not_key_owner
			west prepare {"global_id":"g","on_behalf_of":"alice",` + ab + `} => ok
			show b => LOCKED null 2 west/alice`,
		"repeats under a global id": `
			alice commit_prepared {"global_id":"g"} => 409 not_prepared
			alice prepare {"global_id":"g",` + ab + `} => setEvent(a=1) setEvent(b=2) {"state":"prepared"}
			alice prepare {"global_id":"g","changes":[{"key":"a","value":1},{"key":"b","value":2}]} => {"state":"prepared"}
			alice prepare {"global_id":"g","changes":[{"key":"a","value":1}]} => 409 global_id_reused
			alice commit {"key":"a","value":1} => 409 lock_is_prepared
			alice allow {"key":"a","writer":"bob"} => 409 lock_is_prepared
			alice disallow {"key":"a","writer":"bob"} => ok
			bob commit_prepared {"global_id":"g"} => 409 not_prepared
			alice commit_prepared {"global_id":"g"} => commitEvent(a=1) commitEvent(b=2) {"state":"committed"}
			alice commit_prepared {"global_id":"g"} => {"state":"committed"}
			alice prepare {"global_id":"g",` + ab + `} => {"state":"committed"}
			alice rollback_prepared {"global_id":"g"} => 409 already_committed
			show a => UNLOCKED 1 null alice`,
		"all or nothing, and the marker": `
			bob set {"key":"b","value":0} => ok
			alice prepare {"global_id":"g",` + ab + `} => 409 DataIsLocked
			show a => absent
			bob rollback {"key":"b","value":0} => ok
			alice rollback_prepared {"global_id":"g"} => {"state":"rolled_back"}
			alice rollback_prepared {"global_id":"g"} => {"state":"rolled_back"}
			alice prepare {"global_id":"g",` + ab + `} => 409 already_rolled_back
			alice commit_prepared {"global_id":"g"} => 409 already_rolled_back
			bob prepare {"global_id":"g",` + ab + `} => ok
			bob rollback_prepared {"global_id":"g"} => rollbackEvent(a=1) rollbackEvent(b=2) {"state":"rolled_back"}
			bob prepare {"global_id":"h","changes":[{"key":"a","value":1},{"key":"a","value":2}]} => 400 invalid_args
			bob prepare {"global_id":"h","changes":[{"key":"a"}]} => 400 DataValueIsNull
			bob prepare {"global_id":"h","changes":{}} => 400 invalid_args`,
		"force": `
			alice prepare {"global_id":"g",` + ab + `} => ok
			wait 87600h
			bob force {"key":"a"} => 403 missing_role
			admin force {"key":"b","reason":"stuck"} => forceEvent(a=1) forceEvent(b=2)
			admin force {"key":"b"} => 409 DataIsNotLocked
			alice commit_prepared {"global_id":"g"} => 409 lock_forced
			alice rollback_prepared {"global_id":"g"} => {"state":"forced"}`,
		"leases": `
			alice set {"key":"k","value":1,"lease":"soon"} => 400 invalid_args
			alice set {"key":"k","value":1,"lease":"1m"} => ok
			alice commit {"key":"k","value":1} => ok
			alice set {"key":"k","value":2} => ok
			alice prepare {"global_id":"g","lease":"2m",` + ab + `} => ok
			wait 119s
			admin expire {"key":"a"} => 403 not_scheduled
			wait 1s => ran expireEvent(a=1) expireEvent(b=2)
			alice commit_prepared {"global_id":"g"} => 409 lock_expired
			alice rollback_prepared {"global_id":"g"} => {"state":"expired"}
			show k => LOCKED 1 2 alice`,
		"the largest key and value fit": fmt.Sprintf(`
			alice set {"key":"%[1]s","value":"%[2]s","lease":"1h"} => ok
			alice commit {"key":"%[1]s","value":"%[2]s"} => ok
			alice set {"key":"%[1]s","value":"%[2]s"} => ok
			alice set {"key":"%[1]sk","value":1} => 400 invalid_args
			alice set {"key":"k","value":"%[2]sv"} => 400 invalid_args`, strings.Repeat("k", locks.MaxKeyBytes),
			strings.Repeat("v", locks.MaxValueBytes-2)),
		"the most keys fit": `
			alice prepare {"global_id":"g","changes":[` + manyChanges(locks.MaxChanges+1) + `]} => 400 invalid_args
			alice prepare {"global_id":"g","changes":[` + manyChanges(locks.MaxChanges) + `]} => ok
			alice commit_prepared {"global_id":"g"} => ok`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for line := range strings.Lines(strings.TrimSpace(transcript)) {
				w.play(strings.TrimSpace(line))
			}
		})
	}
}

func manyChanges(count int) string {
	changes := make([]string, count)
	for i := range changes {
		changes[i] = fmt.Sprintf(`{"key":"%0200d","value":%d}`, i, i)
	}
	return strings.Join(changes, ",")
}
