package indenture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
)

// Config says how a contract reaches its executor.
type Config struct {
	// Address is unix:///path/to/socket or http://host:port.
	Address string
	Token   string
	// Name is the one under which the contract is registered.
	Name string
}

// Main serves the contract as its environment says, until the executor hangs up. It exits the
// process if that fails.
func Main(contract Contract) {
	if os.Getenv("INDENTURE_LIST_HANDLERS") != "" {
		contract.printHandlers()
		os.Exit(0)
	}
	config := Config{os.Getenv("INDENTURE_ADDRESS"), os.Getenv("INDENTURE_TOKEN"), os.Getenv("INDENTURE_CONTRACT")}
	if config.Address == "" || config.Token == "" || config.Name == "" {
		log.Fatal("a contract needs INDENTURE_ADDRESS, INDENTURE_TOKEN and INDENTURE_CONTRACT, which the executor " +
			"sets: run it with `indenture deploy`")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := Serve(ctx, contract, config)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// Serve runs the contract's calls. It returns nil when the executor ends the stream or ctx is done,
// and does not wait for handlers.
func Serve(ctx context.Context, contract Contract, config Config) error {
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true, WriteBufferSize: 64 << 10}
	defer transport.CloseIdleConnections()
	if socket, isSocket := strings.CutPrefix(config.Address, "unix://"); isSocket {
		config.Address = "http://executor"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
	}
	s := &server{contract: contract, config: config, transport: transport, outbox: newOutbox()}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	context.AfterFunc(s.ctx, s.outbox.close)
	go s.sendEndings()

	s.fail(s.receive())
	if cause := context.Cause(s.ctx); ctx.Err() == nil && !errors.Is(cause, errStreamEnded) {
		return cause
	}
	return nil
}

var errStreamEnded = errors.New("the executor ended the stream")

type server struct {
	contract  Contract
	config    Config
	transport *http.Transport
	outbox    *outbox
	ctx       context.Context
	// fail ends Serve. The executor then tries the unfinished calls again, without a time-out.
	fail    context.CancelCauseFunc
	awaited atomic.Int64 // endings that a run has waited for
}

func (s *server) receive() error {
	stream, err := s.request(http.MethodGet, "/v1/connect?features=prefetch,runs", nil)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	// Workers stay, because a new goroutine would grow its stack anew for every line.
	idle := make(chan []byte)
	defer close(idle)
	for lines := bufio.NewReaderSize(stream, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errStreamEnded
		} else if err != nil {
			return err
		}
		if len(line) <= len("\r\n") {
			continue
		}
		select {
		case idle <- line:
		default:
			go func() {
				for more := true; more; line, more = <-idle {
					s.executeLine(line)
				}
			}()
		}
	}
}

func (s *server) request(method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.config.Address+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.config.Token)
	// Lets net/http resend on a connection that closed while idle. A token ends a call only once.
	request.Header["Idempotency-Key"] = nil
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		detail, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, detail)
	}
	return response.Body, nil
}
