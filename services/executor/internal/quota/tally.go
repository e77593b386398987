package quota

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// A tally is saved rarely, since that writes a row for each of its accounts. What is not saved is
// counted again from the blocks after a restart, and these bound that work and the tally's memory.
const (
	maxUnsavedBytes = 1 << 30
	maxUnsavedRows  = 200_000
	maxUnsavedAge   = 10 * time.Minute
	// A tally of few rows is cheap to save, so it is saved sooner.
	fewRows    = 1000
	fewRowsAge = time.Minute
)

// tally is what the blocks after savedBlock, up to block, add to the saved counts.
type tally struct {
	savedBlock, block int64
	began             time.Time
	total             int64
	// urgent is set once an account may have reached its quota, so that it is at it right after a restart too.
	urgent bool
	// bytes holds pointers, so that adding to an account needs no copy of its name.
	bytes map[string]*int64
	// payers holds the account behind each scheduled action that has changed, or "" if it is gone.
	payers map[string]string
}

func newTally(savedBlock int64) *tally {
	return &tally{
		savedBlock: savedBlock, block: savedBlock, began: time.Now(),
		bytes: map[string]*int64{}, payers: map[string]string{},
	}
}

func (t *tally) of(account string) int64 {
	if count := t.bytes[account]; count != nil {
		return *count
	}
	return 0
}

func (t *tally) isDue() bool {
	rows, age := len(t.bytes)+len(t.payers), time.Since(t.began)
	return t.urgent || t.total >= maxUnsavedBytes || rows >= maxUnsavedRows || age >= maxUnsavedAge ||
		rows <= fewRows && age >= fewRowsAge
}

// columns is in the order of the table's index.
func (t *tally) columns() (accounts []string, amounts []int64) {
	accounts = slices.Sorted(maps.Keys(t.bytes))
	for _, account := range accounts {
		amounts = append(amounts, *t.bytes[account])
	}
	return accounts, amounts
}

// charge is one transaction's bytes. Most receipts are not decoded, and have only their sender read.
type charge struct {
	sender []byte
	bytes  int64
	// usedUp is the key of the scheduled action that the transaction ran, if it did.
	usedUp string
	// schedules holds the key of each scheduled action that it wrote, and its record, or nil if it is gone.
	schedules map[string]*scheduled
	// quotas names the accounts whose quotas it changed.
	quotas []string
}

// scheduled is the part of a ledger.Scheduled that says who pays. Records of version 1 lack it.
type scheduled struct {
	Cause string `json:"cause"`
}

var (
	// In every version of the leaf, the first such member is the transaction's.
	senderMarker = []byte(`"sender":"`)
	// Every receipt that writes a scheduled action or a quota has one of these. Others may too.
	scheduleMarker = []byte(ledger.ScheduleContract + `","key"`)
	quotaMarker    = []byte(system.QuotaPrefix)
	schedulePrefix = strings.TrimSuffix(ledger.ScheduleKey("", "").Key, ":")
)

func chargeOf(entry ledger.Entry) (charge, error) {
	c := charge{bytes: int64(len(entry.Body) + len(entry.Receipt) + entry.Parts.ChargedBytes())}
	_, rest, _ := bytes.Cut(entry.Receipt, senderMarker)
	c.sender = rest[:max(bytes.IndexByte(rest, '"'), 0)]
	schedules := slices.ContainsFunc(entry.Parts,
		func(p ledger.Part) bool { return p.Contract == ledger.ScheduleContract })
	if !schedules && !bytes.Contains(rest, scheduleMarker) && !bytes.Contains(rest, quotaMarker) {
		return c, nil
	}
	receipt, err := ledger.OpenReceipt(entry.Receipt, entry.Parts)
	if err != nil {
		return c, err
	}
	c.quotas, c.schedules = changedQuotas(receipt), map[string]*scheduled{}
	for _, write := range receipt.Writes {
		if write.Contract == ledger.ScheduleContract && strings.HasPrefix(write.Key.Key, schedulePrefix) {
			var record *scheduled
			if !jsonx.IsNull(write.Value) {
				err = jsonx.Unmarshal(write.Value, &record)
			}
			if err != nil {
				return c, err
			}
			c.schedules[write.Key.Key] = record
		}
	}
	if receipt.Auth == ledger.AuthSchedule {
		tx, err := receipt.Transaction(entry.Body)
		if err != nil || tx.Body == "" { // the contract pays for one that has been erased
			return c, err
		}
		c.usedUp = tx.ScheduleKey().Key
	}
	return c, nil
}

func changedQuotas(receipt *ledger.Receipt) (accounts []string) {
	for _, write := range receipt.Writes {
		if write.Contract != ledger.LedgerContract {
			continue
		}
		if account, found := strings.CutPrefix(write.Key.Key, system.QuotaPrefix); found {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

// add counts a charge. A scheduled action is charged to its cause, or else to the account whose transaction
// began its chain: otherwise any caller could run up the count of a contract's owner.
func (t *tally) add(c charge, savedPayers map[string]string) (payer []byte, total int64) {
	payer = c.sender
	if c.usedUp != "" {
		payer = []byte(cmp.Or(t.payers[c.usedUp], savedPayers[c.usedUp], string(c.sender)))
	}
	count := t.bytes[string(payer)]
	if count == nil {
		count = new(int64)
		t.bytes[string(payer)] = count
	}
	*count += c.bytes
	t.total += c.bytes
	for key, record := range c.schedules {
		t.payers[key] = ""
		if record != nil {
			t.payers[key] = cmp.Or(record.Cause, string(payer))
		}
	}
	return payer, *count
}
