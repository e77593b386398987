package ledger

// These limits decide results, so every executor and validator must share them. They are
// constants, not settings.
const (
	MaxNameBytes        = 64
	MaxKeyBytes         = 512
	MaxNonceBytes       = 256
	MaxValueBytes       = 256 << 10 // one state value, result or event
	MaxTransactionBytes = 2 << 20   // the compact JWS
	MaxEffectBytes      = 4 << 20   // all writes, events, results and follow-up args of a transaction
	MaxReadBytes        = 32 << 20
	MaxOverwrittenBytes = 32 << 20 // the values that a transaction replaces or deletes
	MaxActions          = 256      // explicit, inline and notified together
	MaxActionDepth      = 8
	MaxReads            = 10_000 // keys, ranges and past transactions
	MaxWrites           = 4_096
	MaxEvents           = 4_096
	MaxRangeItems       = 1_000 // one page
	MaxMessageBytes     = 4_096 // an error's message; a longer one is cut

	MaxChaincodeKeyBytes = 1_024 // chaincode puts two X.509 names into one key

	MaxIndexKeyBytes = 2_300    // an index entry, which holds its record's key and indexed fields
	MaxIndexBytes    = 16 << 20 // the index entries that a transaction adds and removes
	MaxCursorBytes   = 4_096    // where a migration goes on
)
