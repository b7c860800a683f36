// Package debuglog is the log that DISCERN_DEBUG turns on. Everything else logs through log/slog, at its debug level.
package debuglog

import (
	"io"
	"log/slog"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// Variable turns the log on.
const Variable = "DISCERN_DEBUG"

// Start sends the log to a writer, if Variable asks for that.
func Start(to io.Writer) {
	if isOn, _ := proc.Switch(Variable); isOn {
		slog.SetDefault(slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: slog.LevelDebug})))
	}
}

// Ignore logs the failure of some work that no verdict depends on. It takes nil too.
func Ignore(err error, work string) {
	if err != nil {
		slog.Debug("ignored an error", "work", work, "error", err)
	}
}
