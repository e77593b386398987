package image

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADockerfileIsLeftOutOnlyIfItAddsNothingToChaincode(t *testing.T) {
	const module = "module cc\n\nrequire github.com/hyperledger/fabric-contract-api-go/v2 v2.2.0\n"
	const plain = "# ours\n\nFROM golang:1.24\nWORKDIR /src\nCOPY . .\nRUN go mod download\nRUN go install -v ./...\n" +
		"EXPOSE 9999\nCMD [\"cc\"]\n"
	changed := func(old, replacement string) string { return strings.ReplaceAll(plain, old, replacement) }
	for _, c := range []struct {
		name, module, dockerfile string
		want                     bool
	}{
		{"plain", module, plain, true},
		{"saved on Windows", module, "\uFEFF" + changed("\n", " \r\n"), true},
		{"no chaincode", "module other\n", plain, false},
		{"empty", module, "", false},
		{"a variable", module, plain + "ENV RATE=5\n", false},
		{"an argument", module, changed(`"cc"`, `"cc", "-v"`), false},
		{"a build tag", module, changed("-v", "-tags=audit"), false},
		{"one of its packages", module, changed("./...", "./cmd/auditor"), false},
		{"a second command", module, changed("download", "download && make"), false},
		{"another base", module, changed("golang", "example.com/golang"), false},
		{"two stages", module, plain + "FROM golang\n", false},
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"go.mod": c.module, "Dockerfile": c.dockerfile} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got := onlyCompilesChaincode(dir); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
