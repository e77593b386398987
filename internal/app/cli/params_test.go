package cli

import (
	"strings"
	"testing"
)

func TestParamsKeepTheirOrderAndTypes(t *testing.T) {
	for _, c := range []struct{ words, payments, want string }{
		{"", "", `[]`},
		{"z=7 a:=9223372036854775807", "", `[{"key":"z","type":"string","value":"7"},` +
			`{"key":"a","type":"integer","value":9223372036854775807}]`},
		{`on:=true raw:={"base64":"AAE="}`, "", `[{"key":"on","type":"boolean","value":true},` +
			`{"key":"raw","type":"binary","value":"base64:AAE="}]`},
		{"[]", "12.50:EUR", `{"params":[],"payments":[{"symbol":"EUR","amount":"12.50"}]}`},
		{"price:=1.5", "", "price=TEXT sends"},
		{"none:=null", "", "none=TEXT sends"},
		{"a=1 b", "", "neither NAME=TEXT"},
		{"", "EUR:12", "such as 12.50:EUR"},
		{`{"params":[]}`, "1:EUR", "payments of its own"},
	} {
		args, err := parseParams(strings.Fields(c.words), strings.Fields(c.payments))
		if err == nil && string(args) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s --pay %s: got %s, %v; want %s", c.words, c.payments, args, err, c.want)
		}
	}
}
