// Package standin lets a test be a contract. It takes the contract's calls as a debugger of a dev does,
// so it needs no image, and no SDK stands between the test and the protocol.
package standin

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// Definition describes a contract whose image does not exist, and is never pulled.
func Definition(abi string) system.Definition {
	return system.Definition{
		Image: docker.LocalDomain + "/absent:1", ImageHash: "sha256:" + strings.Repeat("ab", 32), ABI: jsonx.Raw(abi),
	}
}

// Create registers such a contract for a developer.
func Create(owner *stacktest.Client, name, abi string) {
	owner.Call(ledger.ContractsContract, "create", system.CreateContract{Name: name, Definition: Definition(abi)}).
		Want(http.StatusOK)
}

// Call is one call of the contract.
type Call struct {
	Token  string    `json:"token"`
	Code   string    `json:"code"`
	Action string    `json:"action"`
	Args   jsonx.Raw `json:"args"`

	executor *client.Client
}

// Send sends a message with one member beside the token, and returns the answer.
func (c Call) Send(member string, value any) jsonx.Raw {
	return c.SendRaw(fmt.Sprintf("%q:%s", member, jsonx.MustMarshal(value)))
}

// SendRaw is Send for members that are spelled out, rightly or not. It returns nil if no answer came,
// which the test sees in the transaction's outcome.
func (c Call) SendRaw(members string) jsonx.Raw {
	response, err := c.executor.Open(context.Background(), http.MethodPost, "/v1/send", nil,
		fmt.Appendf(nil, `{"token":%q,%s}`, c.Token, members))
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return answer
}

// Serve has handle take the calls of a contract, one at a time, until the test ends. It runs on a
// goroutine of its own, and ends each call by sending "success" or "error".
func Serve(t testing.TB, stack *stacktest.Stack, name string, handle func(Call)) {
	t.Helper()
	const attached = "a debugger has the contract's calls"
	before := strings.Count(stack.Dev.Log(), attached)
	settings := stack.Admin.Post("/v1/debug/"+name, nil).Want(http.StatusOK)
	executor := client.New(settings.Field("address"), settings.Field("token"))
	stream, err := executor.Open(t.Context(), http.MethodGet, "/v1/connect?concurrency=1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer executor.Close()
		defer func() { _ = stream.Body.Close() }()
		for lines := jsontext.NewDecoder(stream.Body); ; {
			var line struct {
				Calls [1]Call `json:"calls"`
			}
			if json.UnmarshalDecode(lines, &line) != nil {
				return
			}
			line.Calls[0].executor = executor
			handle(line.Calls[0])
		}
	}()
	stacktest.Eventually(t, fmt.Sprint("the test has the calls of ", name), func() bool {
		return strings.Count(stack.Dev.Log(), attached) > before
	})
}
