package snapshot

// A Tripwire is never quiet on macOS, where watching needs a descriptor for every file.
type Tripwire struct{}

// SetTripwire returns nil.
func (*Tree) SetTripwire() *Tripwire { return nil }

// IsQuiet reports false.
func (*Tripwire) IsQuiet() bool { return false }

// Close does nothing.
func (*Tripwire) Close() {}
