package ledger

// shimRefusals are the limits on what chaincode asks of its peer during one call.
var shimRefusals = map[string]refusal{
	"limit_exceeded/history_bytes": {422, "limit",
		"the transaction has read histories whose receipts have more than %s bytes", ""},
	"limit_exceeded/shim_answers": {422, "limit",
		"the chaincode was answered with more than %s bytes in one call", ""},
	"limit_exceeded/shim_invoke": {422, "limit",
		"the chaincode called another with more than %s bytes of args", ""},
	"limit_exceeded/shim_items": {422, "limit",
		"the chaincode made a request with more than %s items", ""},
	"limit_exceeded/shim_iterators": {422, "limit",
		"the chaincode had more than %s iterators open; close each when it is done with", ""},
	"limit_exceeded/shim_requests": {422, "limit",
		"the chaincode made more than %s requests in one call", ""},
	"limit_exceeded/shim_sent": {422, "limit",
		"the chaincode sent more than %s bytes in one call", ""},
}
