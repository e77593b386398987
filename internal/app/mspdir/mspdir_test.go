package mspdir_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/mspdir"
	"github.com/indenture/indenture/internal/testkit/fabricca"
)

func TestAFolderIsReadAsPeopleSaveIt(t *testing.T) {
	ca := fabricca.New("Org1MSP").Intermediate("sub")
	ca.Revoke(ca.Issue("User1", fabricca.Options{}))
	const key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for _, test := range []struct {
		file    string
		edit    func(string) string
		refusal string
	}{
		{"cacerts/0.pem", windows, ""},
		{"crls/0.pem", windows, ""},
		{"config.yaml", func(text string) string { return windows(strings.ReplaceAll(text, "/", `\`)) }, ""},
		{"cacerts/.DS_Store", func(string) string { return "junk" }, ""},
		{"cacerts/0.pem", func(text string) string { return text + text }, ""},
		{"cacerts/0.pem", func(text string) string { return text + key }, "PRIVATE KEY"},
		{"cacerts/0.pem", func(text string) string { return text + text[:100] }, "damaged"},
		{"crls/0.pem", func(string) string { return "\x30\x82" }, "no X509 CRL in PEM"},
		{"config.yaml", func(text string) string { return strings.Replace(text, "Enable", "enable", 1) }, "enable"},
		{"config.yaml", func(text string) string { return strings.ReplaceAll(text, "0.pem", "1.pem") }, "1.pem"},
	} {
		dir := t.TempDir()
		if err := ca.WriteFolder(filepath.Join(dir, "msp")); err != nil {
			t.Fatal(err)
		}
		want, err := mspdir.Read(filepath.Join(dir, "msp"), "Org1MSP")
		if err != nil || !reflect.DeepEqual(want.MSP, ca.MSPOf("").MSP) || len(want.CRLs) != 1 {
			t.Fatalf("%+v, %v", want, err)
		}
		path := filepath.Join(dir, "msp", test.file)
		text, _ := os.ReadFile(path)
		if err := os.WriteFile(path, []byte(test.edit(string(text))), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := mspdir.Read(dir, "Org1MSP")
		if test.refusal == "" && (err != nil || !reflect.DeepEqual(got, want)) ||
			test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%s: got %v, want %q", test.file, err, test.refusal)
		}
	}
	if _, err := mspdir.Read(t.TempDir(), "Org1MSP"); err == nil || !strings.Contains(err.Error(), "no MSP's folder") {
		t.Errorf("an empty folder: %v", err)
	}
}
