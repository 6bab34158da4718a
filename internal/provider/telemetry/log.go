// Package telemetry sets up a process's logs and traces.
package telemetry

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// NewLogger returns a logger that writes one JSON object a line. Debug stops at
// verbosity 1, far below where client-go logs the bodies of Secrets.
func NewLogger(w io.Writer, debug bool) logr.Logger {
	level := slog.LevelInfo
	if debug {
		level = slog.Level(-1)
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(w, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			// logr's verbosity 1 would read "DEBUG+3".
			if l, ok := a.Value.Any().(slog.Level); ok && a.Key == slog.LevelKey && l < slog.LevelInfo {
				a.Value = slog.StringValue(slog.LevelDebug.String())
			}
			// controller-runtime logs its sources, whose fields JSON cannot encode.
			if s, ok := a.Value.Any().(fmt.Stringer); ok && a.Key == "source" {
				a.Value = slog.StringValue(s.String())
			}
			return a
		},
	}))
}

// Capture sends the logs of client-go and controller-runtime to l.
func Capture(l logr.Logger) {
	log.SetLogger(l)
	klog.SetLogger(l)
}
