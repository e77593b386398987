// Package netguard keeps a service that connects where its users say from reaching the network that
// it runs in.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	maxURLBytes = 2048
	dialTimeout = 5 * time.Second
)

var (
	// notPublic adds to what netip knows.
	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), // this network
		sharedIPv4,
		netip.MustParsePrefix("192.0.0.0/24"),  // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"), // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),   // reserved
		netip.MustParsePrefix("2001::/32"),     // Teredo, which tunnels to any IPv4 address
		netip.MustParsePrefix("2002::/16"),     // 6to4, likewise
	}
	// sharedIPv4 is for carrier-grade NAT. VPNs and some clouds use it as a private network.
	sharedIPv4 = netip.MustParsePrefix("100.64.0.0/10")
	// metadata lists the clouds' metadata services that are not link-local: those of Alibaba, AWS and Google.
	metadata = []netip.Addr{
		netip.MustParseAddr("100.100.100.200"), netip.MustParseAddr("fd00:ec2::254"),
		netip.MustParseAddr("fd20:ce::254"),
	}
	publicIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	loopback   = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
)

// Guard decides which addresses may be reached.
type Guard struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	// AllowPrivate also lets through private networks, such as 10.0.0.0/8, but not the machine itself,
	// link-local addresses or a cloud's metadata service.
	AllowPrivate bool

	flag    string
	allowed []netip.Prefix
}

// New allows public addresses, and the given addresses and CIDR ranges. Its messages say that those
// come from flag, such as "--webhook-allow".
func New(flag string, allowed []string) (*Guard, error) {
	g := &Guard{
		Lookup: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: dialTimeout}).DialContext, flag: flag,
	}
	for _, text := range allowed {
		text = strings.TrimSpace(text)
		if address, err := netip.ParseAddr(text); err == nil {
			g.allowed = append(g.allowed, netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()))
		} else if prefix, err := netip.ParsePrefix(text); err == nil {
			g.allowed = append(g.allowed, prefix)
		} else if strings.EqualFold(text, "localhost") {
			g.allowed = append(g.allowed, loopback...)
		} else {
			return nil, fmt.Errorf("%s takes localhost, addresses, and ranges such as 10.0.0.0/8; not %q", flag, text)
		}
	}
	return g, nil
}

func (g *Guard) check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	public := address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || holds(publicIPv6)) &&
		!slices.ContainsFunc(notPublic, holds)
	private := (address.IsPrivate() || holds(sharedIPv4)) && !slices.Contains(metadata, address)
	if public || (private && g.AllowPrivate) || slices.ContainsFunc(g.allowed, holds) {
		return nil
	}
	return problem.New(http.StatusForbidden, "target_not_allowed",
		"%s is not a public address; the operator can allow it with %s", address, g.flag)
}

// CheckURL refuses what it can tell without a lookup. A name is checked at each connection, since
// what it resolves to can change.
func (g *Guard) CheckURL(text string) error {
	target, err := url.Parse(text)
	if err != nil || len(text) > maxURLBytes || target.Hostname() == "" ||
		(target.Scheme != "http" && target.Scheme != "https") {
		return problem.Invalid("a url must look like https://example.com/path, and have at most %d bytes", maxURLBytes)
	}
	if address, err := netip.ParseAddr(target.Hostname()); err == nil {
		return g.check(address)
	}
	if strings.EqualFold(strings.TrimSuffix(target.Hostname(), "."), "localhost") &&
		g.check(netip.IPv6Loopback()) != nil {
		return g.check(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

// CheckHost is for a connection that a proxy makes. A name that only the proxy can resolve passes.
func (g *Guard) CheckHost(ctx context.Context, host string) error {
	addresses, _ := g.Lookup(ctx, "ip", host)
	for _, address := range addresses {
		if err := g.check(address); err != nil {
			return err
		}
	}
	return nil
}

// DialContext dials the very address that it checked, so a name cannot change in between.
func (g *Guard) DialContext(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	addresses, err := g.Lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	failures := make([]error, 0, len(addresses))
	for _, address := range addresses {
		err = g.check(address)
		if err == nil {
			var conn net.Conn
			conn, err = g.Dial(ctx, network, net.JoinHostPort(address.Unmap().String(), port))
			if err == nil {
				return conn, nil
			}
		}
		failures = append(failures, err)
	}
	return nil, fmt.Errorf("connect to %s: %w", host, errors.Join(failures...))
}
