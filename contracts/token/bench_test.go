//go:build unix

package token_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkTransferCPU reports what a transfer costs the contract's own process, protocol included.
// The executor's place is taken by a server that replays one line and counts the endings.
func BenchmarkTransferCPU(b *testing.B) {
	program := filepath.Join(b.TempDir(), "token")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, "./cmd").
		CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, shape := range []struct{ callsPerLine, linesAtOnce int }{{1, 256}, {64, 4}} {
		b.Run(fmt.Sprintf("run=%d", shape.callsPerLine), func(b *testing.B) {
			lines := b.N/shape.callsPerLine + 1
			cpu := replay(b, program, transferLine(shape.callsPerLine), lines, shape.callsPerLine, shape.linesAtOnce)
			b.ReportMetric(float64(cpu.Microseconds())/float64(lines*shape.callsPerLine), "cpu-µs/transfer")
		})
	}
}

func transferLine(calls int) []byte {
	hash := strings.Repeat("9f", 32)
	call := `{"token":"` + hash + `","id":"` + hash + `","code":"token","action":"transfer","sender":"alice",` +
		`"args":{"to":"bob","amount":"1.25","symbol":"USD"},"time":"2026-01-02T03:04:05.678901Z","seed":"` + hash + `"}`
	return []byte(`{"calls":[` + call + strings.Repeat(","+call, calls-1) +
		`],"values":{"token:USD":{"v":1,"creator":"bank","decimals":2},` +
		`"balance:USD:alice":"1000000.5","balance:USD:bob":"20","recipient:bob":true}}` + "\n")
}

func replay(b *testing.B, program string, line []byte, lines, callsPerLine, linesAtOnce int) time.Duration {
	unfinished := make(chan struct{}, callsPerLine*linesAtOnce)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v1/connect", func(w http.ResponseWriter, _ *http.Request) {
		for i := range lines + linesAtOnce { // the last rounds only wait for the endings
			for range callsPerLine {
				if len(unfinished) == cap(unfinished) {
					_ = http.NewResponseController(w).Flush()
				}
				unfinished <- struct{}{}
			}
			if i < lines {
				_, _ = w.Write(line)
			}
		}
	})
	routes.HandleFunc("POST /v1/send", func(w http.ResponseWriter, r *http.Request) {
		count := 0
		for endings := bufio.NewScanner(r.Body); endings.Scan(); count++ {
			if !bytes.Contains(endings.Bytes(), []byte(`"success"`)) {
				b.Errorf("the transfer ended with %s", endings.Bytes())
			}
			<-unfinished
		}
		_, _ = w.Write(bytes.Repeat([]byte("{}\n"), count))
	})
	socket := filepath.Join(b.TempDir(), "s")
	listener, err := new(net.ListenConfig).Listen(b.Context(), "unix", socket)
	if err != nil {
		b.Fatal(err)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	contract := exec.CommandContext(b.Context(), program)
	contract.Env = append(os.Environ(), "INDENTURE_ADDRESS=unix://"+socket, "INDENTURE_TOKEN=none",
		"INDENTURE_CONTRACT=token")
	if output, err := contract.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return contract.ProcessState.UserTime() + contract.ProcessState.SystemTime()
}
