package snapshot

// precompose changes nothing, since Git heeds core.precomposeUnicode only on macOS.
func precompose(name string) string { return name }
