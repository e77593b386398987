// Package torture is the fault suite, which docs/internals/faults.md describes. It puts separate services under a
// mixed load, injects faults from a seed, and then checks the ledger against what clients were told.
package torture
