// Command cmd is the exchange contract as a program of its own, for `indenture deploy`.
package main

import (
	"github.com/indenture/indenture/contracts/exchange"
	indenture "github.com/indenture/indenture/sdk/go"
)

func main() { indenture.Main(exchange.Contract) }
