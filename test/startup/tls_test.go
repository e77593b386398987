package startup

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestDevServesTLS(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for 127.0.0.1.
	source := httptest.NewTLSServer(nil)
	source.Close()
	folder := t.TempDir()
	certificate, key := filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem")
	if err := errors.Join(writeCertificate(certificate, source.Certificate()),
		keyfile.WriteKey(key, source.TLS.Certificates[0].PrivateKey)); err != nil {
		t.Fatal(err)
	}
	env, binary := append(stacktest.Environment(t), "SSL_CERT_FILE="+certificate), stacktest.Binary(t)
	dev := &stacktest.Process{Name: "dev", Env: env, Dir: folder, Args: []string{
		binary, "dev", "--listen", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--bundled", "processes",
		"--database-url", pgtest.URL(t),
	}}
	dev.Start(t).AwaitLog("ready at https://127.0.0.1:")
	if answer := pastedCurl(t, dev); !strings.Contains(answer, `"executor_key"`) {
		t.Errorf("the printed curl command gave %s", answer)
	}
	if output, err := run(t, env, binary, "ready"); err != nil {
		t.Errorf("a client command did not find the dev: %v\n%s", err, output)
	}
	if output, err := run(t, env, binary, "dev", "--tls-cert", key, "--tls-key", certificate); err == nil ||
		!strings.Contains(output, "--tls-cert and --tls-key") {
		t.Errorf("swapped files gave %v: %s", err, output)
	}
}

func writeCertificate(path string, certificate *x509.Certificate) error {
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600)
}
