package fabricgateway

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/textfile"
)

// Config holds the settings of the Fabric Gateway. Its zero value switches it off.
type Config struct {
	Listen    []string `name:"fabric-listen" env:"INDENTURE_FABRIC_LISTEN" placeholder:"ADDRESS" help:"Serve Hyperledger Fabric's applications on these addresses. A port alone means loopback, and port 0 any free one."`
	TLS       []string `name:"fabric-tls" env:"INDENTURE_FABRIC_TLS" placeholder:"DIR" help:"Peers' tls folders, each with server.crt and server.key. A client gets the certificate for the name that it asks for."`
	ClientCAs string   `name:"fabric-client-cas" env:"INDENTURE_FABRIC_CLIENT_CAS" placeholder:"FILE" help:"Require of Fabric's applications a TLS certificate from one of these PEM authorities."`
}

// keyPairs are the files of a certificate and its key, as a peer and as a Kubernetes Secret name them.
var keyPairs = [][2]string{{"server.crt", "server.key"}, {"tls.crt", "tls.key"}}

// loadTLS returns nil if the Fabric Gateway is off.
func (c Config) loadTLS(now time.Time) (*tls.Config, error) {
	switch {
	case len(c.Listen) == 0 && len(c.TLS) == 0 && c.ClientCAs == "":
		return nil, nil
	case len(c.Listen) == 0:
		return nil, errors.New("--fabric-tls and --fabric-client-cas have no effect without --fabric-listen, " +
			"such as --fabric-listen 7051")
	case len(c.TLS) == 0:
		return nil, errors.New("--fabric-listen needs --fabric-tls, a folder with server.crt and server.key")
	}
	served := make(certificates, len(c.TLS))
	for i, dir := range c.TLS {
		var err error
		if served[i], err = loadCertificate(strings.TrimSpace(dir), now); err != nil {
			return nil, fmt.Errorf("--fabric-tls: %w", err)
		}
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: served.choose}
	if c.ClientCAs != "" {
		authorities, err := textfile.Read(c.ClientCAs)
		if err != nil {
			return nil, fmt.Errorf("--fabric-client-cas: %w", err)
		}
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		if !config.ClientCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--fabric-client-cas: %s holds no PEM certificate", c.ClientCAs)
		}
	}
	return config, nil
}

func loadCertificate(dir string, now time.Time) (*tls.Certificate, error) {
	for _, names := range keyPairs {
		path := filepath.Join(dir, names[0])
		chain, err := textfile.Read(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%w; give a folder with server.crt and server.key", err)
		}
		key, err := textfile.Read(filepath.Join(dir, names[1]))
		if err != nil {
			return nil, err
		}
		certificate, err := tls.X509KeyPair(chain, key)
		if err != nil {
			return nil, fmt.Errorf("%s and its key: %w", path, err)
		}
		if end := certificate.Leaf.NotAfter; now.After(end) {
			return nil, fmt.Errorf("%s expired on %s, so no client would take it", path, end.Format(time.DateOnly))
		}
		return &certificate, nil
	}
	return nil, fmt.Errorf("there is no server.crt or tls.crt in %s; give a peer's tls folder", dir)
}

// certificates are in the order of their folders.
type certificates []*tls.Certificate

// choose goes by the name that the client asks for. Peers' certificates often share one, such as localhost, so
// the nth port prefers the nth certificate.
func (all certificates) choose(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	preferred := all[0]
	if c, ok := hello.Conn.(*connection); ok && c.port < len(all) {
		preferred = all[c.port]
	}
	if hello.SupportsCertificate(preferred) == nil {
		return preferred, nil
	}
	for _, certificate := range all {
		if hello.SupportsCertificate(certificate) == nil {
			return certificate, nil
		}
	}
	return preferred, nil // the client's error then names what it was shown
}
