//go:build sabotage

package engine

// storeIntents is off, so a replica that dies while it sends leaves no trace of the order, and the
// next one copies the same trade again. The fault tests must notice.
const storeIntents = false
