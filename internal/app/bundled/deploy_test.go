package bundled

import (
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestOnlyAnUntouchedBundledContractIsUpgraded(t *testing.T) {
	wanted := image.Image{Reference: image.LocalTag("bundled-token", "sha256:new"), Hash: "sha256:new"}
	for name, test := range map[string]struct {
		edit      func(*ledger.Contract)
		validated bool
		action    string
		majority  bool
	}{
		"absent": {edit: func(c *ledger.Contract) { *c = ledger.Contract{} }, action: "create"},
		"absent, validated": {edit: func(c *ledger.Contract) {
			*c = ledger.Contract{}
		}, validated: true, action: "create", majority: true},
		"another build": {edit: func(*ledger.Contract) {}, action: "update"},
		"this build":    {edit: func(c *ledger.Contract) { c.ImageHash = wanted.Hash }},
		"validators have come": {edit: func(c *ledger.Contract) {
			c.ImageHash = wanted.Hash
		}, validated: true, action: "update", majority: true},
		"a stricter policy": {edit: func(c *ledger.Contract) {
			c.Policy = ledger.PolicyMajorityWithOneOf
		}, validated: true, action: "update"},
		"disabled":            {edit: func(c *ledger.Contract) { c.Disabled = true }},
		"the user's own code": {edit: func(c *ledger.Contract) { c.Image = image.LocalTag("token", "sha256:own") }},
		"another owner's":     {edit: func(c *ledger.Contract) { c.Owner = "alice" }},
	} {
		current := ledger.Contract{Name: "token", Owner: "admin", Version: 3, Policy: ledger.PolicyAny,
			Image: image.LocalTag("bundled-token", "sha256:old"), ImageHash: "sha256:old"}
		test.edit(&current)
		got := plan("token", wanted, current, "admin", test.validated)
		args := string(jsonx.MustMarshal(got.args))
		if got.action != test.action || strings.Contains(args, `"policy":"majority"`) != test.majority {
			t.Errorf("%s: got %q with %s", name, got.action, args)
		}
	}
}

func TestTheRulesKnowTheBundledContracts(t *testing.T) {
	var names []string
	for _, contract := range Contracts {
		names = append(names, contract.Name)
		record := ledger.Contract{Name: contract.Name, Image: image.LocalTag(imagePrefix+contract.Name, "sha256:ab")}
		if !system.HasBundledImage(&record) {
			t.Errorf("%s is not taken for a bundled image", record.Image)
		}
	}
	if !slices.Equal(names, system.BundledNames) {
		t.Errorf("%v are bundled, and the rules know %v", names, system.BundledNames)
	}
}
