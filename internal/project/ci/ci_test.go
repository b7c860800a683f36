package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const workflowFile = WorkflowsDir + "ci.yml"

// describe gives each step's script, with "?" if it is doubtful, or else what cannot be read.
func describe(files map[string]string) string {
	steps, unreadable := Read(func(name string) ([]byte, bool) {
		content, found := files[name]
		return []byte(content), found
	}, slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == GitLabFile }))
	var parts []string
	for _, step := range steps {
		part := strings.Join(strings.Fields(step.Run+step.Uses), " ")
		if step.IsDoubtful {
			part += "?"
		}
		parts = append(parts, part)
	}
	for _, file := range unreadable {
		parts = append(parts, file.Path+": "+file.Flaw.Problem)
	}
	return strings.Join(parts, ", ")
}

func TestTriggers(t *testing.T) {
	for on, want := range map[string]string{
		"push": "a", "[schedule, pull_request]": "a", "{push: {branches: [main]}}": "a?", "pull_request_target": "a?",
		"{push: {tags: [v*]}}": "", "{push: {branches: [release/*]}}": "", "{pull_request: {types: [closed]}}": "",
		"workflow_dispatch": "", "workflow_call": "",
	} {
		if got := describe(map[string]string{workflowFile: "on: " + on + "\njobs: {a: {steps: [{run: a}]}}"}); got != want {
			t.Errorf("on %s: got %q, want %q", on, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]string{
		"github.event_name == 'pull_request' && !github.event.pull_request.draft": "a",
		"${{ !contains(github.event.head_commit.message, 'skip') }}":              "a",
		"github.repository == 'some/one' || github.event_name == 'schedule'":      "a",
		"github.ref == 'refs/heads/main'":                                         "a?",
		"needs.changes.outputs.web == 'true'":                                     "a?",
		"not ( an expression":                                                     "a?",
		"contains(github.event.pull_request.labels.*.name, 'slow')":               "",
		"needs.a.result && github.actor == 'dependabot[bot]'":                     "",
	} {
		source := fmt.Sprintf("on: [push, pull_request]\njobs: {a: {if: %q, steps: [{run: a}]}}", condition)
		if got := describe(map[string]string{workflowFile: source}); got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}

func TestAMatrixAndWhatAWorkflowCalls(t *testing.T) {
	got := describe(map[string]string{
		workflowFile: `
on: push
jobs:
  a:
    strategy:
      matrix:
        n: [1, 2, 3]
        exclude: [{n: 2}]
        include: [{n: 3, flag: x}, {n: 4}]
    steps: [{run: "a ${{ matrix.n }} ${{ matrix.flag || 'none' }} ${{ github.sha }}"}]
  b: {uses: ./.github/workflows/called.yml, with: {task: lint}}
`,
		WorkflowsDir + "called.yml": "on: workflow_call\njobs: {c: {steps: [{run: '${{ inputs.task }}'}, {uses: ./own}]}}",
		"own/action.yml":            "inputs: {n: {default: 5}}\nruns: {steps: [{run: 'own ${{ inputs.n }}'}]}",
	})
	const want = "a 1 none ${github_sha}, a 3 x ${github_sha}, a 4 none ${github_sha}, lint, own 5"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestGitLab(t *testing.T) {
	got := describe(map[string]string{"ci/base.yml": ".base: {before_script: [ready], script: [base]}", GitLabFile: `
include: [/ci/base.yml, {template: Security/SAST.yml}]
extended: {extends: .base}
referring: {script: [!reference [.base, script], more]}
request: {script: mr, rules: [{if: '$CI_PIPELINE_SOURCE == "merge_request_event"'}]}
trunk: {script: trunk, rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]}
versioned: {script: no, rules: [{if: '$CI_COMMIT_TAG =~ /^v/'}]}
untagged: {script: untagged, except: [tags]}
old: {script: no, only: [tags, schedules]}
asked: {script: no, when: manual}
live: {script: no, stage: deploy}
`})
	if want := "Security/SAST.yml, ready base, base more, mr, trunk?, untagged"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for _, c := range [][3]string{
		{workflowFile, strings.Repeat("#", 2<<20), "1 MiB"},
		{workflowFile, "a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), "64 levels"},
		{workflowFile, bomb, "200,000 values"},
		{workflowFile, "on: push\njobs: {a: {uses: ./" + workflowFile + "}}", "10 levels"},
		{workflowFile, "on: push\njobs: {a: {steps: 1}}", "does not belong here"},
		{GitLabFile, "a: {extends: a}", "10 levels"},
		{GitLabFile, "include: " + GitLabFile, "10 levels"},
	} {
		if got := describe(map[string]string{c[0]: c[1]}); !strings.HasPrefix(got, c[0]) || !strings.Contains(got, c[2]) {
			t.Errorf("%.40q: got %q, want %s", c[1], got, c[2])
		}
	}
}
