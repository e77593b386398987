package system

import "github.com/indenture/indenture/internal/ledger"

// QuotaPrefix begins the key of each Quota.
const QuotaPrefix = "quota:"

// QuotaKey locates an account's Quota. It is absent while the account has the executor's defaults.
func QuotaKey(account string) ledger.Key {
	return ledger.Key{Contract: ledger.LedgerContract, Key: QuotaPrefix + account}
}

// Quota holds the limits that an admin has set for an account. They decide whether the executor runs a
// transaction, and never what comes of running it.
type Quota struct {
	// Rate is in actions a second.
	Rate        *int64 `json:"rate,omitzero"`
	StoredBytes *int64 `json:"stored_bytes,omitzero"`
}

// SetQuota holds the args of "set_quota", where a nil limit stays as it is. With no limits, it holds
// those of "reset_quota".
type SetQuota struct {
	Account string `json:"account"`
	Quota
}
