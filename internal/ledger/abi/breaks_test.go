package abi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestBreaksNamesWhatAnUpdateTakesAway(t *testing.T) {
	const listens = `"notifications":[{"contract":"token","action":"transfer"}]`
	for _, c := range []struct{ before, after, want string }{
		{listens, `"notifications":[]`, "notification token/transfer was removed"},
		{`"actions":{}`, listens, ""},
		{`"actions":{"a":{"query":true}}`, `"actions":{"a":{}}`, "action a: query changed from true to false"},
		{`"actions":{"a":{},"init":{}}`, `"actions":{"b":{}}`, "action a was removed"},
		{`"events":{"e":{}}`, `"events":{}`, "event e was removed"},
		{
			`"actions":{"a":{"result":{"type":"string"}}}`, `"actions":{"a":{}}`,
			"action a: result promises less: type changed",
		},
		{
			`"events":{"e":{"args":{"additionalProperties":{"type":"string"}}}}`,
			`"events":{"e":{"args":{"additionalProperties":{"type":"string"},"properties":{"n":{"type":"integer"}}}}}`,
			"event e: args/n promises less: type changed",
		},
		{
			`"events":{"e":{"args":{"additionalProperties":false}}}`,
			`"events":{"e":{"args":{"additionalProperties":false,"properties":{"n":{}}}}}`, "",
		},
	} {
		got := Breaks(parse(t, `{"abi":1,`+c.before+`}`), parse(t, `{"abi":1,`+c.after+`}`))
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestBreaksTellsNarrowerArgsFromWiderOnes(t *testing.T) {
	const (
		optional = `{"anyOf":[{"$ref":"#/$defs/x"},{"type":"null"}],"$defs":{"x":%s}}`
		either   = `{"oneOf":[{"$ref":"#/$defs/x"},{"type":"null"}],"$defs":{"x":%s}}`
		beside   = `{"$ref":"#/$defs/x","required":["a"],"$defs":{"x":%s}}`
		tree     = `{"properties":{"kids":{"items":{"$ref":"#"}},"n":%s}}`
	)
	f := fmt.Sprintf
	for _, c := range []struct{ before, after, want string }{
		{f(optional, `{"type":"object"}`), f(optional, `{"type":"object","required":["a"]}`), "anyOf changed"},
		{f(optional, `{"type":"object"}`), f(optional, `{"type":"object","properties":{"a":{"type":"string"}}}`), ""},
		{f(either, `{"type":"string"}`), f(either, `{"type":"string","maxLength":3}`), "oneOf changed"},
		{f(either, `{"type":"string"}`), f(either, `{"type":"string","title":"A name"}`), ""},
		{f(beside, `{"required":["b"]}`), f(beside, `{"required":["b","c"]}`), "args/c is now required"},
		{f(beside, `true`), f(beside, `false`), "is no longer allowed"},
		{f(tree, `{"maximum":5}`), f(tree, `{"maximum":4}`), "args/n admits less: maximum is now 4"},
		{f(tree, `{"maximum":5}`), f(tree, `{"maximum":6}`), ""},
		{`{"contains":{"const":1}}`, `{"contains":{"const":1},"minContains":2}`, "minContains changed"},
		{`{"prefixItems":[{}],"items":false}`, `{"items":false}`, "prefixItems changed"},
		{`{"patternProperties":{"a":{}},"additionalProperties":false}`, `{"additionalProperties":false}`,
			"patternProp"},
		{`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, `{"unevaluatedProperties":false}`,
			"allOf"},
		{
			`{"additionalProperties":{"type":"string"}}`,
			`{"additionalProperties":{"type":"string"},"properties":{"a":{"type":"null"}}}`, "args/a admits less",
		},
		{`{"type":"object"}`, `{"type":"object","properties":{"memo":{"type":"string"}}}`, ""},
		{`{"type":"string"}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`, ""},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `{"type":["string","null"]}`, ""},
		{`{"const":"a"}`, `{"type":"string","enum":["a","b"]}`, ""},
		{`{"exclusiveMinimum":0}`, `{"minimum":0,"minLength":0}`, ""},
		{`{"minimum":0}`, `{"exclusiveMinimum":0}`, "exclusiveMinimum is now 0"},
	} {
		got := strings.Join(Breaks(parse(t, withArgs(c.before)), parse(t, withArgs(c.after))), "; ")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

// randomSchema builds one from a list of choices, so that changing one choice gives a near relative. It describes the
// members that it does not name, since Breaks lets an update give a meaning to a name that had none.
func randomSchema(choices *[]int, depth int) string {
	choice := (*choices)[0]
	*choices = (*choices)[1:]
	leaves := []string{
		`true`, `false`, `{"type":"integer"}`, `{"type":["number","null"],"minimum":1}`, `{"exclusiveMinimum":1}`,
		`{"maximum":1}`, `{"enum":[1,"a"]}`, `{"const":1}`, `{"type":"string","minLength":1}`, `{"required":["a"]}`,
		`{"minItems":1}`, `{"uniqueItems":true}`, `{"$ref":"#/$defs/x"}`, `{"$ref":"#/$defs/x","maximum":2}`,
	}
	if depth == 0 {
		return leaves[choice%len(leaves)]
	}
	forms := []string{
		`{"anyOf":[A,B]}`, `{"allOf":[A,B]}`, `{"oneOf":[A,B]}`, `{"not":A}`, `{"if":A,"then":B}`, `A`, `B`,
		`{"type":"integer","anyOf":[A,B]}`, `{"prefixItems":[A],"items":B}`, `{"items":B}`, `{"contains":A}`,
		`{"properties":{"a":A},"additionalProperties":false}`, `{"allOf":[A],"unevaluatedItems":false}`,
		`{"properties":{"a":A,"b":B},"additionalProperties":false}`, `{"anyOf":[A,B],"allOf":[{"minimum":1}]}`,
	}
	a, b := randomSchema(choices, depth-1), randomSchema(choices, depth-1)
	return strings.NewReplacer("A", a, "B", b).Replace(forms[choice%len(forms)])
}

func TestArgsThatPassedStillPassUnlessABreakIsNamed(t *testing.T) {
	values := strings.Fields(
		`null 0 1 1.5 2 3 "" "a" [] [1] [0,"a"] [1,1] [[1]] ["a",2] {} {"a":1} {"a":"a","b":0} {"b":2}
		{"a":{"a":1}} {"a":[]} [{"a":3}]`)
	build := func(choices []int) *ABI {
		shared := randomSchema(&[]int{choices[0] % 12}, 0)
		choices = choices[1:]
		return parse(t, withArgs(`{"allOf":[`+randomSchema(&choices, 2)+`],"$defs":{"x":`+shared+`}}`))
	}
	random, compatible := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		choices := make([]int, 8)
		for i := range choices {
			choices[i] = random.IntN(1000)
		}
		before := build(choices)
		choices[random.IntN(len(choices))] = random.IntN(1000)
		after := build(choices)
		if len(Breaks(before, after)) > 0 {
			continue
		}
		compatible++
		for _, value := range values {
			_, _, was := before.Action("a").Admit("alice", []byte(value))
			if _, _, is := after.Action("a").Admit("alice", []byte(value)); was == nil && is != nil {
				t.Fatalf("%s passed\n%s\nand fails\n%s", value,
					before.Action("a").ArgsSchema("#"), after.Action("a").ArgsSchema("#"))
			}
		}
	}
	if compatible < 500 {
		t.Errorf("only %d updates were found compatible", compatible)
	}
}

func TestAComparisonThatIsCutShortCountsAsABreak(t *testing.T) {
	// Two rings whose lengths share no factor meet in every pair of their links.
	ring := func(links int) *ABI {
		defs := make([]string, links)
		for i := range defs {
			next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, (i+1)%links)
			defs[i] = fmt.Sprintf(`"d%d":{"items":%s,"enum":["%s"]}`, i, next, strings.Repeat("x", 100))
		}
		return parse(t, withArgs(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(defs, ",")+`}}`))
	}
	before, after := ring(100), ring(101)
	first := Breaks(before, after)
	if len(first) == 0 || !slices.Equal(first, Breaks(before, after)) {
		t.Errorf("got %q, then %q", first, Breaks(before, after))
	}
}
