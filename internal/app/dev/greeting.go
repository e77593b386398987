package dev

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/app/devdir"
	"github.com/indenture/indenture/internal/ledger/system"
)

// Running describes a dev that takes requests.
type Running struct {
	devdir.Dev

	link        *SignInLink
	contracts   *bundled.Set
	outcomes    []bundled.Outcome
	validators  []*validator
	certificate string

	fabricAddresses []string
}

// Greet tells the user what runs, and what to try first. Only a terminal is shown the link that signs in,
// since a file or a pipe is usually a log.
func (r Running) Greet(w io.Writer, terminal bool) {
	var text strings.Builder
	fmt.Fprintf(&text, "\nIndenture is ready at %s. Ctrl-C stops it.\n\n", r.URL)
	signIn := " (`indenture admin-key` prints the key to sign in with)"
	if terminal {
		signIn = r.link.Fragment()
	}
	fmt.Fprintf(&text, "  Dashboard  %s/%s\n  API docs   %[1]s/docs\n  Data       %[3]s\n", r.URL, signIn, r.Dir)
	if len(r.fabricAddresses) > 0 {
		fmt.Fprintf(&text, "  Fabric     Applications connect to %s\n", strings.Join(r.fabricAddresses, " or "))
	}
	switch {
	case r.contracts.Runtime == bundled.Containers:
		text.WriteString("  Contracts  The bundled ones run in containers.\n")
	case r.contracts.Reason != nil:
		fmt.Fprintf(&text, "  Contracts  The bundled ones run as child processes, because %v\n", r.contracts.Reason)
	default:
		text.WriteString("  Contracts  The bundled ones run as child processes.\n")
	}
	for _, outcome := range r.outcomes {
		fmt.Fprintf(&text, "             %s\n", outcome)
	}
	for _, v := range r.validators {
		fmt.Fprintf(&text, "  Validator  %s at %s\n", v.name, v.url)
	}
	for _, warning := range system.SetWarnings(len(r.validators)) {
		fmt.Fprintf(&text, "             Warning: %s.\n", warning)
	}
	trust := ""
	if r.certificate != "" {
		path, _ := filepath.Abs(r.certificate)
		trust = " --cacert " + shellQuote(path)
	}
	fmt.Fprintf(w, "%s\nTry:\n\n  curl%s -H \"Authorization: Bearer $(cat %s)\" %s\n\n",
		&text, trust, shellQuote(filepath.Join(r.Dir, "admin.key")), shellQuote(r.URL+"/v1/ledger"))
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
