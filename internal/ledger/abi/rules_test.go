package abi

import (
	"fmt"
	"strings"
	"testing"
)

// What pydantic 2.13 writes for Decimal, for one with max_digits=8 and decimal_places=2, and for a tagged union, and
// what zod 4 writes for z.email(), z.hostname() and z.iso.duration().
const (
	pydanticDecimal = `{"anyOf":[{"type":"number"},{"pattern":"^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$","type":"string"}],
		"title":"Amount"}`
	pydanticPrice = `{"anyOf":[{"type":"number"},{"type":"string",
		"pattern":"^(?!^[-+.]*$)[+-]?0*(?:\\d{0,6}|(?=[\\d.]{1,9}0*$)\\d{0,6}\\.\\d{0,2}0*$)"}],"title":"Price"}`
	pydanticUnion = `{"discriminator":{"mapping":{"cat":"#/$defs/Cat"},"propertyName":"kind"},"default":null,
		"oneOf":[{"$ref":"#/$defs/Cat"}],"$defs":{"Cat":{"properties":{"kind":{"const":"cat","type":"string"}}}}}`
	zodEmail = `{"$schema":"https://json-schema.org/draft/2020-12/schema","format":"email","type":"string","pattern":
		"^(?!\\.)(?!.*\\.\\.)([A-Za-z0-9_'+\\-\\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\\-]*\\.)+[A-Za-z]{2,}$"}`
	zodHostname = `{"type":"string","pattern":"^(?=.{1,253}\\.?$)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?` +
		`(?:\\.[a-zA-Z0-9](?:[-0-9a-zA-Z]{0,61}[0-9a-zA-Z])?)*\\.?$"}`
	zodDuration = `{"type":"string","pattern":"^P(?:(\\d+W)|(?!.*W)(?=\\d|T\\d)(\\d+Y)?(\\d+M)?(\\d+D)?` +
		`(T(?=\\d)(\\d+H)?(\\d+M)?(\\d+([.,]\\d+)?S)?)?)$"}`
)

func TestVersion2TakesWhatGeneratorsWrite(t *testing.T) {
	text := func(part string, count int) string { return `"` + strings.Repeat(part, count) + `"` }
	for _, c := range []struct{ schema, admitted, refused string }{
		{pydanticDecimal, `"12.50" "-1" 3.5`, `"" "." "-" "1.2.3" "abc"`},
		{pydanticPrice, `"123456.78"`, `"+."`},
		{zodEmail, `"ann.lee@example.com"`, `".ann@example.com" "a..b@example.com" "ann"`},
		{zodHostname, text("a.", 127), text("a.", 128)},
		{zodDuration, `"P1DT2H" "P3W"`, `"P" "PT" "P1W2D"`},
		{`{"pattern":"^.{1,2000}$"}`, text("é", 2000), text("é", 2001) + ` ""`},
		{`{"pattern":"^[\\s\\S]{1,200000}$"}`, text("a", 200_000), text("a", 200_001)},
	} {
		doc := []byte(withArgs(c.schema))
		if _, err := CheckV1(doc); err == nil {
			t.Errorf("version 1 takes %s", c.schema)
		}
		if _, err := CheckV2(doc); err != nil {
			t.Fatal(err)
		}
		action := parse(t, string(doc)).Action("a")
		for values, want := range map[string]bool{c.admitted: true, c.refused: false} {
			for value := range strings.FieldsSeq(values) {
				if _, _, err := action.Admit("alice", []byte(value)); (err == nil) != want {
					t.Errorf("%.60s on %.40s: %v", c.schema, value, err)
				}
			}
		}
	}
	for _, schema := range []string{pydanticUnion, `{"id":"Note","x-order":1,"type":["integer","null"],"minimum":0}`} {
		if _, err := CheckV2([]byte(withArgs(schema))); err != nil {
			t.Error(err)
		}
	}
}

//nolint:misspell // on purpose
func TestVersion2RefusesAKeywordThatChecksNothing(t *testing.T) {
	for schema, want := range map[string]string{
		`{"requried":["to"]}`:                       `args: unknown keyword "requried"; did you mean "required"?`,
		`{"properties":{"a":{"max_length":1}}}`:     `/a: unknown keyword "max_length"; did you mean "maxLength"?`,
		`{"$defs":{"a":{"itmes":{"type":"null"}}}}`: `did you mean "items"?`,
		`{"amount":{"type":"string"}}`:              `goes under "properties"`,
		`{"id":{"type":"string"}}`:                  `goes under "properties"`,
		`{"type":"string","nullable":true}`:         `add "null" to "type"`,
		`{"type":"string","minimum":0}`:             `minimum checks nothing here: it is for the type number`,
		`{"type":"array","maxLength":3}`:            `maxLength checks nothing here`,
		`{"then":false}`:                            `then checks nothing without if`,
	} {
		doc := []byte(withArgs(schema))
		if _, err := CheckV2(doc); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
		if _, err := CheckV1(doc); err != nil {
			t.Errorf("version 1 refuses %s: %v", schema, err)
		}
		_, _, err := parse(t, string(doc)).Action("a").Admit("alice", []byte(`"-5"`))
		if err != nil && !strings.Contains(schema, "array") {
			t.Errorf("once stored, %s refuses: %v", schema, err)
		}
	}
}

func TestAMisspeltMemberIsNamedWithTheRightOne(t *testing.T) {
	for doc, want := range map[string]string{
		`{"abi":1,"notification":[]}`:                  `did you mean "notifications"?`,
		`{"abi":1,"actions":{"a":{"qurey":true}}}`:     `did you mean "query"?`,
		`{"abi":1,"notifications":[{"from":"token"}]}`: `the known ones are contract, action`,
	} {
		if _, err := CheckV2([]byte(doc)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", doc, err, want)
		}
	}
}

func TestLookAroundIsChargedBeforeItRuns(t *testing.T) {
	action := parse(t, withArgs(`{"items":{"pattern":"(?=(?:a|b){5000})"}}`)).Action("a")
	for _, args := range []string{
		`["` + strings.Repeat("a", 10_000) + `"]`, "[" + strings.Repeat(`"",`, 1000) + `""]`,
	} {
		if _, _, err := action.Admit("alice", []byte(args)); !strings.Contains(fmt.Sprint(err), "too large to check") {
			t.Errorf("%.20s: %v", args, err)
		}
	}
}

// Validators of release 1 compare a refusal's words.
func TestVersion1KeepsItsWords(t *testing.T) {
	for doc, want := range map[string]string{
		`{"abi":1,"action":{}}`: `unknown member "/action"`,
		withArgs(`{"pattern":"(?=a)"}`): `action "a": args: pattern "(?=a)": ` +
			`not in RE2 syntax, which has no look-around and no back-references`,
	} {
		if _, err := CheckV1([]byte(doc)); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
