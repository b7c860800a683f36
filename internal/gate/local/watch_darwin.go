package local

// A watcher sees nothing here: macOS tells no unprivileged program that a file is opened.
type watcher struct{}

func newWatcher(string, []string, []string, func(string) string) *watcher { return &watcher{} }

func (*watcher) close() {}

func (*watcher) add(window *opened) { window.isPartial = true }

func (*watcher) remove(*opened) {}

func (*watcher) wasReadFirst(string) bool { return false }

func (*watcher) wasNeverRead(string) bool { return false }

func (*watcher) wasNeverWritten(string) bool { return false }
