// Package migrations upgrades a contract that has data, on a real ledger: with new indexes, with migrations that work
// and that do not, and across crashes.
package migrations
