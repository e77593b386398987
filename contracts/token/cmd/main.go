// Command cmd is the token contract as a program of its own, for `indenture deploy`.
package main

import (
	"github.com/indenture/indenture/contracts/token"
	indenture "github.com/indenture/indenture/sdk/go"
)

func main() { indenture.Main(token.Contract) }
