package chaincodes_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const prelude = `admin accounts.create {"name":"dev","keys":[$api(dev)],"roles":[{"role":"contract_developer"}]} => ok
	admin accounts.create {"name":"eve","keys":[$api(eve)],"roles":[{"role":"contract_developer"}]} => ok
	dev contracts.create {"name":"cc",$image,"abi":{},"protocol":"fabric"} => ok
	dev contracts.create {"name":"shop",$image,"abi":{"abi":1,"actions":{"do":{}}}} => ok`

// chunks returns the call that begins an import into cc, and those that bring its chunks.
func chunks(records ...string) (begin string, calls []string) {
	calls = make([]string, len(records))
	var next ledger.Hash
	for i := len(records) - 1; i >= 0; i-- {
		chunk := fabric.Chunk{Records: jsonx.Raw(records[i]), Next: next}
		calls[i] = "cc.sys.import " + string(jsonx.MustMarshal(chunk))
		next = fabric.ChunkDigest(sha256.Sum256([]byte(records[i])), next)
	}
	source := fabric.Source{Channel: "mychannel", Chaincode: "cc", LastBlockHash: ledger.Hash{0xab}}
	args := fabric.BeginImport{Name: "cc", Source: source, Digest: next}
	return "contracts.begin_import " + string(jsonx.MustMarshal(args)), calls
}

func hashed(text string) fabric.Bytes {
	hash := sha256.Sum256([]byte(text))
	return hash[:]
}

func TestAnImportWritesWhatItsOwnerFixedAndNothingElse(t *testing.T) {
	begin, calls := chunks(`[{"key":"a","value":"1"}]`, `[{"key":"b","value":"{\"n\":2}"}]`)
	otherBegin, other := chunks(`[{"key":"a","value":"99"}]`)
	unfitBegin, unfit := chunks(`[{"key":"` + strings.Repeat("k", ledger.MaxChaincodeKeyBytes) + `","value":"1"}]`)
	manyBegin, many := chunks("["+builtintest.Repeat(200, `{"key":"k%d","value":"1"}`, ",")+"]", "[]")
	privateBegin, private := chunks(string(jsonx.MustMarshal([]fabric.Record{
		{Collection: "_implicit_org_A", Key: hashed("price"), Value: hashed("7")},
	})), "[]")
	setMSP := fabricca.New("A").Action("a")
	supply := func(value string) string {
		return fmt.Sprintf(`cc.sys.supply {"values":[{"collection":"_implicit_org_A","key":"price","value":%q}]}`, value)
	}
	builtintest.Play(t, prelude, map[string]string{
		"in order, once, from anybody": `eve ` + calls[0] + ` => 409 invalid_import
			eve ` + begin + ` => 403 not_owner
			dev ` + begin + ` => import_changed
			dev ` + calls[1] + ` => 409 invalid_import
			dev ` + other[0] + ` => 409 invalid_import
			eve ` + calls[0] + ` => ok
			dev ` + calls[0] + ` => 409 invalid_import
			dev ` + calls[1] + ` => import_changed
			show cc/k:a => "1"
			show cc/k:b => {"n":2}
			show contracts/import:cc => "status":"done","imported":2
			show contracts/import:cc => "last_block_hash":"ab00
			dev ` + calls[1] + ` => 409 invalid_import`,
		"while nothing else reaches the contract": `dev ` + begin + ` => ok
			dev ` + calls[0] + ` => ok
			dev cc.get ["a"] => 409 import_unfinished
			dev shop.do {"copy":{"contract":"cc","key":"k:a"}} => 409 import_unfinished
			dev contracts.update {"name":"cc","image":"puppet:2"} => 409 import_unfinished
			dev ` + otherBegin + ` => 409 import_unfinished
			dev contracts.import_step {} => 409 invalid_import
			dev cc.sys.discard {} => 409 invalid_import
			dev ` + calls[1] + ` => ok
			dev shop.do {"copy":{"contract":"cc","key":"k:a"}} => ok`,
		"never into one that has state": `dev ` + begin + ` && ` + calls[0] + ` && ` + calls[1] + ` => ok
			dev ` + otherBegin + ` => 409 invalid_import ~ has had state
			dev contracts.abandon_import {"name":"cc"} => 409 invalid_import
			dev cc.sys.discard {} => 409 invalid_import
			show cc/k:a => "1"`,
		"or has been something else": `dev ` + strings.Replace(begin, `"cc"`, `"shop"`, 1) + ` => 409 invalid_import ~ no chaincode
			dev contracts.update {"name":"shop","protocol":"fabric","allow_breaking":true} => ok
			dev ` + strings.Replace(begin, `"cc"`, `"shop"`, 1) + ` => 409 invalid_import ~ has had state`,
		"and no record that does not fit": `dev ` + unfitBegin + ` => ok
			dev ` + unfit[0] + ` => 422 invalid_import`,
		"or else leaves nothing": `dev ` + manyBegin + ` => ok
			dev ` + many[0] + ` => ok
			eve contracts.abandon_import {"name":"cc"} => 403 not_owner
			dev contracts.abandon_import {"name":"cc"} => import_changed
			dev ` + many[1] + ` => 409 invalid_import
			eve cc.sys.discard {} => nothing
			dev cc.get ["a"] => 409 import_unfinished
			eve cc.sys.discard {} => import_changed
			show cc/k:k99 => absent
			dev ` + begin + ` => ok`,
		"and then takes a private value only with its hash": `dev ` + privateBegin + ` && ` + private[0] + ` => ok
			dev ` + supply("7") + ` => 409 import_unfinished
			dev ` + private[1] + ` => ok
			dev ` + supply("8") + ` => 422 invalid_import
			dev ` + strings.Replace(supply("7"), "price", "other", 1) + ` => 422 invalid_import
			eve ` + supply("7") + ` => 404 unknown_msp
			admin accounts.create_organisation {"name":"a"} && fabric.` + setMSP.Action + ` ` + string(setMSP.Args) + ` => ok
			eve ` + supply("7") + ` => ok ~ "sealed_by":["cc"]
			show cc/p:_implicit_org_A:price => "7"`,
		"and nobody can hasten expiry": `dev cc.sys.expire {"ends_period":true} => 403 not_owner
			dev cc.sys.other {} => 404 unknown_action`,
	})
}
