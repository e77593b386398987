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
	sender, err := newSender(config)
	if err != nil {
		return err
	}
	s := &server{contract: contract, config: config, sender: sender, outbox: newOutbox()}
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
	contract Contract
	config   Config
	sender   *sender
	outbox   *outbox
	ctx      context.Context
	// fail ends Serve. The executor then tries the unfinished calls again, without a time-out.
	fail    context.CancelCauseFunc
	awaited atomic.Int64 // endings that a run has waited for
}

func (s *server) receive() error {
	stream, err := s.connect()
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

// connect opens the stream of calls.
func (s *server) connect() (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet,
		"http://"+s.sender.host+"/v1/connect?features=prefetch,runs", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.config.Token)
	transport := &http.Transport{DisableCompression: true, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.sender.dial(ctx) }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("GET /v1/connect: %w", err)
	}
	if err := statusError(response); err != nil {
		return nil, errors.Join(fmt.Errorf("GET /v1/connect: %w", err), response.Body.Close())
	}
	return response.Body, nil
}
