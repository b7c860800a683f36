package findings

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/run/runner"
)

// addSARIF follows SARIF 2.1.0, section 3.27.
func (r *Report) addSARIF(content []byte, place Place) error {
	// The library takes no -1 for an index, which the standard allows and means none.
	log, err := sarif.FromBytes(regexp.MustCompile(`("\w*[iI]ndex"\s*:\s*)-1\b`).ReplaceAll(content, []byte("${1}null")))
	if err != nil {
		return err
	} else if log.Runs == nil {
		return errors.New(`it is JSON with no "runs", so it is not SARIF`)
	}
	for _, run := range log.Runs {
		for _, found := range valueOf(run).Results {
			if found != nil && stands(found) && len(r.Findings) < MaxFindings {
				r.Findings = append(r.Findings, describeResult(run, found, place))
			}
		}
	}
	return nil
}

// valueOf reads a property that may be absent.
func valueOf[T any](property *T) (value T) {
	if property != nil {
		value = *property
	}
	return value
}

// stands is false for a check that passed, and for a finding that is gone or suppressed.
func stands(found *sarif.Result) bool {
	isSuppressed := slices.ContainsFunc(found.Suppressions, func(s *sarif.Suppression) bool {
		return cmp.Or(valueOf(valueOf(s).Status), "accepted") == "accepted"
	})
	return cmp.Or(valueOf(found.Kind), "fail") == "fail" && valueOf(found.BaselineState) != "absent" && !isSuppressed
}

func describeResult(run *sarif.Run, found *sarif.Result, place Place) result.Diagnostic {
	d := result.Diagnostic{Level: result.Warning, Message: firstLine(plain(cmp.Or(valueOf(found.Message.Text), valueOf(found.Message.ID))))}
	rule := valueOf(found.RuleID)
	if rule != "" {
		d.Message = strings.TrimSpace(d.Message + " (" + rule + ")")
	}
	if cmp.Or(valueOf(found.Level), defaultLevel(run, rule)) == "error" {
		d.Level = result.Error
	}
	if len(found.Locations) > 0 {
		at := valueOf(valueOf(found.Locations[0]).PhysicalLocation)
		region := valueOf(at.Region)
		d.Path, d.Line, d.Column = pathOf(run, valueOf(at.ArtifactLocation), place), valueOf(region.StartLine), valueOf(region.StartColumn)
	}
	return d
}

func defaultLevel(run *sarif.Run, id string) string {
	for _, rule := range valueOf(run.Tool.Driver).Rules {
		if rule != nil && rule.ID == id {
			return valueOf(rule.DefaultConfiguration).Level
		}
	}
	return ""
}

// pathOf gives a file's path from the worktree's root, or else as the report spells it.
func pathOf(run *sarif.Run, artifact sarif.ArtifactLocation, place Place) string {
	if index := valueOf(artifact.Index); artifact.URI == nil && artifact.Index != nil && index < uint(len(run.Artifacts)) {
		artifact = valueOf(valueOf(run.Artifacts[index]).Location)
	}
	name := valueOf(artifact.URI)
	// Some tools write a plain path for the URI, so that is tried too.
	spellings := []string{name}
	if uri, err := url.Parse(valueOf(valueOf(run.OriginalUriBaseIDs[valueOf(artifact.URIBaseId)]).URI) + name); err == nil {
		spellings = []string{uri.Path, name}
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
