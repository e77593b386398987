package fabric_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger/fabric"
)

func TestCollectionsAreReadAsAPeerReadsThem(t *testing.T) {
	const file = "\ufeff[\r\n" + `{"name": "deals", "policy": "OR('B.member', OR('A.member', 'B.member'))",
		"requiredPeerCount": 1, "maxPeerCount": 2, "blockToLive": 3, "MemberOnlyRead": true, "memberOnlyWrite": false,
		"endorsementPolicy": {"signaturePolicy": "OR('A.peer')"}},
		{"name": "open", "policy": "OR('A.peer')", "blockToLive": 18446744073709551615}]`
	want := []fabric.Collection{
		{
			Name: "deals", Members: []string{"A", "B"}, MemberOnlyRead: true, BlocksToLive: 3,
			EndorsementPolicy: "OR('A.peer')",
		},
		{Name: "open", Members: []string{"A"}, BlocksToLive: 1 << 50},
	}
	if got, err := fabric.ParseCollections([]byte(file)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCollectionsThatWouldMeanSomethingElseAreRefused(t *testing.T) {
	for members, want := range map[string]string{
		`"name":"c","policy":"OR('A.member')","membersOnlyRead":true`:                           "membersOnlyRead",
		`"name":"c","policy":"AND('A.member','B.member')"`:                                      "joined by OR",
		`"name":"c","policy":"OR('A.admin')"`:                                                   "'A.admin' is not supported",
		`"name":"c","policy":"OR('A.peer')","memberOnlyRead":true`:                              "'A.peer' is not supported",
		`"name":"c","policy":"OR('A.member')","blockToLive":-1`:                                 "blockToLive",
		`"name":"c","policy":"OR('A.member')","endorsementPolicy":{"channelConfigPolicy":"/x"}`: "channelConfigPolicy",
		`"name":"c","policy":"OR('A.member')","endorsementPolicy":{"signaturePolicy":"A"}`:      "endorsement policy",
		`"name":"c"`: "policy",
		`"name":"_implicit_org_A","policy":"OR('B.member')"`:                          "does not begin with _",
		`"name":"a:b","policy":"OR('A.member')"`:                                      "a name has",
		`"name":"c","policy":"OR('A.member')"},{"name":"c","policy":"OR('B.member')"`: "twice",
	} {
		_, err := fabric.ParseCollections([]byte("[{" + members + "}]"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", members, err, want)
		}
	}
}

func TestAWriteIsJudgedByItsCollectionAndItsKeysPolicy(t *testing.T) {
	hashed := fabric.HashKey("deals", "a:b")
	for stored, want := range map[string][2]string{
		fabric.StatePrefix + "a:b":                     {"", "m:a:b"},
		fabric.MetadataKey(fabric.StatePrefix + "a:b"): {"", "m:a:b"},
		hashed.Key():                        {"deals", hashed.MetadataKey()},
		hashed.MetadataKey():                {"deals", hashed.MetadataKey()},
		fabric.PrivatePrefix("deals") + "a": {},
		hashed.NameKey():                    {},
		fabric.ExpiryKey(1, hashed):         {},
		fabric.DeletedKey:                   {},
	} {
		if collection, key, ok := fabric.Guarded(stored); [2]string{collection, key} != want || ok != (key != "") {
			t.Errorf("%s: got %q, %q, %v", stored, collection, key, ok)
		}
	}
}
