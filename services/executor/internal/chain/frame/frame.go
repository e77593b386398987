// Package frame packs a few transactions and their receipts into one small value, and gives their bytes back
// exactly, whatever they are. docs/reference/formats.md describes the format, which later releases must go on reading.
//
// Random bytes do not compress, and spelled in base64 or hexadecimal they spoil the compression of the rest. So
// a frame has two sections: such bytes, decoded, and the compressed text that is left.
package frame

import (
	"encoding/base64"

	"github.com/klauspost/compress/s2"
)

const format = 1

const (
	// MaxBytes lets two frames share a page of Postgres. Only a frame of one transaction can be longer.
	MaxBytes = 4032
	// MaxUnpackedBytes bounds the work of reading one transaction. A longer one has a frame to itself.
	MaxUnpackedBytes = 32 << 10
	// maxTextBytes is more than any transaction has. It stops a damaged frame from taking all memory.
	maxTextBytes = 1 << 30
)

// The ways in which a body is kept.
const (
	bodyAsText  = iota
	bodyDecoded // the header as text, the payload decoded, and the signature among the random bytes
)

// A receipt is a series of pieces. Each is some text, followed by one of these.
const (
	thenEnd     = iota
	thenID      // the hash of the body's signed part, in hexadecimal
	thenHash    // 32 of the random bytes, in hexadecimal
	thenPayload // a part of the body's payload, by offset and length
)

var base64URL = base64.RawURLEncoding.Strict()

// dictionary has what most frames begin with, so that a frame of one transaction compresses too. It is part of the
// format: a changed byte would change what stored frames hold.
var dictionary = s2.MakeDict([]byte(`eyJhbGciOiJub25lIn0","auth":"api_key","status":"failed","error":{"code":"`+
	`","message":"","facts":{"case":"sys.accounts","sys.contracts","sys.locks","value":null}],"result":{"`+
	"\x01\x14eyJhbGciOiJFZERTQSJ9"+`{"v":1,"ledger":"","sender":"","nonce":"","exp":1,"actions":[{"contract":"token",`+
	`"action":"transfer","args":{"to":"","amount":"1","symbol":"USD"}}]}@`+"\x18"+`{"v":2,"type":105,"id":"`+
	`","transaction_type":104,"sender":"","auth":"signature","key_id":"","status":"executed","time":"202`+
	`Z","seed":"`+"\x02\x0b"+`","reads":"","actions":[{"receiver":"token","code":"token","action":"transfer",`+
	`"sender":"","version":1,"depth":0,"args":{"to":"","events":[{"event":"balance","args":{"account":"`+
	`","symbol":"USD","balance":""}},{"event":""}}]}],"writes":[{"contract":"token","key":"balance:USD:`+
	`","value":""},{"contract":""}],"result":null,"size_bytes":,"cpu_us":`), nil)
