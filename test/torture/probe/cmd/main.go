// Command cmd is the probe contract as a program. Its first argument is its edition.
package main

import (
	"os"

	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/test/torture/probe"
)

func main() { indenture.Main(probe.Contract(os.Args[1], (*indenture.Call).Schedule)) }
