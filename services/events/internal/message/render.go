package message

import (
	"encoding/hex"
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The messages are spelled out, and not left to reflection, because this is most of a replay's
// work and because their bytes must be the same on every replica.

// Blocks never fork, and none is shown before it is durable.
const blockFlags = `,"validated":true,"in_current_chain":true`

const bytesPerWord = 8

func appendAcceptTrx(b []byte, t *transaction, place []byte) []byte {
	receipt := ledger.Receipt{Sender: t.Sender, Auth: t.Auth}
	b = append(appendText(b, `{"msg_type":"AcceptTrx","id":`, t.ID), place...)
	b = strconv.AppendBool(append(b, `,"accepted":true,"implicit":`...), receipt.Implicit())
	b = strconv.AppendBool(append(b, `,"scheduled":`...), t.Auth == ledger.AuthSchedule)
	return append(b, '}')
}

func appendApplyTrx(b []byte, t *transaction, place []byte) []byte {
	b = append(appendText(b, `{"msg_type":"ApplyTrx","id":`, t.ID), place...)
	b = appendText(b, `,"sender":`, t.Sender)
	b = appendText(b, `,"status":`, string(t.Status))
	b = append(appendFlag(b, `,"sealed":true`, bool(t.Sealed)), `,"actions":[`...)
	for i := range t.Actions {
		b = appendAction(appendComma(b, i), &t.Actions[i])
	}
	b = append(b, ']')
	if t.Error != nil {
		b = appendText(b, `,"except":{"code":`, t.Error.Code)
		b = appendText(b, `,"message":`, t.Error.Wording())
		if t.Error.Contract != "" {
			b = appendText(b, `,"contract":`, t.Error.Contract)
		}
		b = append(appendAudience(b, t.Error.Audience), '}')
	}
	return append(b, '}')
}

func appendAction(b []byte, a *action) []byte {
	b = appendText(b, `{"receiver":`, a.Receiver)
	b = appendText(b, `,"code":`, a.Code)
	b = appendText(b, `,"action":`, a.Action)
	b = appendText(b, `,"auth":[`, a.Sender)
	b = appendInt(b, `],"version":`, a.Version)
	b = appendInt(b, `,"depth":`, a.Depth)
	b = appendAudience(appendFlag(appendPayload(b, a.Args), `,"private":true`, a.Private), a.Audience)
	b = append(appendFlag(b, `,"erased":true`, a.Erased), `,"events":[`...)
	for i := range a.Events {
		b = appendText(appendComma(b, i), `{"code":`, a.Receiver)
		b = appendText(b, `,"event":`, a.Events[i].Event)
		b = append(appendAudience(appendPayload(b, a.Events[i].Args), a.Events[i].Audience), '}')
	}
	return append(b, "]}"...)
}

func appendAcceptBlock(b []byte, block *Block, transactions []*transaction, place []byte) []byte {
	b = appendHash(b, `{"msg_type":"AcceptBlock","id":`, block.ID)
	b = append(appendHash(b, `,"previous":`, block.Previous), place...)
	b = append(b, blockFlags+`,"trxs":[`...)
	for i, t := range transactions {
		b = appendText(appendComma(b, i), `{"id":`, t.ID)
		b = appendText(b, `,"status":`, string(t.Status))
		b = appendInt(b, `,"cpu_usage_us":`, t.CPUMicros)
		b = append(appendInt(b, `,"net_usage_words":`, (t.SizeBytes+bytesPerWord-1)/bytesPerWord), '}')
	}
	return append(b, "]}"...)
}

func appendCommitBlock(b []byte, block *Block, place []byte) []byte {
	b = append(appendHash(b, `{"msg_type":"CommitBlock","id":`, block.ID), place...)
	return append(b, blockFlags+"}"...)
}

// renderPlace returns the members that all of a block's messages share.
func renderPlace(block *Block) []byte {
	b := append(appendInt(nil, `,"block_num":`, block.Num), `,"block_time":"`...)
	return append(block.Time.UTC().AppendFormat(b, time.RFC3339Nano), '"')
}

func appendPayload(b []byte, args jsonx.Raw) []byte {
	if len(args) == 0 {
		args = jsonx.Raw("null")
	}
	return append(append(b, `,"data":"","args":`...), args...)
}

func appendAudience(b []byte, audience ledger.Audience) []byte {
	if audience == "" {
		return b
	}
	return append(append(b, `,"audience":`...), jsonx.MustMarshal(audience)...)
}

func appendFlag(b []byte, member string, set bool) []byte {
	if set {
		return append(b, member...)
	}
	return b
}

func appendComma(b []byte, index int) []byte {
	if index == 0 {
		return b
	}
	return append(b, ',')
}

func appendText(b []byte, name, text string) []byte {
	return jsonx.AppendString(append(b, name...), text)
}

func appendInt[N int | int64](b []byte, name string, n N) []byte {
	return strconv.AppendInt(append(b, name...), int64(n), 10)
}

func appendHash(b []byte, name string, hash ledger.Hash) []byte {
	return append(hex.AppendEncode(append(append(b, name...), '"'), hash[:]), '"')
}
