// Package builtintest plays transcripts of calls to the built-in contracts on a ledger in memory.
//
// A transcript has lines of three kinds:
//
//	SENDER CONTRACT.ACTION ARGS => OUTCOME
//	show CONTRACT/KEY => TEXT
//	wait DURATION
//
// One transaction can have several calls, with " && " between them.
//
// The sender alice uses her API key, alice! signs with her own private key, and sys!recovery signs
// with the key of that name. A contract's name lacks "sys.". An outcome is "ok", a refusal's status
// and code, or the names of the events, followed by "+quorum" if the validators must agree. After
// " ~ " comes text that the receipt must hold. A shown value must hold its text, or be "absent".
//
// $api(alice) is an API key's credential and $pub(alice) a public key's; $apiID, $pubID and $key give
// their ids and the bare public key. $image stands for the members that define a puppet's code.
// $proposal() is the id of the newest proposal, and $proposal(1) that of the one before it.
package builtintest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

var placeholder = regexp.MustCompile(`\$(\w+)\(([\w.-]*)\)`)

// Play plays each transcript as a subtest, on a new ledger and after the lines of prelude.
// The time starts at 2026-01-02T03:04:05Z.
func Play(t *testing.T, prelude string, transcripts map[string]string) {
	PlayUnder(t, ledger.NewestRules, prelude, transcripts)
}

// PlayUnder is Play under any rules.
func PlayUnder(t *testing.T, rules ledger.Rules, prelude string, transcripts map[string]string) {
	for name, transcript := range transcripts {
		t.Run(name, func(t *testing.T) {
			p := &player{T: t, chain: checktest.NewUnder(t, rules), state: map[string]string{}}
			genesis, err := ledger.DecodeReceipt(p.chain.Blocks[0].Entries[0].Receipt)
			if err != nil {
				t.Fatal(err)
			}
			p.remember(genesis)
			for line := range strings.Lines(prelude + "\n" + transcript) {
				line = strings.TrimSpace(line)
				if line != "" {
					p.play(line)
				}
			}
		})
	}
}

// Repeat joins count copies of format, in which %[1]d is the copy's number.
func Repeat(count int, format, separator string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(copies, separator)
}

type player struct {
	*testing.T
	chain *checktest.Chain
	state map[string]string
	// proposals holds their ids, newest first.
	proposals []string
}

func (p *player) play(line string) {
	for i, id := range p.proposals {
		line = strings.ReplaceAll(strings.ReplaceAll(line, "$proposal()", "$proposal(0)"),
			fmt.Sprintf("$proposal(%d)", i), strconv.Quote(id))
	}
	command, want, _ := strings.Cut(expand(line), " => ")
	switch words := strings.SplitN(command, " ", 3); words[0] {
	case "wait":
		duration, err := time.ParseDuration(words[1])
		if err != nil {
			p.Fatal(err)
		}
		p.chain.Now = p.chain.Now.Add(duration)
	case "show":
		if got := cmp.Or(p.state["sys."+words[1]], p.state[words[1]], "absent"); want == "" ||
			!strings.Contains(got, want) {
			p.Fatalf("%.300s\n got %.600s", line, got)
		}
	default:
		call := p.chain.Add(p.send(words[0], words[1]+" "+words[2]))
		p.remember(&call.Receipt)
		want, held, _ := strings.Cut(want, " ~ ")
		got, receipt := outcome(call), string(call.Receipt.AppendWorded(nil))
		if got != want && (want != "ok" || call.Receipt.Error != nil) || !strings.Contains(receipt, held) {
			p.Fatalf("%.300s\n got %.300s\n %.2000s", line, got, receipt)
		}
	}
}

func (p *player) send(who, calls string) *checktest.Call {
	var actions []ledger.Action
	for call := range strings.SplitSeq(calls, " && ") {
		what, args, _ := strings.Cut(call, " ")
		contract, action, _ := strings.Cut(what, ".")
		if p.state[ledger.ContractKey(contract).String()] == "" {
			contract = "sys." + contract
		}
		actions = append(actions, ledger.Action{Contract: contract, Action: action, Args: jsonx.Raw(args)})
	}
	sender, key, signs := strings.Cut(who, "!")
	claims := p.chain.Claims(sender, actions...)
	if !signs {
		return p.chain.Run(&interpret.Request{
			Transaction: ledger.Vouch(claims), Auth: ledger.AuthAPIKey, KeyID: apiKey(sender).ID,
		})
	}
	key = cmp.Or(key, sender)
	request := &interpret.Request{
		Transaction: ledger.Sign(claims, checktest.Key(key)), Auth: ledger.AuthSignature, KeyID: key,
	}
	if sender != ledger.SystemAccount {
		request.KeyID = checktest.Credential(key).ID
	}
	return p.chain.Run(request)
}

func (p *player) remember(receipt *ledger.Receipt) {
	for _, write := range receipt.Writes {
		if id, isProposal := strings.CutPrefix(write.String(), "sys.proposals/actions:"); isProposal {
			p.proposals = append([]string{id}, p.proposals...)
		}
		p.state[write.String()] = string(write.Value)
		if jsonx.IsNull(write.Value) {
			delete(p.state, write.String())
		}
	}
}

func outcome(call *checktest.Call) string {
	if refusal := call.Receipt.Error; refusal != nil {
		return fmt.Sprint(refusal.HTTPStatus, " ", refusal.Code)
	}
	var parts []string
	for _, action := range call.Receipt.Actions {
		for _, event := range action.Events {
			parts = append(parts, event.Event)
		}
	}
	if call.Requirement.NeedsVotes() {
		parts = append(parts, "+quorum")
	}
	return cmp.Or(strings.Join(parts, " "), "nothing")
}

func apiKey(name string) ledger.Credential { return ledger.APIKeyCredential("ind1_" + name + "_00") }

func expand(line string) string {
	line = strings.ReplaceAll(line, "$image", `"image":"puppet:1","image_hash":"sha256:`+strings.Repeat("0", 64)+`"`)
	return placeholder.ReplaceAllStringFunc(line, func(found string) string {
		parts := placeholder.FindStringSubmatch(found)
		api, public := apiKey(parts[2]), checktest.Credential(parts[2])
		return string(jsonx.MustMarshal(map[string]any{
			"api": api, "pub": public, "apiID": api.ID, "pubID": public.ID, "key": public.PublicKey,
		}[parts[1]]))
	})
}
