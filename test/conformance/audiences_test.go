package conformance

import (
	"fmt"
	"slices"
	"strings"
)

var readers = []string{"alice", "bob", "acme.carol", "acme.dan", "signer", "auditor", "eve"}

const everybody = "alice bob acme.carol acme.dan signer auditor eve"

// whisper sends the probe's private action, whose audience is alice and bob.
func (t tester) whisper(steps string, values ...any) outcome {
	t.Helper()
	return t.call(t.T, "probe", "whisper", `{"to":"bob","topic":"x","steps":[`+fmt.Sprintf(steps, values...)+`]}`)
}

func (t tester) shownTo(what, want string, sees func(reader string) bool) {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(readers), func(reader string) bool { return !sees(reader) })
	if got := strings.Join(found, " "); got != want {
		t.Errorf("%s is shown to %q, want %q", what, got, want)
	}
}

func (t tester) keyIsFor(contract, key, want string) {
	t.Helper()
	t.shownTo(key, want, func(reader string) bool {
		return slices.Contains(t.keysFor(t.T, reader, contract, key), key)
	})
}

// partsAreFor takes who sees the args, the result or else the error's code, and the one event.
func (t tester) partsAreFor(got outcome, args, ending, event string) {
	t.Helper()
	views := map[string]outcome{}
	for _, reader := range readers {
		views[reader] = t.receiptFor(t.T, reader, got.ID)
	}
	isGiven := func(value []byte) bool { return len(value) > 0 && string(value) != "null" }
	t.shownTo("args", args, func(reader string) bool { return isGiven(views[reader].Args) })
	t.shownTo("the ending", ending, func(reader string) bool {
		return isGiven(views[reader].Result) || views[reader].Code != "" && views[reader].Code != "sealed"
	})
	t.shownTo("the event", event, func(reader string) bool { return len(views[reader].Events) > 0 })
}

var audienceCases = map[string]func(t tester){
	"organisations and their roles are readable": func(t tester) {
		t.reads(t.run("probe", `["organisation","acme.carol"],["organisation","acme"],["organisation","bob"],`+
			`["organisation","nobody"]`), `["acme",["approver"]],["acme",[]],["",[]],["",[]]`)
		t.reads(t.run("probe", `["has_organisation_role","acme.carol","acme","approver"],`+
			`["has_organisation_role","acme.carol","rival","approver"],`+
			`["has_organisation_role","acme.dan","acme","approver"],["has_role","acme.carol","approver"]`),
			`true,false,false,false`)
	},

	"a value is for its audience, as the contract can tell": func(t tester) {
		for i, c := range [][2]string{
			{`"public"`, everybody}, {`[]`, "auditor"}, {`["bob","eve"]`, "bob auditor eve"},
			{`["group:board"]`, "alice bob auditor"}, {`["acme"]`, "acme.carol acme.dan auditor"},
			{`["acme/approver"]`, "acme.carol auditor"}, {`["treasury"]`, "signer auditor"},
		} {
			key, steps := fmt.Sprint("for:", i), ""
			for _, reader := range readers {
				steps += fmt.Sprintf(`,["sees",%q,%s]`, reader, c[0])
			}
			sees := decode[[]bool](t.T, t.run("probe", `["put_for",%s,%q,1]%s`, c[0], key, steps).Result)
			t.keyIsFor("probe", key, c[1])
			t.shownTo("by the SDK, "+key, c[1], func(reader string) bool { return sees[slices.Index(readers, reader)] })
		}
	},

	"a key keeps its audience until it gets another": func(t tester) {
		t.run("probe", `["put_for",["bob"],"kept",1],["put","kept",2]`)
		t.run("probe", `["put","kept",3]`)
		t.whisper(`["put","kept",4]`)
		t.keyIsFor("probe", "kept", "bob auditor")
		t.run("probe", `["put_for",["eve"],"kept",5]`)
		t.keyIsFor("probe", "kept", "auditor eve")
		t.ends(t.run("probe", `["put_for","public","kept",6],["delete","kept"]`), "executed", "")
		t.keyIsFor("probe", "kept", "")
	},

	"an event and a result have audiences of their own": func(t tester) {
		got := t.call(t.T, "probe", "run", `{"result_for":["alice"],"steps":[["emit_for",["bob"],"said",{"what":1}]]}`)
		t.partsAreFor(got, everybody, "alice auditor", "bob auditor")
		t.reads(t.run("peer", `["transaction",%q]`, got.ID), `[%q,"alice","executed",%d,[{"contract":"probe",`+
			`"action":"run","args":%s}],null]`, got.ID, got.Time.UnixMilli(), got.Args)
	},

	"all of a private call is for its audience": func(t tester) {
		got := t.whisper(`["private"],["share","acme/approver"],["put","hush",1],["say_who"]`)
		t.reads(got, `true`)
		const audience = "alice bob acme.carol auditor"
		t.partsAreFor(got, audience, audience, audience)
		t.keyIsFor("probe", "hush", audience)
		t.reads(t.run("peer", `["transaction",%q]`, got.ID), `[%q,"alice","executed",%d,[{"contract":"probe",`+
			`"action":"whisper","args":null}],null]`, got.ID, got.Time.UnixMilli())
	},

	"a refused private call is for its sender": func(t tester) {
		t.partsAreFor(t.whisper(`["refuse","no"]`), "alice auditor", "alice auditor", "")
		t.run("probe", `["put_for",[],"floor",1]`)
		t.partsAreFor(t.run("probe", `["get","floor"],["refuse","no"]`), everybody, "alice auditor", "")
	},

	"a public key makes a private action public": func(t tester) {
		t.run("probe", `["put","open:yes",1],["put_for",["alice"],"open:sealed",1]`)
		for topic, private := range map[string]bool{
			`"topic":"yes",`: false, `"topic":"sealed",`: true, `"topic":"Yes",`: true, ``: true,
		} {
			t.reads(t.call(t.T, "probe", "whisper", `{`+topic+`"steps":[["private"]]}`), "%t", private)
		}
	},

	"a private call publishes nothing by accident": func(t tester) {
		t.run("probe", `["put","plain",1]`)
		for _, step := range []string{`["put","plain",2]`, `["inline","peer",[]]`, `["schedule","s",0,[]]`} {
			t.ends(t.whisper("%s", step), "failed", "would_disclose")
		}
		t.ends(t.whisper(`["put_for","public","plain",2],["disclose"],["inline","peer",[]]`), "executed", "")
		t.keyIsFor("probe", "plain", everybody)
		t.ends(t.whisper(`["call","peer","whisper",{"to":"eve","steps":[["put","passed",1]]}]`), "executed", "")
		t.keyIsFor("peer", "passed", "auditor eve")
	},

	"a notification of a private call is private": func(t tester) {
		t.call(t.T, "probe", "whisper", `{"to":"bob","steps":[["notify",["peer"]]],"notified":[["put","told",1]]}`)
		t.keyIsFor("peer", "told", "alice bob auditor")
	},

	"a collection gives its records their audience": func(t tester) {
		t.run("probe", `["put","letter:1",{"reader":"bob","rank":2}],["put","letter:2",{"reader":"peer","rank":3}],`+
			`["put","letter:3",{"rank":1}]`)
		t.keyIsFor("probe", "letter:1", "bob auditor")
		t.keyIsFor("probe", "letter:3", "alice auditor")
		const letters = `["find",{"contract":"probe","collection":"letters","index":["rank"],"limit":1}]`
		t.reads(t.run("probe", letters), `["letter:3","letter:1","letter:2"]`)
		t.reads(t.run("peer", letters+`,["scan",{"contract":"probe","prefix":"letter:","limit":1}],`+
			`["get","letter:1","probe"]`), `["letter:2"],["letter:2"],null`)
		t.run("probe", `["put","letter:1",{"reader":"eve"}]`)
		t.keyIsFor("probe", "letter:1", "auditor eve")
		t.whisper(`["put","notice:1",{"text":"all"}]`)
		t.keyIsFor("probe", "notice:1", everybody)
	},

	"a bad audience is refused": func(t tester) {
		for _, step := range []string{
			`["put_for",["Bob"],"k",1]`, `["put_for",[""],"k",1]`, `["emit_for",["group:none"],"said",{"what":1}]`,
			`["put_for",["a/b/c"],"k",1]`, `["share","bob"]`, `["put","letter:9",{"reader":"no one"}]`,
		} {
			if got := t.run("probe", "%s", step); got.Status != "failed" || got.Code != "invalid_effect" {
				t.Errorf("%s ended as %s %q", step, got.Status, got.Code)
			}
		}
	},
}

// erasingDeletesUnlessTheCallWrites returns the text that the ledger must then forget.
func erasingDeletesUnlessTheCallWrites(t tester) string {
	const name = "Grace Canary"
	t.whisper(`["put","contact:1",%q],["put","contact:2",%[1]q]`, name)
	t.ends(t.whisper(`["erase","contact:1"],["put","contact:2","unknown"],["erase","contact:2"]`), "executed", "")
	t.reads(t.whisper(`["get","contact:1"],["get","contact:2"]`), `null,"unknown"`)
	return name
}
