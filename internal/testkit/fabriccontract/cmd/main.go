// Command cmd is the chaincode of the tests. It dials its peer.
package main

import "github.com/indenture/indenture/internal/testkit/fabriccontract"

func main() { fabriccontract.Main() }
