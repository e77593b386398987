package contracts_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestBreakingUpdates(t *testing.T) {
	const (
		actions       = `"actions":{"do":{"args":{"type":"object"}}}`
		events        = `"events":{"did":{}}`
		notifications = `"notifications":[{"contract":"shop","action":"do"}]`
		update        = `dev contracts.update {"name":"bank","abi":{"abi":1,`
		later         = `bob bank.do {"schedule":[{"name":"rent","at":"2030-01-01T00:00:00Z",`
		unpinned      = `{"name":"a%[1]d","at":"2030-01-01T00:00:00Z","contract":"bank","action":"do"}`
		otherHash     = `"image_hash":"sha256:1111111111111111111111111111111111111111111111111111111111111111"`
	)
	bank := shop + `
		dev contracts.create {"name":"bank",$image,"abi":{"abi":1,` + actions + `,` + events + `,` + notifications +
		`}} => ok`
	builtintest.Play(t, bank, map[string]string{
		"are refused unless they are asked for": `
			` + update + events + `,` + notifications + `}} => 409 breaking_change ~ action do was removed
			` + update + actions + `,` + notifications + `}} => 409 breaking_change ~ event did was removed
			` + update + actions + `,` + events + `}} => 409 breaking_change ~ notification shop/do was removed
			` + update + `"actions":{"do":{"args":{"type":"object","required":["a"]}}},` + events + `,` +
			notifications + `}} => 409 breaking_change
			` + update + actions + `},"allow_breaking":false} => 409 breaking_change
			show contracts/listeners:shop:do => ["bank"]
			` + update + actions + `},"allow_breaking":true} => contract_updated
			show contracts/listeners:shop:do => absent`,
		"do not include additions": `
			` + later + `"contract":"bank","action":"do"}]} => ok
			` + update + `"actions":{"do":{},"look":{}},` + events + `,` + notifications + `}} => contract_updated`,
		"cannot go round by disabling": `
			dev contracts.disable {"name":"bank"} => ok
			` + update + actions + `},"enable":true} => 409 breaking_change`,
		"include any update under a scheduled action that pins the version": `
			` + later + `"contract":"bank","action":"do","version":1}]} => ok
			dev contracts.update {"name":"shop","image":"puppet:2"} => ok
			dev contracts.update {"name":"bank","image":"puppet:2"} => 409 breaking_change ~ \"rent\" that it has scheduled
			dev contracts.update {"name":"bank","image":"puppet:2","allow_breaking":true} => ok
			dev contracts.update {"name":"bank","image":"puppet:3"} => ok`,
		"find such an action among many": `
			bob bank.do {"schedule":[` + builtintest.Repeat(250, unpinned, ",") + `]} => ok
			` + later + `"contract":"bank","action":"do","version":1}]} => ok
			dev contracts.update {"name":"bank","image":"puppet:2"} => 409 breaking_change ~ rent`,
		"do not include one under a stranger's pin": `
			bob shop.do {"schedule":[{"name":"a","at":"2030-01-01T00:00:00Z","contract":"bank","action":"do","version":1}]} => ok
			dev contracts.update {"name":"bank","image":"puppet:2"} => ok`,
		"do not include one under an action that was cancelled": `
			` + later + `"contract":"bank","action":"do","version":1}]} => ok
			bob bank.do {"cancel":["rent"]} => ok
			dev contracts.update {"name":"bank","image":"puppet:2"} => ok`,
		"include other code in a bundled contract's place": `
			dev contracts.create {"name":"token",$image,"abi":{"abi":1}} => ok
			dev contracts.update {"name":"token","image":"indenture.local/bundled-token:0"} => ok
			dev contracts.update {"name":"token","image":"indenture.local/token:1",` + otherHash +
			`} => 409 breaking_change ~ replaces the bundled token
			dev contracts.update {"name":"token","image":"indenture.local/bundled-token:1",` + otherHash + `} => ok
			dev contracts.update {"name":"token","image":"registry.example/token:1"} => ok`,
	})
}

func TestANewABIHasNoIdleKeywords(t *testing.T) {
	builtintest.Play(t, shop, map[string]string{"a misspelt one": `
		dev contracts.create {"name":"new",$image,"abi":{"abi":1,"actions":{"do":{"args":{"rquired":["a"]}}}}} => 400 invalid_abi ~ rquired`})
}
