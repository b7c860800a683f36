package main

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressSendsWholeLinesAndBreaksSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		p := newProgress(func(message string) { got = append(got, message) })
		for _, chunk := range []string{"ok li", "nt\nok test\n", "\n"} {
			time.Sleep(heartbeat / 3)
			if _, err := io.WriteString(p, chunk); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(2 * heartbeat)
		p.stop()
		time.Sleep(2 * heartbeat)
		if want := []string{"ok lint", "ok test", "still running", "still running"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
