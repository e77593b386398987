package eth

import (
	"encoding/hex"
	"math/big"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestSigningGivesTheExampleOfEIP155(t *testing.T) {
	key, err := ParseKey(strings.Repeat("46", 32))
	if err != nil {
		t.Fatal(err)
	}
	to, _ := ParseAddress(strings.Repeat("35", 20))
	signed := key.Sign(Unsigned{
		ChainID: 1, Nonce: 9, Gas: 21000, To: &to, Value: (*Amount)(big.NewInt(1e18)), MaxFee: big.NewInt(20e9),
	})
	const want = "0xf86c098504a817c800825208943535353535353535353535353535353535353535880de0b6b3a76400008025" +
		"a028ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa636276" +
		"a067cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83"
	if signed.String() != want {
		t.Errorf("got  %s\nwant %s", signed, want)
	}
}

func TestRLP(t *testing.T) {
	for want, got := range map[string][]byte{
		"80": rlpNumber(0), "7f": rlpNumber(127), "8180": rlpNumber(128), "820400": rlpNumber(1024),
		"00": rlpBytes([]byte{0}),
		"c0": rlpList(), "c88363617483646f67": rlpList(rlpBytes([]byte("cat")), rlpBytes([]byte("dog"))),
		"b7" + strings.Repeat("00", 55):      rlpBytes(make([]byte, 55)),
		"b838" + strings.Repeat("00", 56):    rlpBytes(make([]byte, 56)),
		"f90100" + strings.Repeat("00", 256): rlpList(make([]byte, 256)),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	one := strings.Repeat("0", 63) + "1"
	for _, text := range []string{one, "0x" + one + "\r\n", "\ufeff0X" + one} {
		key, err := ParseKey(text)
		if err != nil || key.Address().String() != "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf" {
			t.Errorf("%q: %v", text, err)
		}
	}
	for _, text := range []string{"", one[1:], one + "00", strings.Repeat("0", 64), strings.Repeat("f", 64),
		"legal winner"} {
		if _, err := ParseKey(text); err == nil {
			t.Errorf("%q is taken for a key", text)
		}
	}
}

func TestAnAddressInMixedCaseMustHaveItsChecksum(t *testing.T) {
	const weth = "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"
	for _, text := range []string{weth, " " + strings.ToUpper(weth) + "\n", strings.ToLower(weth[2:])} {
		if address, err := ParseAddress(text); err != nil || address.String() != strings.ToLower(weth) {
			t.Errorf("%q: got %s, %v", text, address, err)
		}
	}
	for _, text := range []string{strings.Replace(weth, "39", "93", 1), weth[:41], weth + "00", "vitalik.eth"} {
		if _, err := ParseAddress(text); err == nil {
			t.Errorf("%q is taken for an address", text)
		}
	}
}

func TestEncodePutsAListAfterTheOtherArguments(t *testing.T) {
	input := Encode("f(uint256,address[],address)", 7, []Address{{19: 1}, {19: 2}}, Address{19: 3})[4:]
	for n, want := range []int64{7, 96, 3, 2, 1, 2, 0} {
		if got := input.Word(n).Int().Int64(); got != want {
			t.Errorf("word %d is %d, want %d", n, got, want)
		}
	}
	if got := Selector("transfer(address,uint256)").String(); got != "0xa9059cbb" {
		t.Errorf("the selector is %s", got)
	}
}

func FuzzReceipt(f *testing.F) {
	f.Add(`{"status":"0x1","gasUsed":"0x5208","effectiveGasPrice":"0x7","l1Fee":null,"logs":[{"data":"0x"}]}`)
	f.Add(`{"gasUsed":"0xffffffffffffffff","effectiveGasPrice":"-0x1"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var receipt Receipt
		if jsonx.Unmarshal([]byte(text), &receipt) == nil && receipt.Cost().Sign() < 0 {
			t.Errorf("the cost is %s", receipt.Cost())
		}
	})
}
