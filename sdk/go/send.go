package indenture

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const maxIdleConnections = 256

// sender makes requests to /v1/send on the caller's own goroutine. http.Transport would pass each through
// two others, which costs more than a short call does.
type sender struct {
	network, address, host string
	// head is a request up to the value of its Content-Length.
	head string
	idle chan *connection
}

func newSender(config Config) (*sender, error) {
	s := &sender{idle: make(chan *connection, maxIdleConnections)}
	if socket, isSocket := strings.CutPrefix(config.Address, "unix://"); isSocket {
		s.network, s.address, s.host = "unix", socket, "executor"
	} else if parsed, err := url.Parse(config.Address); err == nil && parsed.Scheme == "http" {
		s.network, s.host = "tcp", parsed.Host
		s.address = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "80"))
	} else {
		return nil, fmt.Errorf("the executor's address is unix:///path or http://host:port, not %q", config.Address)
	}
	s.head = "POST /v1/send HTTP/1.1\r\nHost: " + s.host + "\r\nAuthorization: Bearer " + config.Token +
		"\r\nContent-Length: "
	return s, nil
}

func (s *sender) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, s.network, s.address)
}

type connection struct {
	net.Conn
	*bufio.ReadWriter
	// release ends the watch that closes the connection along with the server.
	release func() bool
}

func (c *connection) close() {
	c.release()
	_ = c.Close()
}

// send returns the executor's answer to a body.
func (s *sender) send(ctx context.Context, body []byte) ([]byte, error) {
	for {
		c, reused, err := s.connection(ctx)
		if err != nil {
			return nil, fmt.Errorf("POST /v1/send: %w", err)
		}
		if err = s.write(c, body); err == nil {
			_, err = c.Peek(1)
		}
		if err == nil {
			return s.read(c)
		}
		c.close()
		// A connection may have closed while it was idle. Sending again is safe: a token ends a call only once.
		if !reused {
			return nil, fmt.Errorf("POST /v1/send: %w", err)
		}
	}
}

func (s *sender) connection(ctx context.Context) (c *connection, reused bool, err error) {
	select {
	case c := <-s.idle:
		return c, true, nil
	default:
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return nil, false, err
	}
	buffers := bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriterSize(conn, 64<<10))
	return &connection{conn, buffers, context.AfterFunc(ctx, func() { _ = conn.Close() })}, false, nil
}

func (s *sender) write(c *connection, body []byte) error {
	// Flush reports an error of either write.
	_, _ = c.WriteString(s.head + strconv.Itoa(len(body)) + "\r\n\r\n")
	_, _ = c.Writer.Write(body)
	return c.Flush()
}

// read takes an answer, and then keeps the connection for another request or closes it.
func (s *sender) read(c *connection) (lines []byte, err error) {
	response, err := http.ReadResponse(c.Reader, nil)
	if err == nil {
		err = statusError(response)
	}
	if err == nil {
		lines, err = io.ReadAll(response.Body)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("POST /v1/send: %w", err)
	}
	if response.Close {
		c.close()
		return lines, nil
	}
	select {
	case s.idle <- c:
	default:
		c.close()
	}
	return lines, nil
}

func statusError(response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	detail, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
	return fmt.Errorf("%s: %s", response.Status, detail)
}
