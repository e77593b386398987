package host

import (
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// maxJournals is how many contracts' output is kept. The one that was quiet longest goes first.
	maxJournals = 256
	// lineOverhead is what a line costs beside its text, so that empty lines are not free.
	lineOverhead = 64
)

// LogLine is a line of a contract's output, or the executor's note of one of its failures.
type LogLine struct {
	Time   time.Time `json:"time"`
	Stream string    `json:"stream"`
	Text   string    `json:"text"`
}

// logName has the owner too, since a constructor runs before the name is taken. What it printed for one account
// must not be shown to another that gets the name later.
type logName struct{ contract, owner string }

// logs keeps each contract's newest output in memory, so that it outlasts a crashed container.
type logs struct {
	maxBytes int

	mu       sync.Mutex
	journals map[logName]*journal
}

// journal is one contract's lines.
type journal struct {
	lines []LogLine
	// dropped counts the lines before the first, so a line keeps its position.
	dropped int
	bytes   int
	touched time.Time
	// grown, if someone follows, is closed by the next line.
	grown chan struct{}
}

func newLogs(maxBytes int) *logs { return &logs{maxBytes: maxBytes, journals: map[logName]*journal{}} }

func (l *logs) journal(name logName) *journal {
	j := l.journals[name]
	if j == nil {
		if len(l.journals) == maxJournals {
			l.dropQuietest()
		}
		j = new(journal)
		l.journals[name] = j
	}
	j.touched = time.Now()
	return j
}

func (l *logs) dropQuietest() {
	var quietest logName
	for name, j := range l.journals {
		if quietest.contract == "" || j.touched.Before(l.journals[quietest].touched) {
			quietest = name
		}
	}
	delete(l.journals, quietest)
}

func (l *logs) add(name logName, line LogLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := l.journal(name)
	j.lines, j.bytes = append(j.lines, line), j.bytes+len(line.Text)+lineOverhead
	for j.bytes > l.maxBytes && len(j.lines) > 1 {
		j.bytes -= len(j.lines[0].Text) + lineOverhead
		j.lines[0] = LogLine{}
		j.lines, j.dropped = j.lines[1:], j.dropped+1
	}
	if j.grown != nil {
		close(j.grown)
		j.grown = nil
	}
}

// note adds a failure.
func (l *logs) note(name logName, now time.Time, failed *contract.Failure) {
	l.add(name, LogLine{now.UTC(), "executor", failed.Error()})
}

// HasLogs reports whether a contract has a log. It need not exist: its constructor may have failed.
func (h *Host) HasLogs(target *ledger.Contract) bool {
	h.logs.mu.Lock()
	defer h.logs.mu.Unlock()
	return h.logs.journals[logName{target.Name, target.Owner}] != nil
}

// Logs returns a contract's lines from a position on, or the newest limit of them if there are more.
// It also returns the position after them, and a channel that is closed when another line comes.
func (h *Host) Logs(target *ledger.Contract, position, limit int) (lines []LogLine, next int, grown <-chan struct{}) {
	l := h.logs
	l.mu.Lock()
	defer l.mu.Unlock()
	j := l.journal(logName{target.Name, target.Owner})
	if j.grown == nil {
		j.grown = make(chan struct{})
	}
	next = j.dropped + len(j.lines)
	if position > next {
		position = 0 // the journal was dropped and begun again
	}
	return slices.Clone(j.lines[max(position-j.dropped, len(j.lines)-limit, 0):]), next, j.grown
}
