package fabric

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The statuses that the shim names.
const (
	StatusOK             = 200
	StatusErrorThreshold = 400
	StatusError          = 500
)

// MaxResultBytes bounds the encoded result of a chaincode's call. Chaincode often answers with a whole range.
const MaxResultBytes = 2 << 20

// The codes of a chaincode's refusals.
const (
	// CodeError is followed by "_" and the status, unless that is StatusError.
	CodeError = "chaincode_error"
	// CodeFailed means that the shim could not get a response from the chaincode.
	CodeFailed = "chaincode_failed"
	// CodeResponseChanged refuses a submission whose response is no longer the one that its client was shown.
	CodeResponseChanged = "response_changed"
)

// EventName is that of the one event on the ledger. Its args are the chaincode's "name" and "payload".
const EventName = "chaincode_event"

// Ending is all that a chaincode says at the end of a call, apart from its writes.
type Ending struct {
	Response Response
	Event    *Event
	// Failed is set if the shim sent an error and no response. Response.Message is its text.
	Failed bool
}

// Unreachable says why a chaincode cannot call another. The caller is told so, and goes on.
type Unreachable string

func (u Unreachable) Error() string { return string(u) }

// Refusal returns the refusal of a call that has ended so, or nil if it succeeded.
func (e *Ending) Refusal() *ledger.Error {
	code := CodeError
	switch status := e.Response.Status; {
	case e.Failed:
		code = CodeFailed
	case status >= StatusOK && status < StatusErrorThreshold: // Fabric makes a transaction of no other
		return nil
	case status != StatusError:
		code += "_" + strconv.Itoa(int(status))
	}
	return &ledger.Error{Code: code, Message: storedMessage(e.Response.Message)}
}

// A refusal's message holds no NUL, and an empty one is taken for withheld. Errors often quote a composite key, and
// an application must get the same bytes back.
const noMessage = "(no message)"

var (
	messageEscaper   = strings.NewReplacer("\x00", "␀", "␀", "␛␀", "␛", "␛␛")
	messageUnescaper = strings.NewReplacer("␀", "\x00", "␛␀", "␀", "␛␛", "␛", "␛", "")
)

func storedMessage(message string) string {
	switch message {
	case "":
		return noMessage
	case noMessage:
		return "␛" + noMessage
	}
	return messageEscaper.Replace(strings.ToValidUTF8(message, "\uFFFD"))
}

func messageOf(stored string) string {
	if stored == noMessage {
		return ""
	}
	return messageUnescaper.Replace(stored)
}

// ResponseOfRefusal undoes Ending.Refusal. It reports false for a refusal that is not a chaincode's response.
func ResponseOfRefusal(refusal *ledger.Error) (Response, bool) {
	if refusal == nil || refusal.Facts != nil {
		return Response{}, false
	}
	if refusal.Code == CodeError {
		return Response{Status: StatusError, Message: messageOf(refusal.Message)}, true
	}
	digits, found := strings.CutPrefix(refusal.Code, CodeError+"_")
	status, err := strconv.ParseInt(digits, 10, 32)
	return Response{Status: int32(status), Message: messageOf(refusal.Message)}, found && err == nil
}

type responseDocument struct {
	Status  *int32 `json:"status"`
	Message Bytes  `json:"message"`
	Payload Bytes  `json:"payload"`
}

// Result returns a response as a receipt holds it: the payload, or nil if that is empty. A response with a message, or
// with another status than StatusOK, is an object of all three.
func (r Response) Result() jsonx.Raw {
	switch {
	case r.Status != StatusOK || r.Message != "":
		return jsonx.MustMarshal(responseDocument{&r.Status, Bytes(r.Message), r.Payload})
	case len(r.Payload) == 0:
		return nil
	}
	return Bytes(r.Payload).AppendJSON(nil)
}

// ResponseOf undoes Response.Result.
func ResponseOf(result jsonx.Raw) (Response, error) {
	if jsonx.IsNull(result) {
		return Response{Status: StatusOK}, nil
	}
	var whole responseDocument
	if result.Kind() == '{' && jsonx.UnmarshalStrict(result, &whole) == nil && whole.Status != nil {
		return Response{Status: *whole.Status, Message: string(whole.Message), Payload: whole.Payload}, nil
	}
	var payload Bytes
	err := payload.UnmarshalJSON(result)
	return Response{Status: StatusOK, Payload: payload}, err
}

// Digest is equal for responses that a client cannot tell apart.
func (r Response) Digest() ledger.Hash {
	b := append(make([]byte, 0, 64+len(r.Message)+len(r.Payload)), "indenture/chaincode-response/v1\n"...)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(r.Status)), uint32(len(r.Message)))
	return sha256.Sum256(append(append(b, r.Message...), r.Payload...))
}

// OnLedger returns the event as a receipt holds it.
func (e *Event) OnLedger() ledger.Event {
	b := jsonx.AppendString([]byte(`{"name":`), e.Name)
	return ledger.Event{Event: EventName, Args: append(Bytes(e.Payload).AppendJSON(append(b, `,"payload":`...)), '}')}
}

// EventOf undoes Event.OnLedger. It returns nil for any other event.
func EventOf(event ledger.Event) *Event {
	if plain := plainEvent(event.Args); plain != nil && event.Event == EventName {
		return plain
	}
	var args struct {
		Name    *string `json:"name"`
		Payload Bytes   `json:"payload"`
	}
	if event.Event != EventName || jsonx.UnmarshalStrict(event.Args, &args) != nil || args.Name == nil {
		return nil
	}
	return &Event{Name: *args.Name, Payload: args.Payload}
}
