package limits_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/indenture/indenture/internal/ledger"
)

// savedFiles tries those that test/cli and test/copier do not, as each kind of editor saves them.
func savedFiles(w *world) {
	crlf := func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text)+"\n", "\n", "\r\n") }
	folder := w.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			w.Fatal(err)
		}
		return path
	}
	id := w.admin.Call("puppet", "echo", `"größe"`).Want(http.StatusOK).Field("id")
	proof, keys := w.admin.Get("/v1/transactions/"+id+"/proof").Body, w.admin.Get("/v1/ledger").Body
	checkpoint := w.admin.Get("/v1/checkpoint").Body

	for i, save := range []func(string) string{
		strings.TrimSpace, crlf,
		func(text string) string { return "\uFEFF" + crlf(text) },
		func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			return wide
		},
	} {
		plan := fmt.Sprintf("{\"participants\": [\n{\"name\": \"local\", \"changes\": [{\"key\": \"saved%d\", "+
			"\"value\": \"日本\"}]}\n]}", i)
		w.stack.MustRun("coordination", "create", write("le plan.json", save(plan)))
		if value := w.admin.Get(fmt.Sprint("/v1/locks/saved", i)).Field("value"); value != "日本" {
			w.Errorf("way %d: the coordination wrote %q", i, value)
		}
		w.stack.MustRun("proof", "verify", write("reçu.json", save(string(proof))), "--keys",
			write("clés.json", save(string(keys))))
		w.stack.MustRun("checkpoint", write("checkpoint", save(string(checkpoint))))

		line := func() string { return ledger.Sign(w.claims(setData("größe", text(3))), w.sid).Body + "\n" }
		if batch := w.submit(save(line() + line())); batch.Field("items.0.status")+
			batch.Field("items.1.status") != "executedexecuted" {
			w.Errorf("way %d: %s", i, batch.Body)
		}
	}

	output, err := w.stack.Command("coordination", "create",
		write("latin1.json", "{\"participants\":[{\"name\":\"gr\xf6\xdfe\"}]}")).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "UTF-8") {
		w.Errorf("a file in Latin-1: %v: %s", err, output)
	}
}
