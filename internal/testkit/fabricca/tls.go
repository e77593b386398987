package fabricca

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

// IssueTLS makes a certificate for the names that a peer goes by. It serves a client too.
func (ca *CA) IssueTLS(names ...string) *Identity {
	return ca.Issue(names[0], Options{Edit: func(certificate *x509.Certificate) {
		certificate.DNSNames = names
		certificate.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	}})
}

// TLSFolder returns a new folder like a peer's, with server.crt and server.key.
func (i *Identity) TLSFolder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	key := encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(i.Key)))
	for name, content := range map[string][]byte{"server.crt": i.PEM, "server.key": key} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Trust returns the TLS settings of a client that expects a name from this CA.
func (ca *CA) Trust(name string) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: name}
	config.RootCAs.AddCert(ca.Certificate)
	return config
}

// Dial returns a connection that lasts as long as the test.
func Dial(t testing.TB, address string, config *tls.Config) *grpc.ClientConn {
	t.Helper()
	connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(credentials.NewTLS(config)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}
