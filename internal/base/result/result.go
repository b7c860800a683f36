// Package result is the envelope that every command yields, and the errors
// that fill it.
package result

import (
	"encoding/json"
	"io"
	"time"
)

// Schema is the version of the JSON envelope.
const Schema = 1

// A Result is all that a command has to say.
type Result struct {
	// Schema is the version of this format, and Verb the command.
	Schema int    `json:"schema"`
	Verb   string `json:"verb"`
	// OK is the verdict, and Message its wording for people.
	OK      bool   `json:"ok"`
	Error   Code   `json:"error,omitempty"`
	Message string `json:"message"`
	// NextAction says how to go on. A success may have one too.
	NextAction string `json:"next_action,omitempty"`
	// Steps has one entry for each job or setup command.
	Steps []Step `json:"steps"`
	// Diagnostics has one entry for each fault.
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Hints are advice, which does not change the verdict.
	Hints []string `json:"hints"`
	// Warnings fail nothing, and are for a reviewer.
	Warnings []Diagnostic `json:"warnings,omitempty"`
	// Text is the table or plan that a person would see, under --with-text.
	Text string `json:"text,omitempty"`
	// Data has the command's own fields.
	Data any `json:"data"`
}

// An Outcome is how a step ended.
type Outcome string

// The outcomes.
const (
	OK        Outcome = "ok"
	Failed    Outcome = "failed"
	TimedOut  Outcome = "timed_out"
	Cancelled Outcome = "cancelled"
	Replayed  Outcome = "replayed"
	Skipped   Outcome = "skipped"
)

// Passed reports whether the step is known to be good.
func (o Outcome) Passed() bool { return o == OK || o == Replayed }

// Red reports whether the step is known to be bad.
func (o Outcome) Red() bool { return o == Failed || o == TimedOut }

// Millis is a duration as JSON carries it.
type Millis int64

// MillisOf rounds d down to milliseconds.
func MillisOf(d time.Duration) Millis { return Millis(d.Milliseconds()) }

// Duration converts back.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// A Step is one job or lifecycle command.
type Step struct {
	Name     string  `json:"name"`
	Stage    string  `json:"stage"`
	Outcome  Outcome `json:"outcome"`
	Duration Millis  `json:"duration_ms"`
	// Saved is how long a replayed job took when it ran.
	Saved Millis `json:"saved_ms,omitempty"`
	// Restored counts the files that a replay put back, if the step has stored outputs.
	Restored *int `json:"restored,omitempty"`
	// Detail is the remark at the end of the step's line.
	Detail string `json:"detail,omitempty"`
	// Key is the digest by which a teammate's pass is looked up.
	Key string `json:"key,omitempty"`
	// SharedBy is the signer of a shared pass.
	SharedBy string `json:"shared_by,omitempty"`
	// OutputPath is the job's log.
	OutputPath string `json:"output_path,omitempty"`
	// Observed says whether watching showed all that the job depended on.
	Observed *bool `json:"observed,omitempty"`
	// NotObserved says why not.
	NotObserved string `json:"observed_reason,omitempty"`
	// Tests is what the job's report counted.
	Tests *Tests `json:"tests,omitempty"`
	Tries
}

// Tests counts the tests of a job by how they ended.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Tries tells of a job that was run more than once on the same inputs.
type Tries struct {
	// Flaky says that it passed after a failure.
	Flaky    bool `json:"flaky,omitempty"`
	Attempts int  `json:"attempts,omitempty"`
}

// A Level is how grave a finding in a job's report is.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// A Diagnostic is one thing that is wrong, and where.
type Diagnostic struct {
	// Tool is the job or the check that found it.
	Tool    string `json:"tool"`
	Message string `json:"message"`
	// Output is up to 16 KiB of the log: from the first sign of trouble, and the end.
	Output string `json:"output,omitempty"`
	// ReproduceCmd is a shell command that fails in the same way.
	ReproduceCmd string `json:"reproduce_cmd,omitempty"`
	Path         string `json:"path,omitempty"`
	Line         int    `json:"line,omitempty"`
	Column       int    `json:"column,omitempty"`
	// Level is set if it comes from a job's report, and Test if it is a failed test.
	Level Level  `json:"level,omitempty"`
	Test  string `json:"test,omitempty"`
}

// Conclude completes r as the result of verb, which ended with err.
func (r Result) Conclude(verb string, err error) Result {
	r.Schema, r.Verb, r.OK = Schema, verb, err == nil
	if err != nil {
		failure := AsFailure(err)
		r.Error, r.Message, r.NextAction = failure.Code, failure.Message, failure.NextAction
		r.Diagnostics = append(r.Diagnostics, failure.Diagnostics...)
		if failure.Data != nil {
			r.Data = joined{r.Data, failure.Data}
		}
	}
	if r.Data == nil {
		r.Data = struct{}{}
	}
	r.Steps, r.Diagnostics, r.Hints = List(r.Steps), List(r.Diagnostics), List(r.Hints)
	return r
}

// joined is several structs as one JSON object. A later field wins.
type joined []any

func (j joined) MarshalJSON() ([]byte, error) {
	fields := map[string]json.RawMessage{}
	for _, part := range j {
		if part == nil {
			continue
		}
		encoded, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(encoded, &fields)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// WriteJSON writes r as one object on one line.
func (r Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// List makes a nil slice empty, so that JSON shows [] and not null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
