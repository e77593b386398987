//go:build full

package dashboard_test

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestTheFormCallsChaincode(t *testing.T) {
	browser, stack := startBrowser(t), stacktest.Dev(t, stacktest.WithEnv("INDENTURE_STARTUP_TIMEOUT=2m"))
	stack.Deploy("examples/fabric/assets", "--name", "boats", "--protocol", "fabric", "--channel", "trade")
	stack.Deploy("internal/testkit/fabriccontract/cmd", "--name", "plain", "--protocol", "fabric", "--init-required")
	p := signedIn(t, browser, stack.Admin)

	p.visit("/contracts/boats")
	p.see(".facts", "fabric", "Channel", "trade")
	p.visit("/contracts/boats/call?action=Create")
	p.fill("param0", "boat")
	p.fill("param1", " 300 ")
	p.press("button", "Send as admin")
	p.see(".outcome", "is in block", "executed", "Created")
	p.visit("/contracts/boats/call?action=Read")
	p.see(".caller", "Run query")
	p.press("a", "Any function")
	p.fill("function", "Read")
	p.press("button", "Add an arg")
	p.fill("arg", "boat")
	p.press("button", "Add an arg")
	eval[bool](p, `([...document.querySelectorAll("button")].findLast((b) => b.textContent === "Remove").click(), true)`)
	p.press("button", "Run query")
	p.see(".outcome", "Result", "300")

	p.visit("/contracts/plain/call")
	p.see(".caller", "Call Init")
	toggleInit := func() { eval[bool](p, `(document.getElementsByName("init")[0].click(), true)`) }
	toggleInit()
	p.fill("function", "txID")
	p.press("button", "Send as admin")
	p.see(".outcome", "executed", "initialised")
	toggleInit()
	p.fill("function", "größe")
	p.press("button", "Run query")
	p.see(".outcome", "no function", "größe")
	p.fill("function", "transient")
	p.press("button", "Add an arg")
	p.fill("arg", "bid")
	p.press("button", "Add transient data")
	p.fill("transient name", "bid")
	p.fill("transient value", "forty-two")
	p.press("button", "Run query")
	p.see(".outcome", "Result", "forty-two")
}
