package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	maxFactBytes = 1024
	// caseFact tells apart the refusals that share a code.
	caseFact = "case"
)

// Error says why a transaction failed or was aborted.
type Error struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	Contract string `json:"contract,omitzero"`
	// HTTPStatus and Facts are set by the ledger's own refusals, never by a container.
	HTTPStatus int               `json:"http_status,omitzero"`
	Facts      map[string]string `json:"facts,omitzero"`
	// Audience may see all of it. The transaction's sender may always see the code.
	Audience Audience `json:"audience,omitzero"`
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// refusal describes one of the ledger's own refusals. Its key in the catalogue is its code, and then
// "/" and a case where the code has several. Key and facts are hashed, so they change only with the
// rules. The rest can change in any release, once no validator of release 1 is left to compare it.
type refusal struct {
	status int
	// facts names the values that Refuse is given, with spaces between.
	facts string
	// format is given each fact as a string, and then the cause if there is one.
	format string
	// cause is set where Refuse is also given an error. An error's text is wording and is not
	// stored, so this stands in for it when the receipt is read back.
	cause string
}

var refusals = func() map[string]refusal {
	all := map[string]refusal{}
	for _, part := range catalogues {
		maps.Copy(all, part)
	}
	return all
}()

var catalogues = []map[string]refusal{
	interpreterRefusals, accountRefusals, contractRefusals, groupRefusals, lockRefusals, ledgerRefusals,
	sealingRefusals, importRefusals,
	wavesRefusals, identityRefusals,
	shimRefusals,
	collectionRefusals,
	chaincodeRefusals,
	mspRefusals,
}

// Refuse makes one of the ledger's own refusals from its facts, and its cause if it has one.
// It panics unless the catalogue lists the key with as many.
func Refuse(key string, values ...any) *Error {
	known, listed := refusals[key]
	if !listed || len(values) != known.arity() {
		panic(fmt.Sprintf("no refusal %q takes %d values", key, len(values)))
	}
	code, variant, _ := strings.Cut(key, "/")
	e := &Error{Code: code, HTTPStatus: known.status, Facts: map[string]string{}}
	if variant != "" {
		e.Facts[caseFact] = variant
	}
	texts := slices.Clone(values)
	for i, name := range strings.Fields(known.facts) {
		text := fmt.Sprint(values[i])
		texts[i], e.Facts[name] = text, Clip(text, maxFactBytes)
	}
	e.Message = fmt.Sprintf(known.format, texts...)
	return e
}

func (r refusal) arity() int { return len(strings.Fields(r.facts)) + min(len(r.cause), 1) }

// word gives a refusal that was stored as code and facts its message and status.
func (e *Error) word() {
	if e.Facts == nil || e.Message != "" {
		return
	}
	known, listed := refusals[strings.TrimSuffix(e.Code+"/"+e.Facts[caseFact], "/")]
	if !listed {
		e.Message = e.Code
		return
	}
	var texts []any
	for name := range strings.FieldsSeq(known.facts) {
		texts = append(texts, e.Facts[name])
	}
	if known.cause != "" {
		texts = append(texts, known.cause)
	}
	e.Message, e.HTTPStatus = fmt.Sprintf(known.format, texts...), known.status
}

// Wording returns the message, also of a refusal that was decoded from its code and facts.
func (e Error) Wording() string {
	e.word()
	return e.Message
}

func (e *Error) append(b []byte, rules Rules, worded bool) []byte {
	byFacts := e.Facts != nil && rules.Has(RefusalsByFacts)
	message, status := e.Message, e.HTTPStatus
	if byFacts && !worded {
		message, status = "", 0
	}
	b = appendText(appendText(b, `{"code":`, e.Code), `,"message":`, message)
	if e.Contract != "" {
		b = appendText(b, `,"contract":`, e.Contract)
	}
	if status != 0 {
		b = appendInt(b, `,"http_status":`, status)
	}
	if byFacts {
		b = append(b, `,"facts":{`...)
		for i, name := range slices.Sorted(maps.Keys(e.Facts)) {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendText(jsonx.AppendString(b, name), ":", e.Facts[name])
		}
		b = append(b, '}')
	}
	return append(b, '}')
}

// Clip cuts a text to a size, between characters.
func Clip(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
