//go:build !sabotage

package engine

// storeIntents is false only in the build that shows that the fault tests catch a double copy.
const storeIntents = true
