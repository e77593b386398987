// Command cmd is the Waves contract of the tests.
package main

import "github.com/indenture/indenture/internal/testkit/wavescontract"

func main() { wavescontract.Main() }
