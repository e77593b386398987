// Package failures runs contracts that misbehave on a whole ledger and the real engine, and tries
// the tools with which their authors find out why.
package failures
