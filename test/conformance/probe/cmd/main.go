// Command cmd serves the probe.
package main

import (
	indenture "github.com/indenture/indenture/sdk/go"
	"github.com/indenture/indenture/test/conformance/probe"
)

func main() { indenture.Main(probe.Contract) }
