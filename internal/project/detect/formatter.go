package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// A formatter judges each file by itself, so only the files that changed need to be handed over.
type formatter struct {
	// check is its command for files of any kind, and configs are the files that decide a verdict.
	check, configs string
}

var formatters = map[string]formatter{
	"prettier": {"prettier --check --ignore-unknown", ".prettierrc*,prettier.config.*,.prettierignore,package.json"},
	"biome format": {
		"biome format --no-errors-on-unmatched --files-ignore-unknown=true", "biome.json*,.biome.json*",
	},
	"oxfmt": {"oxfmt --check --no-error-on-unmatched-pattern", ".oxfmtrc.json*,oxfmt.config.*,.prettierignore"},
}

// withFormatter makes a per-file job of each job that only runs a formatter. If
// none runs one, it makes such a job from the script that rewrites the files.
func (t Tree) withFormatter(jobs []Job) []Job {
	// `biome check` judges the format too, so there is nothing to add.
	doesMore := func(c *call) bool { return !isFormatter(c) && c.includes("biome format") }
	if slices.ContainsFunc(jobs, func(job Job) bool { return slices.ContainsFunc(t.workOf(job).checks(), doesMore) }) {
		return jobs
	}
	isRun := false
	for i, job := range jobs {
		checks := t.workOf(job).checks()
		isRun = isRun || slices.ContainsFunc(checks, isFormatter)
		isForAll := job.Each == nil && job.Files == nil
		if !isForAll || len(checks) != 1 {
			continue
		}
		if perFile, ok := t.perFile(checks[0]); ok {
			perFile.Name, perFile.wanted, perFile.origin = job.Name, "format", job.origin
			jobs[i] = perFile
		}
	}
	if isRun {
		return jobs
	}
	root := t.packageAt(".")
	names := slices.Sorted(maps.Keys(root.Scripts))
	for _, name := range slices.Concat([]string{"format", "fmt"}, names) {
		if !root.Scripts.Has(name) || !hasAny(nameParts(name), "format fmt prettier prettify fix") {
			continue
		}
		for _, c := range t.workOfScript(root, name).checks() {
			if job, ok := t.perFile(c); ok {
				return Join(jobs, []Job{job}, c.tool)
			}
		}
	}
	return jobs
}

func isFormatter(c *call) bool { return formatters[c.tool] != formatter{} }

// perFile is false for a call that is no formatter's, or whose files no pattern can select.
func (t Tree) perFile(c *call) (job Job, ok bool) {
	if !isFormatter(c) || c.dir != "." {
		return job, false
	}
	f := formatters[c.tool]
	job = Job{Name: "format", Stage: Check, PerFile: true, Env: c.env, origin: byName}
	configs := f.configs + ",.editorconfig,.gitignore"
	for _, option := range c.options {
		name, value, hasValue := strings.Cut(option, "=")
		if hasValue && t.has(value) {
			configs += "," + path.Base(value)
		}
		switch {
		case !hasValue:
			f.check += " " + text.ShellQuote(name)
		case strings.HasPrefix(name, "--"):
			f.check += " " + name + "=" + text.ShellQuote(value)
		default:
			f.check += " " + name + " " + text.ShellQuote(value)
		}
	}
	for _, operand := range c.named {
		glob, isNegated := strings.CutPrefix(operand, "!")
		switch glob = strings.TrimPrefix(path.Clean(glob), "./"); {
		case strings.ContainsAny(glob, "$()`"), strings.HasPrefix(glob, ".."):
			return job, false
		case glob == ".":
			job.Files = append(job.Files, "*")
		case isNegated:
			job.Files = append(job.Files, "!/"+glob)
		default:
			job.Files = append(job.Files, "/"+glob)
		}
	}
	if job.Files == nil && c.tool != "prettier" {
		job.Files = []string{"*"}
	}
	job.Run, job.Inputs = t.installed(f.check)+" {files}", []string{"{" + configs + "}"}
	return job, job.Files != nil
}
