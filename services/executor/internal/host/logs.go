package host

import (
	"slices"
	"sync"
	"time"

	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// maxJournals is how many contracts' output is kept. The one that was quiet longest goes first.
	maxJournals = 256
	// lineOverhead is what a line costs beside its text, so that empty lines are not free.
	lineOverhead = 64
)

// logLine is a line of a contract's output, or the executor's word on one of its failures.
type logLine struct {
	Time   time.Time `json:"time"`
	Stream string    `json:"stream"`
	Text   string    `json:"text"`
}

// logs keeps each contract's newest output in memory, so that it outlasts a crashed container.
type logs struct {
	maxBytes int

	mu       sync.Mutex
	journals map[string]*journal
}

type journal struct {
	lines []logLine
	// dropped counts the lines before the first, so a line keeps its position.
	dropped int
	bytes   int
	touched time.Time
	// grown, if someone follows, is closed by the next line.
	grown chan struct{}
}

func newLogs(maxBytes int) *logs { return &logs{maxBytes: maxBytes, journals: map[string]*journal{}} }

func (l *logs) journal(name string) *journal {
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
	quietest := ""
	for name, j := range l.journals {
		if quietest == "" || j.touched.Before(l.journals[quietest].touched) {
			quietest = name
		}
	}
	delete(l.journals, quietest)
}

func (l *logs) add(name string, line logLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := l.journal(name)
	j.lines, j.bytes = append(j.lines, line), j.bytes+len(line.Text)+lineOverhead
	for j.bytes > l.maxBytes && len(j.lines) > 1 {
		j.bytes -= len(j.lines[0].Text) + lineOverhead
		j.lines[0] = logLine{}
		j.lines, j.dropped = j.lines[1:], j.dropped+1
	}
	if j.grown != nil {
		close(j.grown)
		j.grown = nil
	}
}

// note adds a failure.
func (l *logs) note(name string, now time.Time, failed *contract.Failure) {
	l.add(name, logLine{now.UTC(), "executor", failed.Error()})
}

// since returns the last lines, at most limit, from a position on; the position after them; and a
// channel that is closed when there are more.
func (l *logs) since(name string, position, limit int) (lines []logLine, next int, grown <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := l.journal(name)
	if j.grown == nil {
		j.grown = make(chan struct{})
	}
	if next = j.dropped + len(j.lines); position > next {
		position = 0 // the journal was dropped and begun again
	}
	return slices.Clone(j.lines[max(position-j.dropped, len(j.lines)-limit, 0):]), next, j.grown
}
