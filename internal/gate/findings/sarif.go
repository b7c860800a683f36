package findings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// These types have the properties of SARIF 2.1.0 that a finding needs.
type (
	sarifRun struct {
		Tool struct {
			Driver struct{ Rules []sarifRule }
		}
		OriginalURIBaseIDs map[string]sarifArtifact
		Artifacts          []struct{ Location sarifArtifact }
		Invocations        []sarifInvocation
		Results            standingResults
	}
	sarifRule struct {
		ID                   string
		DefaultConfiguration struct{ Level string }
	}
	sarifArtifact struct {
		URI, URIBaseID string
		Index          *int
	}
	sarifInvocation struct {
		ExecutionSuccessful                                        *bool
		ToolExecutionNotifications, ToolConfigurationNotifications []sarifResult
	}
	// A sarifResult is also a notification, which has some of its properties.
	sarifResult struct {
		RuleID, Level, Kind, BaselineState string

		Message      struct{ Text, ID string }
		Suppressions []sarifSuppression
		Locations    []struct {
			PhysicalLocation struct {
				ArtifactLocation sarifArtifact
				Region           struct{ StartLine, StartColumn int }
			}
		}
	}
	sarifSuppression struct{ Status string }
)

// standingResults keeps only as many as can be shown, since a report may have a million.
type standingResults []sarifResult

func (kept *standingResults) UnmarshalJSON(list []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(list))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() && len(*kept) < MaxFindings {
		var found *sarifResult
		if err := decoder.Decode(&found); err != nil {
			return err
		}
		if found != nil && found.stands() {
			*kept = append(*kept, *found)
		}
	}
	return nil
}

// stands is false for a check that passed, and for a finding that is gone or suppressed.
func (found *sarifResult) stands() bool {
	isAccepted := func(s sarifSuppression) bool { return cmp.Or(s.Status, "accepted") == "accepted" }
	if slices.ContainsFunc(found.Suppressions, isAccepted) {
		return false
	}
	return cmp.Or(found.Kind, "fail") == "fail" && found.BaselineState != "absent"
}

func readSARIF(source io.Reader, place Place) (r Report, err error) {
	var log struct{ Runs []sarifRun }
	if err := json.NewDecoder(source).Decode(&log); err != nil {
		return r, err
	}
	if log.Runs == nil {
		return r, errors.New(`it is JSON with no "runs", so it is not SARIF`)
	}
	for _, run := range log.Runs {
		for _, invocation := range run.Invocations {
			r.addErrorsOf(invocation, run, place)
		}
		for _, found := range run.Results {
			r.Findings = append(r.Findings, run.describe(found, place))
		}
	}
	return r, nil
}

// addErrorsOf takes what kept a tool from its work. ESLint tells of a syntax error so.
func (r *Report) addErrorsOf(invocation sarifInvocation, run sarifRun, place Place) {
	earlier := len(r.Findings)
	for _, told := range slices.Concat(invocation.ToolConfigurationNotifications, invocation.ToolExecutionNotifications) {
		if told.Level == "error" && len(r.Findings) < MaxFindings {
			r.Findings = append(r.Findings, run.describe(told, place))
		}
	}
	hasFailed := invocation.ExecutionSuccessful != nil && !*invocation.ExecutionSuccessful
	if hasFailed && len(r.Findings) == earlier {
		r.lacksCause = true
	}
}

func (run sarifRun) describe(found sarifResult, place Place) result.Diagnostic {
	d := result.Diagnostic{Level: result.Warning, Message: firstLine(plain(cmp.Or(found.Message.Text, found.Message.ID)))}
	if found.RuleID != "" {
		d.Message = strings.TrimSpace(d.Message + " (" + found.RuleID + ")")
	}
	if cmp.Or(found.Level, run.defaultLevel(found.RuleID)) == "error" {
		d.Level = result.Error
	}
	if len(found.Locations) > 0 {
		at := found.Locations[0].PhysicalLocation
		d.Path, d.Line, d.Column = run.pathOf(at.ArtifactLocation, place), at.Region.StartLine, at.Region.StartColumn
	}
	return d
}

func (run sarifRun) defaultLevel(id string) string {
	for _, rule := range run.Tool.Driver.Rules {
		if rule.ID == id {
			return rule.DefaultConfiguration.Level
		}
	}
	return ""
}

// pathOf gives a file's path from the worktree's root, or else as the report spells it.
func (run sarifRun) pathOf(artifact sarifArtifact, place Place) string {
	if artifact.URI == "" && artifact.Index != nil {
		if index := *artifact.Index; index >= 0 && index < len(run.Artifacts) {
			artifact = run.Artifacts[index].Location
		}
	}
	// Some tools write a plain path for the URI, so that is tried too.
	spellings := []string{artifact.URI}
	if uri, err := url.Parse(run.OriginalURIBaseIDs[artifact.URIBaseID].URI + artifact.URI); err == nil {
		spellings = []string{uri.Path, artifact.URI}
	}
	for _, spelling := range spellings {
		for _, dir := range []string{place.Dir, ""} {
			if path, found := runner.InWorktree(spelling, place.Root, []string{dir}); found {
				return path
			}
		}
	}
	return spellings[0]
}
