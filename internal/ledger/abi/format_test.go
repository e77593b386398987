package abi

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func withFormat(name string) string {
	return withArgs(`{"type":"object","properties":{"x":{"$ref":"#/$defs/x"}},
		"$defs":{"x":{"type":"string","format":"` + name + `"}}}`)
}

func TestFormatsAreCheckedUnlessTheABIWasStoredBefore(t *testing.T) {
	for name, bad := range map[string][]string{
		"date-time": {"tomorrow", "2026-02-30T00:00:00Z", "2026-01-31T09:30:00", "2026-01-31T9:30:00Z"},
		"date":      {"31.01.2026", "2026-13-01"}, "time": {"09:30", "25:00:00Z"}, "duration": {"P", "P1DT", "1 day"},
		"email": {"ada", "a b@example.com", "ada@"}, "hostname": {"-a.com", ""}, "ipv4": {"1.2.3", "::1"},
		"ipv6": {"1.2.3.4"}, "uri": {"/a", "https://a b"}, "uuid": {"123"},
	} {
		checked, err := CheckV2([]byte(withFormat(name)))
		if err != nil || !checked.HasFormats() {
			t.Fatal(name, err)
		}
		stored, _ := LoadFor(&ledger.Contract{}, []byte(withFormat(name)))
		admit := func(a *ABI, text string) error {
			_, _, err := a.Action("a").Admit("", jsonx.MustMarshal(map[string]string{"x": text}))
			return err
		}
		if err := admit(checked, formats[name].example); err != nil {
			t.Error(err)
		}
		for _, text := range bad {
			if err := admit(checked, text); err == nil || !strings.Contains(err.Error(), "x: must have the format") {
				t.Errorf("%s %q: %v", name, text, err)
			}
			if err := admit(stored, text); err != nil {
				t.Errorf("a stored ABI admits less: %v", err)
			}
		}
		if len(Breaks(stored, checked)) != 1 || len(Breaks(checked, stored))+len(Breaks(checked, checked)) != 0 {
			t.Errorf("%s: beginning to check a format is a break, and nothing else is", name)
		}
	}
	if other, err := CheckV2([]byte(withFormat("colour"))); err != nil || other.HasFormats() {
		t.Errorf("an unknown format only describes: %v", err)
	}
}
