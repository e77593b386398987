package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
)

// Endpoint says where a program takes requests.
type Endpoint struct {
	Listen  string `env:"INDENTURE_LISTEN" default:"127.0.0.1:842${port_digit=0}" help:"Address of the API. A port alone means loopback, and port 0 any free one."`
	TLSCert string `name:"tls-cert" env:"INDENTURE_TLS_CERT" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey  string `name:"tls-key" env:"INDENTURE_TLS_KEY" and:"tls" placeholder:"FILE" help:"The certificate's private key."`

	CORSOrigins []Origin `name:"cors-origins" env:"INDENTURE_CORS_ORIGINS" placeholder:"ORIGIN" help:"Web origins whose pages may use the API, or * for all."`
}

func (e Endpoint) address() string {
	address := strings.TrimSpace(e.Listen)
	if !strings.Contains(address, ":") {
		return "127.0.0.1:" + address
	}
	return address
}

// NamedURL is where others reach the endpoint, or "" if its address leaves the host or the port open.
func (e Endpoint) NamedURL() string {
	host, port, _ := net.SplitHostPort(e.address())
	switch {
	case host == "" || port == "0" || net.ParseIP(host).IsUnspecified():
		return ""
	case e.TLSCert != "":
		return "https://" + e.address()
	default:
		return "http://" + e.address()
	}
}

// Listener is a bound Endpoint.
type Listener struct {
	net.Listener
	tls     *tls.Config
	origins []Origin
}

// Bind takes the address, so that a clash shows before anything slow is started.
func (e Endpoint) Bind() (*Listener, error) {
	l := Listener{origins: e.CORSOrigins}
	if e.TLSCert != "" || e.TLSKey != "" {
		certificate, err := tls.LoadX509KeyPair(e.TLSCert, e.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		l.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	address := e.address()
	var err error
	l.Listener, err = net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use; stop the program that has it, or listen on another port", address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q, which should look like 127.0.0.1:8420: %w", e.Listen, err)
	}
	return &l, nil
}

// URL is where a client on this machine reaches the listener.
func (l *Listener) URL() string {
	address := *l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if l.tls != nil {
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

// Loopback reports whether only this machine can connect.
func (l *Listener) Loopback() bool { return l.Addr().(*net.TCPAddr).IP.IsLoopback() }
