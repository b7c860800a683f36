package result

import "time"

// Progress hears of work as it happens. Its methods may be called from many
// goroutines at once.
type Progress interface {
	// Expect announces steps, in the order they are best shown.
	Expect(steps []Expected)
	Started(name string)
	// Output passes on what a step printed. The bytes are only lent.
	Output(name string, chunk []byte)
	Finished(step Step)
	// Note tells of anything else, such as a wait for a lock.
	Note(message string)
	// Stream asks that output be shown as it comes.
	Stream()
}

// Expected is a step that has not begun.
type Expected struct {
	Name string
	// Usual is how long it took last time, if that is known.
	Usual time.Duration
}

// Silent is the Progress that tells nobody.
type Silent struct{}

// Expect does nothing.
func (Silent) Expect([]Expected) {}

// Started does nothing.
func (Silent) Started(string) {}

// Output does nothing.
func (Silent) Output(string, []byte) {}

// Finished does nothing.
func (Silent) Finished(Step) {}

// Note does nothing.
func (Silent) Note(string) {}

// Stream does nothing.
func (Silent) Stream() {}
