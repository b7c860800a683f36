package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A reply is as much of our JSON result as the rows verify.
type reply struct {
	Error string   `json:"error"`
	Hints []string `json:"hints"`
	Steps []struct {
		Outcome  string `json:"outcome"`
		Detail   string `json:"detail"`
		Restored int    `json:"restored"`
	} `json:"steps"`
	Data struct {
		GateRan bool `json:"gate_ran"`
		Receipt struct {
			Status string `json:"status"`
		} `json:"receipt"`
		Landed    json.RawMessage   `json:"landed"`
		Commits   []json.RawMessage `json:"commits"`
		Inspected int               `json:"inspected"`
		Worktrees []json.RawMessage `json:"worktrees"`
		Jobs      []json.RawMessage `json:"jobs"`
	} `json:"data"`
}

func (r reply) count(outcome string) (steps int) {
	for _, step := range r.Steps {
		if step.Outcome == outcome {
			steps++
		}
	}
	return steps
}

// replies verifies a JSON result. what completes "expected …".
func replies(what string, holds func(reply) bool) func([]byte) error {
	return func(output []byte) error {
		var r reply
		if err := json.Unmarshal(output, &r); err != nil {
			return err
		}
		if !holds(r) {
			return errors.New("expected " + what)
		}
		return nil
	}
}

// prints verifies that the output has text so many times.
func prints(text string, times int) func([]byte) error {
	return func(output []byte) error {
		if found := bytes.Count(output, []byte(text)); found != times {
			return fmt.Errorf("expected %q %d times, and found it %d times", text, times, found)
		}
		return nil
	}
}
