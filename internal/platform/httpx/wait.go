package httpx

import (
	"strconv"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

// How long a request waits for an outcome.
const (
	DefaultWait = 10 * time.Second
	MaxWait     = time.Minute
)

// Wait reads the parameter wait: a duration such as 500ms, or a number of seconds. One above MaxWait
// counts as that, since its caller is told what is still pending and can ask again.
func Wait(parameter *string, byDefault time.Duration) (time.Duration, error) {
	text := Value(parameter)
	if text == "" {
		return byDefault, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, problem.Invalid("wait must be a duration such as 500ms or 30s")
	}
	return min(wait, MaxWait), nil
}
