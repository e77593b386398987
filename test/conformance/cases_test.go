package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
)

// What every world holds before the cases run, beside the accounts alice and bob: alice is a
// contract developer, and her role as admin has expired. She has the entry "größe", 12.5 EUR and a lock on "seat",
// and owns the group "board", to which bob has added this item, since erased. The organisation acme has the approver
// acme.carol and the clerk acme.dan. auditor is one, signer controls the account treasury, and eve is party to nothing.
var itemHash = strings.Repeat("ab", 32)

const initArgs = `{"steps":[["put","born",true],["say_who"]]}`

func runCases(t *testing.T, w world) {
	for _, table := range []map[string]func(tester){cases, abiCases, collectionCases, audienceCases} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			t.Run(name, func(t *testing.T) { table[name](tester{t, w}) })
		}
	}
}

var cases = map[string]func(t tester){
	"the constructor runs once": func(t tester) {
		t.reads(t.run("probe", `["get","born"]`), `true`)
		t.ends(t.run("probe", `["call","peer","init",{}]`), "failed", "constructor_only")
	},

	"a call sees its own writes and deletes": func(t tester) {
		t.reads(t.run("probe", `["get","a"],["put","a",1],["put","b",{"x":[2]}],["get","a"],["put","c",3],["delete",`+
			`"c"],["get","c"]`), `null,1,null`)
		t.reads(t.run("probe", `["delete","a"],["put",`+
			`"c",4],["get_many",[{"key":"a"},{"key":"b"},{"contract":"probe","key":"c"}]]`), `[null,{"x":[2]},4]`)
		t.reads(t.run("probe", `["get","a"],["put","b",null],["get","b"],["get_many",[]]`), `null,null,[]`)
	},

	"zero, false and empty are values": func(t tester) {
		t.run("probe", `["put","z:0",0],["put","z:1",false],["put","z:2",""],["put","z:3",[]],["put","z:4",{}]`)
		t.reads(t.run("probe", `["get","z:0"],["get","z:1"],["get","z:2"],["page",{"prefix":"z:"}]`),
			`0,false,"",[[["z:0",0],["z:1",false],["z:2",""],["z:3",[]],["z:4",{}]],""]`)
	},

	"a value that was read is a copy": func(t tester) {
		t.reads(t.run("probe", `["put","copy",{"n":1}],["tamper","copy"],["get","copy"]`), `{"n":1}`)
	},

	"another contract's keys are readable and its own": func(t tester) {
		t.run("peer", `["put","p:1","theirs"],["put","p:2",2]`)
		t.reads(t.run("probe", `["put","p:1","mine"],["put","p:3",3],["get","p:1",`+
			`"peer"],["get_many",[{"contract":"peer","key":"p:2"},{"key":"p:1"},{"contract":"nobody",`+
			`"key":"k"}]],["scan",{"contract":"peer","prefix":"p:"}]`),
			`"theirs",[2,"mine",null],["p:1","p:2"]`)
	},

	"numbers and text keep every digit and letter": func(t tester) {
		value := `{"big":9007199254740993,"low":-123456789012345678901234567890,"fine":0.1234567890123456789012345,` +
			`"plain":[1.5,-7,0],` +
			`"text":"é😀\u2028<&>\"\\\n: 12345678901234567890","__proto__":{"a":1},"12345678901234567890":"1e999"}`
		t.run("probe", `["put","exact",%s],["put","__proto__",1]`, value)
		t.reads(t.run("probe", `["get","exact"],["get","__proto__"],["get","constructor"]`), `%s,1,null`, value)
	},

	"a whole number in args is an integer however it is written": func(t tester) {
		for _, two := range []string{"2.0", "2e0", "20E-1", "0.2e+1"} {
			t.reads(t.run("probe", `["divide","2","3",%s],["integer",%[1]s],["random_bytes",-0.0]`, two),
				`"0.66","2",""`)
		}
		t.reads(t.run("probe", `["integer",9007199254740993.0],["integer",-1e30],["integer",-0]`),
			`"9007199254740993","-1000000000000000000000000000000","0"`)
		t.reads(t.run("probe", `["put","spelt",{"2.0":["2.0",2.0,2.5]}],["get","spelt"]`), `{"2.0":["2.0",2,2.5]}`)
	},

	"a decimal may come as pydantic's schema admits it": func(t tester) {
		t.reads(
			t.run("probe", `["multiply",19.99,3],["multiply",1e-7,"+2."],["multiply","-.5",0.1234567890123456789012]`),
			`"59.97","0.0000002","-0.0617283945061728394506"`)
	},

	"an empty list or map is stored, and never deletes": func(t tester) {
		t.run("probe", `["put","empty:list",1],["put_empty","empty:"]`)
		t.reads(t.run("probe", `["get","empty:list"],["get","empty:map"],["get","empty:nested"]`), `[],{},{"items":[]}`)
	},

	"decimals are exact and canonical": func(t tester) {
		t.reads(t.run("probe", `["add","sum","0.1"],["add","sum","0.20"],["add","sum","-0.3"],["add","sum",`+
			`"100"],["add","sum","99999999999999999999999999999999999900.000000000000000001"],["multiply",`+
			`"-0.00001","0.0010"],["multiply","-1","0"]`),
			`"0.1","0.3","0","100","100000000000000000000000000000000000000.000000000000000001","-0.00000001","0"`)
		t.reads(t.run("probe", `["divide","2","3",4],["divide","-2","3",4],["divide","1","0.008",2],["divide",`+
			`"-1","3",0]`), `"0.6666","-0.6666","125","0"`)
	},

	"ranges go by UTF-8 byte, in pages": func(t tester) {
		t.run("probe",
			`["put","r:😀",5],["put","r:\uff5e",4],["put","r:é",3],["put","r:a",2],["put","r:B",1],["put","r;",0]`)
		t.reads(t.run("probe", `["page",{"prefix":"r:","limit":2}],["page",{"prefix":"r:","after":"r:a",`+
			`"limit":4}],["page",{"start":"r:a",`+
			`"end":"r:\uff5e"}],["page",{"prefix":"none"}],["scan",{"prefix":"r:","limit":1}]`),
			`[[["r:B",1],["r:a",2]],"r:a"],[[["r:é",3],["r:\uff5e",4],["r:😀",5]],""],[[["r:a",2],["r:é",3]],""],[[],`+
				`""],["r:B","r:a","r:é","r:\uff5e","r:😀"]`)
	},

	"ranges show the call's own writes": func(t tester) {
		t.run("probe", `["put","o:1",1],["put","o:3",3],["put","o:5",5],["put","o:7",7]`)
		for _, limit := range []int{1, 2, 3, 100} {
			t.reads(t.run("probe", `["put","o:0",0],["delete","o:1"],["delete","o:3"],["put","o:6",6],["put",`+
				`"o:😀",9],["put","o:\uff5e",8],["scan",{"prefix":"o:","limit":%d},"o:7"],`+
				`["put","o:1",1],["put","o:3",3],["put","o:7",7],["delete","o:0"],["delete","o:6"],["delete",`+
				`"o:😀"],["delete","o:\uff5e"]`, limit), `["o:0","o:5","o:6","o:\uff5e","o:😀"]`)
		}
	},

	"random steps agree with a map":        randomStepsAgreeWithAMap,
	"random decimals agree with fractions": randomDecimalsAgreeWithFractions,

	"a scan goes past the largest page": func(t tester) {
		t.run("peer", "%s", numbered(`["put","many:%04d",1]`, ledger.MaxRangeItems+1))
		t.reads(t.run("peer", `["scan",{"prefix":"many:","limit":1000}]`), "[%s]",
			numbered(`"many:%04d"`, ledger.MaxRangeItems+1))
		t.ends(t.run("peer", `["page",{"limit":1001}]`), "failed", "invalid_range")
	},

	"a bad key is refused, even if the contract catches that": func(t tester) {
		for _, step := range []string{`["get",""]`, `["put","a\u0000",1]`, `["get","` + strings.Repeat("é", 257) + `"]`,
			`["swallow",["delete",""]]`,
			`["get","k","Not a name"]`, `["page",{"contract":"Not a name"}]`} {
			t.ends(t.run("probe", "%s", step), "failed", "invalid_key")
		}
		t.reads(t.run("probe", `["get","%s"]`, strings.Repeat("é", 256)), `null`)
	},

	"past transactions": func(t tester) {
		good, bad := t.run("peer", `["multiply","6","7"]`), t.run("peer", `["refuse","no"]`)
		t.reads(t.run("probe", `["transaction",%q],["transaction",%q],["transaction",%q],["transaction","nonsense"]`,
			good.ID, strings.ToUpper(bad.ID), itemHash),
			`[%q,"alice","executed",%d,[{"contract":"peer","action":"run","args":{"steps":[["multiply","6",`+
				`"7"]]}}],["42"]],`+
				`[%q,"alice","failed",%d,[{"contract":"peer","action":"run","args":{"steps":[["refuse",`+
				`"no"]]}}],null],null,null`,
			good.ID, good.Time.UnixMilli(), bad.ID, bad.Time.UnixMilli())
	},

	"accounts, roles, data entries and balances": func(t tester) {
		t.reads(t.run("probe", `["exists","bob"],["exists","peer"],["exists","nobody"],["roles","alice"],["roles",`+
			`"bob"],["roles","nobody"],["has_role","alice","contract_developer"],["has_role","alice","admin"]`),
			`true,true,false,["contract_developer"],[],[],true,false`)
		t.reads(t.run("probe", `["data","alice","größe"],["data","bob","größe"],["balance","alice",`+
			`"EUR"],["balance","bob","EUR"]`), `{"cm":170},null,"12.5","0"`)
	},

	"the listeners of an action are listed": func(t tester) {
		t.reads(t.run("probe",
			`["get","listeners:probe:run","sys.contracts"],["get","listeners:peer:run","sys.contracts"]`),
			`["peer","probe"],null`)
	},

	"groups and locks": func(t tester) {
		t.reads(t.run("probe", `["group","board"],["group","none"],["group_items","board"],["group_items",`+
			`"none"],["group_item","board",%q],["group_item","board","00"],["lock","seat"],["lock","none"]`, itemHash),
			`{"name":"board","owners":["alice"],"members":["alice","bob"]},null,[%q],[],["bob",true],null,[null,`+
				`"LOCKED","4A","alice"],null`, itemHash)
	},

	"the id and the time are the receipt's": func(t tester) {
		got := t.run("probe", `["id"],["time"]`)
		t.reads(got, `%q,%d`, got.ID, got.Time.UnixMilli())
	},

	"each transaction draws its own random numbers": func(t tester) {
		first, second := t.run("probe", `["random_bytes",16]`), t.run("probe", `["random_bytes",16]`)
		if len(first.Result) != len(`[""]`)+32 || sameJSON(first.Result, second.Result) {
			t.Errorf("drew %s and %s", first.Result, second.Result)
		}
	},

	"notifications and then inline actions run depth first": func(t tester) {
		t.says(t.call(t.T, "probe", "run", `{"notified":[["say_who"],["inline","probe",[["say_who"]]]],"steps":[
			["inline","peer",[["inline","peer",[["say_who"]]],["say_who"]]],["inline","probe",[["say_who"]]],
			["notify",["bob","peer","nobody","peer","probe"]],["say_who"]]}`),
			`{"what":["probe","probe","alice"]},{"what":["peer","probe","alice"]},{"what":["probe","probe","peer"]},`+
				`{"what":["peer","peer","probe"]},{"what":["peer","peer","peer"]},{"what":["probe","probe","probe"]}`)
	},

	"an inline action sees the transaction's earlier writes": func(t tester) {
		t.reads(t.run("probe", `["add","chain","1"],["inline","peer",[["inline","probe",[["add","chain",`+
			`"10"]]]]],["inline","probe",[["add","chain","100"]]]`), `"1"`)
		t.reads(t.run("probe", `["get","chain"]`), `"111"`)
	},

	"a refusal anywhere undoes everything": func(t tester) {
		const effects = `["put","undone",1],["schedule","undone",0,[["put","undone",2]]]`
		t.ends(t.run("probe", effects+`,["refuse","mine","Nein, größer"]`), "failed", "mine")
		t.ends(t.run("probe", effects+
			`,["inline","peer",[["put","undone",1]]],["inline","peer",[["refuse","theirs"]]]`), "failed", "theirs")
		t.ends(t.run("probe", effects+`,["inline","nobody",[]]`), "failed", "unknown_contract")
		t.ends(t.call(t.T, "probe", "run",
			`{"steps":[`+effects+`,["notify",["peer"]]],"notified":[["refuse","unwanted"]]}`), "failed", "unwanted")
		t.settle(t.T)
		t.reads(t.run("probe", `["get","undone"],["get","undone","peer"]`), `null,null`)
	},

	"a notification cannot notify": func(t tester) {
		t.ends(t.call(t.T, "probe", "run", `{"steps":[["notify",["peer"]]],"notified":[["notify",["probe"]]]}`),
			"failed", "invalid_effect")
	},

	"depth and count are bounded": func(t tester) {
		nested := func(depth int) string {
			return strings.Repeat(`["inline","probe",[`, depth) + strings.Repeat(`]]`, depth)
		}
		t.ends(t.run("probe", "%s", nested(ledger.MaxActionDepth)), "executed", "")
		t.ends(t.run("probe", "%s", nested(ledger.MaxActionDepth+1)), "failed", "limit_exceeded")
		wide := func(count int) string { return strings.Join(slices.Repeat([]string{nested(1)}, count-1), ",") }
		t.ends(t.run("probe", "%s", wide(ledger.MaxActions)), "executed", "")
		t.ends(t.run("probe", "%s", wide(ledger.MaxActions+1)), "failed", "limit_exceeded")
	},

	"effects are bounded": func(t tester) {
		for step, most := range map[string]int{
			`["put","bulk:%d",null]`: ledger.MaxWrites, `["emit","said",{"what":%d}]`: ledger.MaxEvents,
			`["cancel","bulk:%d"]`: ledger.MaxActions,
		} {
			t.ends(t.run("probe", "%s", numbered(step, most)), "executed", "")
			t.ends(t.run("probe", "%s", numbered(step, most+1)), "failed", "limit_exceeded")
		}
		largest := strings.Repeat("é", (ledger.MaxValueBytes-len(`""`))/len("é"))
		t.ends(t.run("probe", `["put","large",%q]`, largest), "executed", "")
		t.ends(t.run("probe", `["put","large",%q]`, largest+"x"), "failed", "limit_exceeded")
		t.ends(t.run("probe", `["get","large"]`), "failed", "limit_exceeded")
		longest := strings.Repeat("n", ledger.MaxScheduleNameBytes)
		t.ends(t.run("probe", `["cancel",%q]`, longest), "executed", "")
		t.ends(t.run("probe", `["schedule",%q,0,[]]`, longest+"n"), "failed", "invalid_effect")
		t.ends(t.run("probe", `["cancel",""]`), "failed", "invalid_effect")
	},

	"scheduled actions run once unless cancelled or replaced": func(t tester) {
		schedule := func(name string, delay int, amount string) string {
			return fmt.Sprintf(`["schedule",%q,%d,[["add","later",%q]]]`, name, delay, amount)
		}
		const hour = 3_600_000
		t.run("probe", "%s", schedule("replaced", hour, "10000")+","+schedule("far", hour, "20000"))
		t.run("probe", "%s", strings.Join([]string{schedule("soon", 50, "1"), schedule("replaced", 0, "10"),
			schedule("dropped", 0, "40000"), `["cancel","dropped"]`,
			`["cancel","again"]`, schedule("again", 0, "100"), `["cancel","unknown"]`,
			`["schedule","fails",0,[["add","later","80000"],["refuse","no"]]]`,
			schedule("by-inline", 0, "160000"), `["inline","probe",[["cancel","by-inline"]]]`,
			`["inline","peer",[["cancel","soon"]]]`}, ","))
		t.settle(t.T)
		t.settle(t.T)
		t.reads(t.run("probe", `["get","later"],["cancel","far"]`), `"111"`)
	},

	"a contract's faults abort only their own call": func(t tester) {
		// The probe is confidential, so its own code for a fault reaches only its log.
		t.ends(t.run("peer", `["put","aborted",1],["fatal","broken"]`), "aborted", "contract_error")
		t.ends(t.run("peer", `["put","aborted",1],["no such step"]`), "aborted", "contract_error")
		if got := t.run("peer", `["recoverable","busy"]`); got.Status != "aborted" {
			t.Errorf("an error that never recovers ended as %+v", got)
		}
		t.reads(t.run("peer", `["get","aborted"]`), `null`)
	},
}

// numbered fills a format with each number below count, and joins the results with commas.
func numbered(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v: %s", err, data)
	}
	return value
}
