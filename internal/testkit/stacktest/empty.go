package stacktest

import "testing"

// Empty returns a stack in which nothing runs yet, for a test that starts each process with Serve.
func Empty(t testing.TB, options ...Option) *Stack { return newStack(t, options) }
