// Package conformance holds every SDK to one behaviour. The same contract, the probe, is written in
// each language. It runs the same cases in the SDK's harness and in a container on a real ledger, and
// a script of exact messages on the wire.
package conformance
