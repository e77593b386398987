package waves

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

var otherID = wavesid.Contract.Of("other")

var alice, admin = wavesid.Address.Of("alice"), wavesid.Address.Of("admin")

func keyQuery(contract, key string) string {
	return fmt.Sprintf(`{"contractId":%q,"key":%q}`, wavesid.Contract.Of(contract), key)
}

// shown returns the call as the action show last stored it.
func (w *world) shown(contract string) *wavespb.Call {
	w.t.Helper()
	call := &wavespb.Call{}
	text := decodeValue("", []byte(w.state(contract, "answer"))).GetText()
	if err := protojson.Unmarshal([]byte(text), call); err != nil {
		w.t.Fatal(err)
	}
	return call
}

func TestWhatACallShows(t *testing.T) {
	w := newWorld(t)
	expect := func(contract string, receipt *ledger.Receipt, want *wavespb.Transaction) {
		t.Helper()
		want.Version, want.Time, want.ContractId = 5, receipt.Time.UnixMilli(), wavesid.Contract.Of(contract)
		want.Sender, want.SenderPublicKey = wavesid.Address.Of(receipt.Sender), wavesid.PublicKey.Of(receipt.Sender)
		height := int64(len(w.Blocks) - 1)
		block := &wavespb.Block{
			Height: height, Time: want.Time, Miner: miner, Previous: wavesid.Signature(w.Blocks[height-2].ID, height-1),
		}
		if got := w.shown(contract); !proto.Equal(got, &wavespb.Call{Transaction: want, Block: block}) {
			t.Errorf("got %v\nwant %v\nand %v", got, want, block)
		}
	}
	receipt := w.must("alice", shop("show"))
	expect("shop", receipt, &wavespb.Transaction{
		Id: wavesid.Encode(receipt.ID[:]), Type: 104,
		Kind: &wavespb.Transaction_Invoke_{Invoke: &wavespb.Transaction_Invoke{ContractVersion: 1}},
	})
	expect("third", w.must("admin", create("third", wavesDefinition(""), params("show"))), &wavespb.Transaction{
		Id: wavesid.Contract.Of("third"), Type: 103,
		Kind: &wavespb.Transaction_Create_{Create: &wavespb.Transaction_Create{
			Image: "image", ImageHash: strings.Repeat("1", 64), Name: "third",
		}},
	})
	w.verify()
}

func TestValuesKeepTheirTypeAndEveryDigit(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		value          any
		stored, answer string
	}{
		{math.MaxInt64, `9223372036854775807`, `"integer":"9223372036854775807"`},
		{math.MinInt64, `-9223372036854775808`, `"integer":"-9223372036854775808"`},
		{1<<53 + 1, `9007199254740993`, `"integer":"9007199254740993"`},
		{0, `0`, `"integer":"0"`},
		{false, `false`, `"boolean":false`},
		{true, `true`, `"boolean":true`},
		{"42", `"42"`, `"text":"42"`},
		{"true", `"true"`, `"text":"true"`},
		{"", `""`, `"text":""`},
		{"я\x00\n", `"я\u0000\n"`, `"text":"я\u0000\n"`},
		{`{"base64":"AP8="}`, `"{\"base64\":\"AP8=\"}"`, `"text":"{\"base64\":\"AP8=\"}"`},
		{[]byte{0, 0xff}, `{"base64":"AP8="}`, `"binary":"AP8="`},
		{[]byte{}, `{"base64":""}`, `"binary":""`},
	} {
		w.must("alice", shop("put", "ключ 1", c.value))
		w.holds("shop", "ключ 1", c.stored)
		w.answers("ContractService.GetContractKey", keyQuery("shop", "ключ 1"),
			`{"entry":{"key":"ключ 1",`+c.answer+`}}`)
	}
	w.verify()
}

func TestBadParamsAndWritesAreRefused(t *testing.T) {
	w := newWorld(t)
	for _, typed := range []string{
		`"integer","value":9223372036854775808`, `"integer","value":"1.5"`, `"integer","value":true`,
		`"boolean","value":"true"`, `"string","value":1`, `"binary","value":"base64:!"`, `"float","value":1`,
	} {
		w.refuses("invalid_args", act("shop", "call", `[{"key":"k","type":`+typed+`}]`))
	}
	w.refuses("invalid_effect", shop("put", "k", 1, "k", 2))
	w.refuses("invalid_effect", shop("put", issuePrefix+"EUR", 1))
	w.refuses("invalid_key", shop("put", "", 1))
	w.refuses("refused", shop("refuse", "message", "not today"))
	w.holds("shop", "k", "")
	w.verify()
}

func TestKeys(t *testing.T) {
	w := newWorld(t)
	const one, many = "ContractService.GetContractKey", "ContractService.GetContractKeys"
	w.answers(one, keyQuery("other", "greeting"), `{"entry":{"key":"greeting","text":"hi"}}`)
	w.answers(one, keyQuery("token", "token:EUR"),
		`{"entry":{"key":"token:EUR","text":"{\"v\":1,\"creator\":\"admin\",\"decimals\":2}"}}`)
	w.answers(one, keyQuery("shop", "absent"), "NotFound [304]")
	w.answers(one, keyQuery("nobody", "k"), "NotFound [600]")

	w.must("alice", act("other", "call", params("put", "a_2", 1, "a_1", 1, "a_10", 1, "b_1", 1)))
	for filter, keys := range map[string]string{
		`"matches":"a_.*"`:                              "a_1 a_10 a_2",
		`"matches":"a_\\d"`:                             "a_1 a_2",
		`"matches":"_1"`:                                "",
		`"matches":"b_1|a_2"`:                           "a_2 b_1",
		`"matches":"(?i)A_1"`:                           "a_1",
		`"matches":".*_1","offset":1`:                   "b_1",
		`"limit":2,"offset":1`:                          "a_10 a_2",
		`"limit":0`:                                     "",
		`"keys":{"values":["b_1","no","a_1","b_1",""]}`: "b_1 a_1",
		`"keys":{"values":["b_1"]},"matches":"a_2"`:     "a_2",
	} {
		var entries []string
		for key := range strings.FieldsSeq(keys) {
			entries = append(entries, `{"key":"`+key+`","integer":"1"}`)
		}
		want := `{"entries":[` + strings.Join(entries, ",") + `]}`
		if keys == "" {
			want = "{}"
		}
		w.answers(many, `{"contractId":"`+otherID+`",`+filter+`}`, want)
	}
	for pattern, want := range map[string]string{
		`a(`: "InvalidArgument [629]", `(?=a).*`: "Unimplemented", `(a)\1`: "Unimplemented", `a*+`: "Unimplemented",
		`[a-z&&[^b]]`: "Unimplemented", `(?i)ключ`: "Unimplemented", `\Qa`: "Unimplemented",
	} {
		w.answers(many, fmt.Sprintf(`{"contractId":%q,"matches":%q}`, otherID, pattern), want)
	}
	w.verify()
}

func TestAccountsAndGroups(t *testing.T) {
	w := newWorld(t)
	until, hash := w.Now.Add(time.Hour).Truncate(time.Second), ledger.Hash{1, 2}
	w.must("admin",
		system.Accounts("grant_role", system.Role{Account: "alice", Role: ledger.RoleDeveloper, Until: until}),
		checktest.Action(ledger.GroupsContract, "create", system.CreateGroup{Name: "deal", Members: []string{"alice"}}),
		checktest.Action(ledger.GroupsContract, "add_item", system.GroupItem{Group: "deal", Hash: hash}))
	w.must("alice", act(ledger.AccountsContract, "set_data", `{"key":"age","value":30}`),
		act(ledger.AccountsContract, "set_data", `{"key":"city","value":"Oslo"}`))

	const data = "AddressService.GetAddressData"
	w.answers(data, `{"address":"`+alice+`"}`,
		`{"entries":[{"key":"age","integer":"30"},{"key":"city","text":"Oslo"}]}`)
	w.answers(data, `{"address":"`+alice+`","offset":1}`, `{"entries":[{"key":"city","text":"Oslo"}]}`)
	w.answers(data, `{"address":"3NotOfThisLedger"}`, "InvalidArgument [102]")
	w.answers("AddressService.GetAddresses", `{}`, `{}`)

	before, after := until.UnixMilli()-1, until.UnixMilli()+1
	roles := fmt.Sprintf(`"roles":[{"name":"contract_developer","until":"%d"}]`, until.UnixMilli())
	w.answers("PermissionService.GetPermissions", fmt.Sprintf(`{"address":%q,"time":%d}`, alice, before),
		fmt.Sprintf(`{%s,"time":"%d"}`, roles, before))
	w.answers("PermissionService.GetPermissions", fmt.Sprintf(`{"address":%q,"time":%d}`, alice, after),
		fmt.Sprintf(`{"time":"%d"}`, after))
	w.answers("PermissionService.GetPermissionsForAddresses",
		fmt.Sprintf(`{"addresses":[%q],"time":%d}`, alice, before),
		fmt.Sprintf(`{"holders":[{"address":%q,%s}],"time":"%d"}`, alice, roles, before))

	group := `{"value":"` + wavesid.Group.Of("deal") + `"}`
	w.answers("PrivacyService.GetPolicyRecipients", group, `{"values":["`+admin+`","`+alice+`"]}`)
	w.answers("PrivacyService.GetPolicyOwners", group, `{"values":["`+admin+`"]}`)
	w.answers("PrivacyService.GetPolicyHashes", group, `{"values":["`+wavesid.Encode(hash[:])+`"]}`)
	w.answers("PrivacyService.GetPolicyOwners", `{"value":"none"}`, "InvalidArgument [612]")

	raw := func(id string) string { return base64.StdEncoding.EncodeToString(wavesid.Decode(id)) }
	const balance = "AddressService.GetAssetBalance"
	w.answers(balance, `{"address":"`+raw(alice)+`"}`, `{"amount":"500000000","decimals":8}`)
	euro := `"asset":"` + raw(wavesid.Asset("EUR")) + `"`
	w.answers(balance, `{"address":"`+raw(alice)+`",`+euro+`}`, `{`+euro+`,"amount":"10000","decimals":2}`)
	w.answers(balance, `{"address":"`+raw(alice)+`","asset":"AA=="}`, "InvalidArgument [118]")
	w.verify()
}

func TestHistory(t *testing.T) {
	w := newWorld(t)
	const exists, header = "TransactionService.TransactionExists", "BlockService.GetBlockHeader"
	executed, failed := w.must("alice", shop("put")).ID, w.send("alice", shop("refuse")).ID
	w.answers(exists, `{"value":"`+wavesid.Encode(executed[:])+`"}`, `{"found":true}`)
	w.answers(exists, `{"value":"`+wavesid.Encode(failed[:])+`"}`, `{}`)
	w.answers(exists, `{"value":"`+wavesid.Contract.Of("other")+`"}`, `{"found":true}`)
	w.answers("TransactionService.TransactionInfo", `{}`, "Unimplemented [] TransactionInfo answers in the node's own")

	signature := wavesid.Signature(w.Blocks[1].ID, 2)
	second := fmt.Sprintf(
		`{"version":1,"height":"2","signature":%q,"previous":%q,"miner":%q,"transactions":1,"time":"%d"}`,
		signature, wavesid.Signature(w.Blocks[0].ID, 1), miner, w.Blocks[1].Time.UnixMilli())
	w.answers(header, `{"height":2}`, second)
	w.answers(header, `{"signature":"`+signature+`"}`, second)
	w.answers(header, `{"signature":"`+wavesid.Signature(ledger.Hash{}, 2)+`"}`, "NotFound [301]")
	// This block exists when the call is run again, and must stay hidden.
	w.answers(header, fmt.Sprintf(`{"height":%d}`, len(w.Blocks)+1), "NotFound [301]")

	now := w.Now.UnixMilli() + 1
	w.answers("UtilService.GetNodeTime", `{}`, fmt.Sprintf(`{"system":"%d","ntp":"%[1]d"}`, now))
	w.verify()
}

func TestEveryReadGoesStale(t *testing.T) {
	w := newWorld(t)
	w.must("admin", checktest.Action(ledger.GroupsContract, "create", system.CreateGroup{Name: "deal"}))
	address := base64.StdEncoding.EncodeToString(wavesid.Decode(alice))
	deal := `{"value":"` + wavesid.Group.Of("deal") + `"}`
	for _, c := range []struct {
		method, request, sender string
		change                  ledger.Action
	}{
		{"ContractService.GetContractKey", keyQuery("other", "new"), "alice",
			act("other", "call", params("put", "new", 1))},
		{"ContractService.GetContractKey", keyQuery("third", "k"), "admin", create("third", wavesDefinition(""), "")},
		{"ContractService.GetContractKeys", `{"contractId":"` + otherID + `","matches":"z.*"}`, "alice",
			act("other", "call", params("put", "z", 1))},
		{"ContractService.GetContractBalances", `{"assets":["` + eur + `"]}`, "alice", paying(shop("put"), "1 EUR")},
		{"AddressService.GetAssetBalance", `{"address":"` + address + `"}`, "alice", paying(shop("put"), "1 WEST")},
		{"AddressService.GetAddressData", `{"address":"` + alice + `"}`, "alice",
			act(ledger.AccountsContract, "set_data", `{"key":"k","value":1}`)},
		{"PermissionService.GetPermissions", `{"address":"` + alice + `"}`, "admin",
			system.Accounts("grant_role", system.Role{Account: "alice", Role: ledger.RoleDeveloper})},
		{"PrivacyService.GetPolicyRecipients", deal, "admin",
			checktest.Action(ledger.GroupsContract, "add_member",
				system.GroupAccount{Group: "deal", Account: "alice"})},
		{"PrivacyService.GetPolicyHashes", deal, "admin",
			checktest.Action(ledger.GroupsContract, "add_item", system.GroupItem{Group: "deal", Hash: ledger.Hash{1}})},
	} {
		view, call := w.Snapshot(), w.Signed("admin", shop("ask", "method", c.method, "request", c.request))
		w.must("alice", act("other", "call", params("put", "unrelated", 1)))
		if !view.Holds(&call.Reads, &call.Receipt) {
			t.Errorf("%s went stale by a write that it did not read", c.method)
		}
		w.must(c.sender, c.change)
		if view.Holds(&call.Reads, &call.Receipt) {
			t.Errorf("%s %s did not go stale", c.method, c.request)
		}
	}
}

func TestPatternsThatAreRefusedCountTowardTheLimit(t *testing.T) {
	v := view{call: &call{}}
	v.Receiver = "other"
	query := &wavespb.KeysQuery{ContractId: otherID, Matches: wrapperspb.String(strings.Repeat("a", 4000) + "(")}
	for range 100 {
		_, err := v.contractKeys(query)
		if refusal, ok := errors.AsType[*ledger.Error](err); ok && refusal.Code == "limit_exceeded" {
			return
		}
	}
	t.Error("100 long patterns were parsed")
}
