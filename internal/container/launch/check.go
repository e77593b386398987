package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

const checkFlag = "--check-pod"

const (
	dialTimeout = 2 * time.Second
	checkPause  = 100 * time.Millisecond
	// A port counts as closed if none of closedDials gets through, each within minSilence or ten round trips.
	// They follow one another, since one burst of lost packets, or one pause of a throttled pod, would silence all
	// that are made at once.
	closedDials = 3
	minSilence  = 250 * time.Millisecond
)

// Accepted is the executor's answer to a report after which the contract may run.
const Accepted = "ok\n"

// Check is the work of a pod's first container, which is this program. A pod always has a network, and only the
// cluster's plugin can close it. So before any of the contract's code runs, this finds out whether that is so.
type Check struct {
	// Report is an address of the executor that the pod may reach, and Closed one that it must not.
	Report, Closed string
	// Secret tells the executor which pod reports.
	Secret string
	// Patience is how long a plugin may take to apply its rules to a new pod.
	Patience time.Duration
}

// Report is what a Check has found. It is sent as JSON.
type Report struct {
	Secret string
	// Address is the pod's own. If the executor sees another, something between them hides who calls.
	Address  string
	Isolated bool
}

// Args returns the arguments with which this program makes the check, and then copies itself to Path.
func (c Check) Args() []string {
	encoded, _ := json.Marshal(c) // it holds only text and a number
	return []string{checkFlag, string(encoded)}
}

func runCheck(encoded string) {
	var check Check
	err := json.Unmarshal([]byte(encoded), &check)
	if err == nil {
		err = install()
	}
	if err == nil {
		err = check.Run()
	}
	if err != nil {
		exit(exitFailed, err)
	}
	os.Exit(0)
}

func install() error {
	const program = "/proc/self/exe"
	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	return copyFile(program, Path, info)
}

// Run succeeds only if the executor has accepted its report.
func (c Check) Run() error {
	deadline := time.Now().Add(c.Patience)
	for ; ; time.Sleep(checkPause) {
		late := time.Now().After(deadline)
		// Until the allowed port answers, silence on the other proves nothing.
		began := time.Now()
		conn, err := net.DialTimeout("tcp", c.Report, dialTimeout)
		if err != nil && late {
			return fmt.Errorf("the NetworkPolicies must let a contract's pod reach the executor: %w", err)
		}
		if err != nil {
			continue
		}
		isolated := !reachable(c.Closed, min(max(minSilence, 10*time.Since(began)), dialTimeout))
		if isolated || late {
			return errors.Join(c.report(conn, isolated), conn.Close())
		}
		_ = conn.Close()
	}
}

func reachable(address string, timeout time.Duration) bool {
	for range closedDials {
		if conn, err := net.DialTimeout("tcp", address, timeout); err == nil {
			_ = conn.Close()
			return true
		}
	}
	return false
}

func (c Check) report(conn net.Conn, isolated bool) error {
	report := Report{Secret: c.Secret, Address: conn.LocalAddr().(*net.TCPAddr).IP.String(), Isolated: isolated}
	err := errors.Join(conn.SetDeadline(time.Now().Add(dialTimeout+c.Patience)), json.NewEncoder(conn).Encode(report))
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(io.LimitReader(conn, int64(len(Accepted))))
	if err == nil && string(answer) != Accepted {
		err = errors.New("the executor did not accept this pod")
	}
	return err
}
