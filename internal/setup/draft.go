package setup

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/importer"
)

// A Draft is where a config's new jobs came from, and what they leave out.
type Draft struct {
	Imported    []ImportedJob     `json:"imported,omitempty"`
	NotImported []detect.Omission `json:"not_imported,omitempty"`
	Undetected  []detect.Omission `json:"undetected,omitempty"`
	// overlaps name the imported jobs that run a tool which another job runs too.
	overlaps []string
	// advice is what to do next about installs and hooks.
	advice []string
}

// An ImportedJob is a job, or a command of [hooks], that another tool's config gave.
type ImportedJob struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Run  string `json:"run"`
}

// newConfig writes the first config of a project.
func (d *Draft) newConfig(tree detect.Tree, request Request) ([]byte, error) {
	detected := detect.WithOutputs(tree, detect.ForConfig(tree))
	imports, err := readImports(tree, detected, request)
	if err != nil {
		return nil, err
	}
	merged := importer.Merge(tree, detected, imports)
	jobs := detect.WithReports(tree, merged.Jobs)
	d.Undetected = slices.DeleteFunc(detect.LeftOut(tree, jobs), func(o detect.Omission) bool {
		return slices.ContainsFunc(imports, func(im *importer.Import) bool { return im.Path == o.Path && im.Tool == o.Name })
	})
	own := slices.DeleteFunc(slices.Clone(jobs), func(job detect.Job) bool { return job.Source != "" })
	tables := detect.TOML(own) + d.noteImports(merged, jobs, imports)
	if len(d.Undetected) > 0 {
		tables += "\n# `git discern doctor` names the checks that no job covers yet.\n"
	}
	var gate []string
	if merged.StageFixes {
		gate = append(gate, "stage_fixes = true")
	}
	// The settings for agents are their defaults, so a project with none can do without them.
	singleWriter, pages := "", ""
	if len(request.Agents) > 0 || request.NoSingleWriter {
		singleWriter = "# Give agents one profile that may write, and read-only others.\nsingle_writer = " +
			strconv.FormatBool(!request.NoSingleWriter) + "\n"
		tables, pages = embedded("jobs.toml")+tables, embedded("agents.toml")
		gate = append(gate, "# concurrent_test_runs = 1   # the most test runs at once, across all worktrees")
	}
	tables += table("[gate]", gate...) + d.otherTables(tree, jobs, merged.Hooks)
	return []byte(strings.NewReplacer(
		"{agents}", text.TOMLList(request.Agents), "{single_writer}\n", singleWriter, "{pages}\n", pages,
		"{jobs}\n", tables, "{checkpoints}\n", detect.Checkpoints(tree.Files),
	).Replace(embedded("discern.toml"))), nil
}

// table is "" if it has no line.
func table(header string, lines ...string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + header + "\n" + strings.Join(lines, "\n") + "\n"
}

func (d *Draft) otherTables(tree detect.Tree, jobs []detect.Job, hooks []config.Hook) string {
	var commands []string
	for _, hook := range hooks {
		commands = append(commands, hook.Name+" = "+text.TOMLValue(hook.Run))
	}
	tables := table("[hooks]", commands...)
	if paths := detect.NeutralPaths(tree, jobs); paths != nil {
		const header = "# No build or test reads these.\n[scopes.tooling]"
		tables += table(header, "paths = "+text.TOMLList(paths), "neutral = true")
	}
	if install := detect.InstallAll(tree, jobs); install != nil {
		return tables + table("[repository]", "ensure = "+text.TOMLValue(install))
	}
	if pip := detect.PipInstall(tree.Files); pip != "" {
		d.advice = append(d.advice, "The jobs need the project's Python packages. To install them, run: "+pip)
	}
	return tables
}

// addImports appends to a config the jobs that it lacks, and sets what else the imports ask for.
func (d *Draft) addImports(tree detect.Tree, request Request, existing *config.Config, source []byte) ([]byte, error) {
	present := existing.AsProposed()
	imports, err := readImports(tree, present, request)
	if err != nil {
		return nil, err
	}
	merged := importer.Merge(tree, present, imports)
	tables := d.noteImports(merged, merged.Jobs, imports)
	if tables != "" && len(source) > 0 && source[len(source)-1] != '\n' {
		tables = "\n" + tables
	}
	if bytes.Contains(source, []byte("\r\n")) {
		tables = strings.ReplaceAll(tables, "\n", "\r\n")
	}
	source = slices.Concat(source, []byte(tables))
	if _, err := config.Parse(source); err != nil {
		return nil, result.Fail(result.InvalidConfig, "the imported jobs cannot be added to %s as it stands: %v", config.FileName, err).
			Next("Nothing was written. Write its jobs under a [jobs] header, then run the command again.")
	}
	needsStaging := merged.StageFixes && !existing.Gate.StageFixes
	if needsStaging && tables != "" {
		source, err = config.Set(source, "true", "gate", "stage_fixes")
	}
	for _, hook := range merged.Hooks {
		had := existing.HookCommands(hook.Name)
		added := slices.DeleteFunc(hook.Run, func(command string) bool { return slices.Contains(had, command) })
		if len(added) > 0 && err == nil {
			source, err = config.Set(source, text.TOMLValue(slices.Concat(had, added)), "hooks", hook.Name)
		}
	}
	d.Imported = slices.DeleteFunc(d.Imported, func(job ImportedJob) bool {
		return slices.Contains(existing.HookCommands(strings.TrimPrefix(job.Name, "hooks.")), job.Run)
	})
	return source, err
}

// readImports refuses a malformed file if importing was asked for, and otherwise only names it.
func readImports(tree detect.Tree, present []detect.Job, request Request) ([]*importer.Import, error) {
	imports := importer.Read(tree, present)
	for _, im := range imports {
		whole := detect.Omission{Path: im.Path, Name: "the whole file"}
		if _, err := config.Parse([]byte(detect.Tables(im.Jobs))); err != nil {
			whole.Reason = "its jobs would not be valid: " + err.Error()
			im.Jobs, im.Omitted = nil, append(im.Omitted, whole)
		}
		flaw := im.Flaw
		switch {
		case flaw != nil && request.Import:
			return nil, result.Fail(result.InvalidConfig, "%s:%v", im.Path, flaw).
				With(result.Diagnostic{Tool: "import", Message: flaw.Problem, Path: im.Path, Line: flaw.Line, Column: flaw.Column}).
				Next("Nothing was written. Mend %s, then run the command again.", im.Path)
		case flaw != nil:
			whole.Reason = fmt.Sprintf("%s:%v", im.Path, flaw)
			im.Omitted = []detect.Omission{whole}
		}
	}
	return imports, nil
}

// noteImports records what came from each file, and returns the tables of those jobs.
func (d *Draft) noteImports(merged *importer.Merged, jobs []detect.Job, imports []*importer.Import) (tables string) {
	d.NotImported, d.overlaps = merged.Omitted, merged.Overlaps
	hasHooks := false
	for _, im := range imports {
		own := slices.DeleteFunc(slices.Clone(jobs), func(job detect.Job) bool { return job.Source != im.Path })
		for _, job := range own {
			d.Imported = append(d.Imported, ImportedJob{job.Name, im.Path, job.Run})
		}
		if len(own) > 0 {
			tables += "\n# From " + text.Line(im.Path) + "." + im.Remark + detect.Tables(own)
		}
		for _, hook := range im.Hooks {
			for _, command := range hook.Run {
				d.Imported = append(d.Imported, ImportedJob{"hooks." + hook.Name, im.Path, command})
			}
		}
		hasHooks = hasHooks || im.ManagesHooks()
	}
	if hasHooks {
		names := []string{"pre-commit", "pre-push"}
		for _, hook := range merged.Hooks {
			if !slices.Contains(names, hook.Name) {
				names = append(names, hook.Name)
			}
		}
		d.advice = append(d.advice, "To switch over, uninstall the old manager's hooks, then run: git discern setup hooks "+
			strings.Join(names, " "))
	}
	return tables
}

// hints word the draft for people.
func (d Draft) hints() (hints []string) {
	var imported []detect.Omission
	for _, job := range d.Imported {
		imported = append(imported, detect.Omission{Path: job.Path, Name: job.Name})
	}
	imported = slices.Compact(imported)
	if imported != nil {
		hints = append(hints, "Jobs are imported from these files, which stay as they are:\n  "+strings.Join(detect.Lines(imported), "\n  "))
	}
	if d.overlaps != nil {
		hints = append(hints, "These tools now run in more than one job. If they check the same, keep one:\n  "+strings.Join(d.overlaps, "\n  "))
	}
	if len(d.NotImported) > 0 {
		hint := "Not imported:"
		for _, o := range d.NotImported {
			hint += "\n  " + text.Line(o.Path+": "+o.Name+" ("+o.Reason+")")
		}
		hints = append(hints, hint)
	}
	if len(d.Undetected) > 0 {
		hints = append(hints, "No job covers these yet:\n  "+strings.Join(detect.Lines(d.Undetected), "\n  "))
	}
	return append(hints, d.advice...)
}
