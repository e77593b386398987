package fabric

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// consortium is a chaincode with collections, and the MSPs A, B and C.
type consortium struct {
	*bench
	collections []rules.Collection
}

func newConsortium(b *bench, t *testing.T, collections ...rules.Collection) consortium {
	c := consortium{b.fresh(t), collections}
	for _, id := range []string{"A", "B", "C"} {
		c.State[rules.MSPKey(id).Key] = fmt.Appendf(nil, `{"organisation":"org-%s"}`, strings.ToLower(id))
	}
	return c
}

// as makes some steps in one call of an MSP's client. Each must answer with a text that holds the one after it.
func (c consortium) as(msp string, stepsAndAnswers ...string) *contract.Outcome {
	c.t.Helper()
	args := []string{"do"}
	for pair := range slices.Chunk(stepsAndAnswers, 2) {
		words := strings.Split(pair[0], " ")
		args = append(args, step(words[0], words[1:]...))
	}
	call := callOf(args...)
	call.Fabric.Definition.Collections, call.Fabric.Creator.MSP, call.Fabric.PeerMSP = c.collections, msp, msp
	outcome := c.outcome(call)
	var answers []string
	if outcome.Refusal != nil || json.Unmarshal(outcome.Fabric.Response.Payload, &answers) != nil {
		c.t.Fatalf("%q: %v, %+v", args, outcome.Refusal, outcome.Fabric)
	}
	for i, got := range answers {
		want := stepsAndAnswers[2*i+1]
		if text, fails := strings.CutPrefix(want, "error: "); got != want && (!fails || !strings.Contains(got, text)) {
			c.t.Errorf("%s of %s gave %q, want %q", stepsAndAnswers[2*i], msp, got, want)
		}
	}
	return outcome
}

func TestPrivateData(t *testing.T) {
	b := newBench(t)
	closed := rules.Collection{Name: "closed", Members: []string{"A", "B"}, MemberOnlyRead: true, MemberOnlyWrite: true}
	open := rules.Collection{Name: "open", Members: []string{"A"}}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("secret")))

	t.Run("is sealed for the members, beside a public hash", func(t *testing.T) {
		c := newConsortium(b, t, closed)
		outcome := c.as("A", "putPrivate closed key secret", "", "getPrivate closed key", "")
		if want := map[string]ledger.Audience{"p:closed:key": "org-a,org-b"}; !maps.Equal(outcome.Audiences, want) {
			t.Errorf("the audiences are %v", outcome.Audiences)
		}
		if got := string(outcome.Writes[rules.HashKey("closed", "key").Key()]); len(outcome.Writes) != 2 ||
			got != `{"hash":"`+hash+`"}` {
			t.Errorf("it writes %s", outcome.Writes)
		}
		c.as("B", "getPrivate closed key", "secret", "get key", "", "range  ", "",
			"rangePrivate closed  ", "key=secret")
		c.as("B", "deletePrivate closed key", "")
		c.as("A", "getPrivate closed key", "", "hashPrivate closed key", "", "rangePrivate closed  ", "")
	})
	t.Run("is for members only where the collection says so", func(t *testing.T) {
		c := newConsortium(b, t, closed)
		c.as("A", "putPrivate closed key secret", "")
		const noRead, noWrite = "error: does not have read access", "error: does not have write access"
		for _, outsider := range []string{"C", "a", rules.AccountsMSP} {
			outcome := c.as(outsider, "hashPrivate closed key", hash, "getPrivate closed key", noRead,
				"getPrivate closed absent", noRead, "rangePrivate closed  ", noRead, "getPolicy closed key", noRead,
				`queryPrivate closed {"selector":{}}`, noRead, "putPrivate closed key mine", noWrite,
				"deletePrivate closed key", noWrite, "purgePrivate closed key", noWrite,
				"setPolicy closed key C", noWrite)
			if len(outcome.Writes) > 0 {
				t.Errorf("%s writes %s", outsider, outcome.Writes)
			}
		}
	})
	t.Run("is never on the peer of another organisation", func(t *testing.T) {
		for _, name := range []string{"open", "_implicit_org_A"} {
			c := newConsortium(b, t, open)
			if got := c.as("C", "putPrivate "+name+` key {"a":1}`, "").Audiences["p:"+name+":key"]; got != "org-a" {
				t.Errorf("%s is for %s", name, got)
			}
			const all = ` {"selector":{}}`
			c.as("C", "getPrivate "+name+" key", "error: matching public hash version is not available",
				"getPrivate "+name+" absent", "", "rangePrivate "+name+"  ", "", "queryPrivate "+name+all, "")
			c.as("A", "getPrivate "+name+" key", `{"a":1}`, "queryPrivate "+name+all, `key={"a":1}`)
		}
	})
	t.Run("is only in collections that exist", func(t *testing.T) {
		newConsortium(b, t, open).as("A", "putPrivate Open key 1", "error: could not be found",
			"putPrivate _implicit_org_D key 1", "error: not defined", "hashPrivate other key", "error: not defined",
			"hashPrivate _implicit_org_D key", "error: not defined",
			"rangePrivate _implicit_org_D  ", "error: not defined",
			"put a 1", "error: already performed queries on pvt data")
	})
	t.Run("is not written while a member is missing", func(t *testing.T) {
		c, call := newConsortium(b, t), callOf("putPrivate", "early", "key", "1")
		call.Fabric.Definition.Collections = []rules.Collection{{Name: "early", Members: []string{"A", "D"}}}
		if outcome := c.outcome(call); outcome.Refusal == nil || outcome.Refusal.Facts["msp"] != "D" {
			t.Errorf("got %+v", outcome)
		}
	})
	t.Run("keeps each collection's range to itself", func(t *testing.T) {
		c := newConsortium(b, t, open, rules.Collection{Name: "open-2", Members: []string{"A"}})
		c.as("A", "putPrivate open a 1", "", "putPrivate open b 2", "", "putPrivate open \x00t\x00 3", "",
			"putPrivate open-2 c 4", "", "put d 5", "")
		c.as("A", "rangePrivate open  ", "a=1,b=2", "rangePrivate open a b", "a=1", "rangePrivate open b a", "")
	})
	t.Run("is erased by a purge, unless a later write replaces that", func(t *testing.T) {
		outcome := newConsortium(b, t, open).as("A", "purgePrivate open a", "", "purgePrivate open b", "",
			"putPrivate open b 1", "")
		if len(outcome.Inline) != 1 || string(outcome.Inline[0].Args) != `{"key":"p:open:a"}` {
			t.Errorf("it sends %s", jsonx.MustMarshal(outcome.Inline))
		}
	})
	t.Run("counts its life from the period that is open", func(t *testing.T) {
		c := newConsortium(b, t, rules.Collection{Name: "brief", Members: []string{"A"}, BlocksToLive: 3})
		c.State[rules.PeriodsKey] = jsonx.Raw("10")
		outcome, key := c.as("A", "putPrivate brief key secret", ""), rules.HashKey("brief", "key")
		if outcome.Writes[rules.ExpiryKey(15, key)] == nil || outcome.Audiences[key.NameKey()] != ledger.Nobody {
			t.Errorf("it writes %s for %v", outcome.Writes, outcome.Audiences)
		}
		opened := func(step string) int { return len(c.as("A", step, "").Schedule) }
		if len(outcome.Schedule) != 1 || opened("put a 1") != 1 || opened("get b") != 0 {
			t.Error("a write, and nothing else, opens a period")
		}
		c.State[ledger.ScheduleKey(callOf().Receiver, rules.ExpireAction).Key] = jsonx.Raw("{}")
		if opened("put a 1") != 0 {
			t.Error("a write puts off the end of the period")
		}
	})
	t.Run("has a key's policy as long as its value", func(t *testing.T) {
		for collection, suffix := range map[string]string{"": " ", "open": "Private open "} {
			c := newConsortium(b, t, open)
			set, get := "setPolicy "+collection+" key A", "getPolicy "+collection+" key"
			const policy = "12081206080112020800" + "1a0712050a01411003"
			c.as("A", set, "")
			c.as("A", get, "", set, "", "put"+suffix+"key 1", "", get, "")
			c.as("A", get, policy, "put"+suffix+"key 2", "")
			c.as("A", get, policy, "delete"+suffix+"key", "", set, "")
			c.as("A", get, "", "put"+suffix+"key 3", "")
			c.as("A", get, "")
			if c.State[rules.DeletedKey] == nil {
				t.Error("nothing shows that the chaincode has had state")
			}
		}
	})
}

func TestACalledChaincodeLosesNoKeyPolicyInSilence(t *testing.T) {
	t.Parallel()
	b, set := newBench(t), step("setPolicy", "", "key", "A")
	called := func(steps ...string) *contract.Outcome {
		call := callOf(append([]string{"do"}, steps...)...)
		call.Depth = 1
		return b.outcome(call)
	}
	if refusal := called(set).Refusal; refusal == nil || refusal.Code != "invalid_effect" {
		t.Errorf("a policy for an absent key ended with %v", refusal)
	}
	if outcome := called(set, step("put", "key", "1")); outcome.Writes[rules.MetadataKey("k:key")] == nil {
		t.Errorf("with the key it wrote %s, and ended with %v", outcome.Writes, outcome.Refusal)
	}
}
