// Package daemon turns a service into a running program: its logs, its listeners, its health routes
// and its orderly end.
package daemon

import (
	"io"
	"log/slog"
)

// Logging holds the settings of a program's log.
type Logging struct {
	LogLevel  slog.Level `env:"INDENTURE_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error. debug logs every request."`
	LogFormat string     `env:"INDENTURE_LOG_FORMAT" default:"${log_format=json}" enum:"json,text" help:"json or text."`
}

// Logger returns a structured log with times in UTC.
func (l Logging) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindTime {
			attr.Value = slog.TimeValue(attr.Value.Time().UTC())
		}
		return attr
	}}
	if l.LogFormat == "text" {
		return slog.New(slog.NewTextHandler(w, options))
	}
	return slog.New(slog.NewJSONHandler(w, options))
}
