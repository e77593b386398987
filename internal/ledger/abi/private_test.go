package abi

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

func markOf(t *testing.T, mark string) *Mark {
	t.Helper()
	parsed, err := CheckV2([]byte(`{"abi":1,"actions":{"do":{"private":` + mark + `}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Action("do").Mark
}

func TestAMarkThatWouldNotDoWhatItSaysIsRefused(t *testing.T) {
	for members, want := range map[string]string{
		`"private":"true"`:                     "true, false, or an object",
		`"private":null`:                       "true, false, or an object",
		`"private":{"audiences":["a"]}`:        "true, false, or an object",
		`"private":{"audience":["Bob"]}`:       "is no name",
		`"private":{"audience":["group:{to"]}`: "is no name",
		`"private":{"unless":"k"}`:             "only an action",
		`"actions":{"do":{"args":{"properties":{"to":{}},"additionalProperties":false},` +
			`"private":{"audience":["{ot}"]}}}`: `the arg "ot"`,
	} {
		if _, err := CheckV2([]byte(`{"abi":1,` + members + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", members, err)
		}
	}
	if _, err := CheckV1([]byte(`{"abi":1,"private":true}`)); err == nil {
		t.Error("the first rules took a mark, which they would ignore")
	}
}

func TestAMarksTemplatesAreFilledFromTheArgs(t *testing.T) {
	audience := markOf(t, `{"audience":["{to}","group:{deal}","{legs.to}","bank"]}`)
	for args, want := range map[string]string{
		`{}`:                       "ann,bank",
		`{"to":"bob","deal":7}`:    "ann,bank,bob,group:7",
		`{"to":"b\u006fb"}`:        "ann,bank,bob",
		`{"to":["c","b"],"x":1.5}`: "ann,b,bank,c",
		`{"to":null,"legs":[{"to":"d"},{"to":"ann"},{}]}`: "ann,bank,d",
	} {
		if got := audience.Audience("ann", jsonx.Raw(args)); string(got) != want {
			t.Errorf("%s gives %s", args, got)
		}
	}
	if audience.Audience("ann", jsonx.Raw(`{"to":"bob,eve"}`)).Check() == nil {
		t.Error("one arg passed for two names")
	}
	for _, c := range []struct{ unless, args, want string }{
		{"t:{s}", `{"s":"USD"}`, "t:USD;"}, {"t:{s}", `{"n":1.5,"s":"U\u0053D"}`, "t:USD;"},
		{"t:{s}", `{}`, "private"}, {"t:{s}", `{"s":"a\u0000t:b"}`, "private"}, {"t:{s}", `[]`, "private"},
		{"t:{l.s}", `{"l":[{"s":"B"},{"s":"A"},{"s":"B"}]}`, "t:A;t:B;"}, {"t:{l.s}", `{}`, ""},
	} {
		keys, complete := markOf(t, `{"unless":"`+c.unless+`"}`).AppendUnless(nil, "ann", jsonx.Raw(c.args))
		got := strings.ReplaceAll(string(keys), "\x00", ";")
		if !complete {
			got = "private"
		}
		if got != c.want {
			t.Errorf("%s of %s gives %q", c.unless, c.args, got)
		}
	}
}
