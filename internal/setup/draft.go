package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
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
}

// An ImportedJob is one that another tool's config gave.
type ImportedJob struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Run  string `json:"run"`
}

// newConfig writes the first config of a project.
func (d *Draft) newConfig(tree detect.Tree, request Request) ([]byte, error) {
	imports, err := d.readImports(tree, request)
	if err != nil {
		return nil, err
	}
	detected := detect.WithOutputs(tree, detect.Jobs(tree))
	node, _ := detect.ReadNode(tree)
	for _, im := range imports {
		// turbo's tasks say more of the same scripts than detection can.
		detected = slices.DeleteFunc(detected, func(job detect.Job) bool {
			isSame := job.Each != nil || node.Root.Scripts.Runs(job.Script, "turbo")
			return isSame && job.Script != "" && slices.ContainsFunc(im.Jobs, func(task detect.Job) bool { return task.Script == job.Script })
		})
	}
	imported, tables := d.merge(detected, imports)
	d.Undetected = slices.DeleteFunc(detect.LeftOut(tree, slices.Concat(detected, imported)), func(o detect.Omission) bool {
		return slices.ContainsFunc(imports, func(im *importer.Import) bool { return im.Path == o.Path && im.Tool == o.Name })
	})
	jobs := detect.TOML(detected) + tables
	if len(d.Undetected) > 0 {
		jobs += "\n# No job covers these yet:\n#   " + strings.Join(detect.Lines(d.Undetected), "\n#   ") + "\n"
	}
	ensure := `# ensure = "npm ci"`
	if install := detect.Install(tree.Files); install != nil {
		ensure = "ensure = " + text.TOMLValue(install)
	}
	// The settings for agents are their defaults, so a project with none can do without them.
	singleWriter, pages := "", ""
	if len(request.Agents) > 0 || request.NoSingleWriter {
		singleWriter = "# Give agents one profile that may write, and read-only others.\nsingle_writer = " + strconv.FormatBool(!request.NoSingleWriter) + "\n"
		pages = embedded("agents.toml")
	}
	return []byte(strings.NewReplacer(
		"{agents}", text.TOMLList(request.Agents), "{single_writer}\n", singleWriter, "{pages}\n", pages, "{jobs}\n", jobs, "{ensure}", ensure,
		"{checkpoints}\n", detect.Checkpoints(tree.Files),
	).Replace(embedded("discern.toml"))), nil
}

// addImports appends to a config the jobs that it lacks.
func (d *Draft) addImports(tree detect.Tree, request Request, existing *config.Config, source []byte) ([]byte, error) {
	imports, err := d.readImports(tree, request)
	if err != nil {
		return nil, err
	}
	var present []detect.Job
	for _, job := range existing.Jobs {
		present = append(present, detect.Job{Name: job.Name(), Run: strings.Join(job.Run, " && "), Dir: job.Dir, Files: job.Files, Each: job.Each})
	}
	_, tables := d.merge(present, imports)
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
	return source, nil
}

// readImports refuses a malformed file if importing was asked for, and otherwise only names it.
func (d *Draft) readImports(tree detect.Tree, request Request) ([]*importer.Import, error) {
	imports := importer.Read(tree)
	for _, im := range imports {
		if im.Flaw == nil && len(im.Jobs) > 0 {
			if _, err := config.Parse([]byte(detect.Tables(im.Jobs))); err != nil {
				im.Jobs, im.Omitted = nil, append(im.Omitted, detect.Omission{Path: im.Path, Name: "the whole file", Reason: "its jobs would not be valid: " + err.Error()})
			}
		}
		flaw := im.Flaw
		switch {
		case flaw != nil && request.Import:
			return nil, result.Fail(result.InvalidConfig, "%s:%v", im.Path, flaw).
				With(result.Diagnostic{Tool: "import", Message: flaw.Problem, Path: im.Path, Line: flaw.Line, Column: flaw.Column}).
				Next("Nothing was written. Mend %s, then run the command again.", im.Path)
		case flaw != nil:
			im.Omitted = []detect.Omission{{Path: im.Path, Name: "the whole file", Reason: fmt.Sprintf("%s:%v", im.Path, flaw)}}
		}
	}
	return imports, nil
}

// merge returns the imported jobs that are not there yet, under free names, and their tables.
func (d *Draft) merge(present []detect.Job, imports []*importer.Import) (added []detect.Job, tables string) {
	for _, im := range imports {
		d.NotImported = append(d.NotImported, im.Omitted...)
		known := slices.Concat(present, added)
		var fresh []detect.Job
		standsFor := map[string]string{}
		for _, job := range im.Jobs {
			at := slices.IndexFunc(known, func(other detect.Job) bool { return doesTheSame(job, other) })
			if at < 0 {
				fresh = append(fresh, job)
				continue
			}
			standsFor[job.Name], standsFor["^"+job.Name] = known[at].Name, "^"+known[at].Name
			d.NotImported = append(d.NotImported, detect.Omission{Path: im.Path, Name: job.Name, Reason: "the job " + known[at].Name + " already runs it"})
		}
		fresh = detect.Join(known, fresh, im.Tool)[len(known):]
		for _, job := range fresh {
			for i, need := range job.Needs {
				job.Needs[i] = cmp.Or(standsFor[need], need)
			}
			d.Imported = append(d.Imported, ImportedJob{job.Name, im.Path, job.Run})
			d.overlaps = append(d.overlaps, im.Overlaps(job, present)...)
		}
		if added = append(added, fresh...); len(fresh) > 0 {
			tables += "\n# From " + im.Path + "." + im.Remark + detect.Tables(fresh)
		}
	}
	return added, tables
}

// doesTheSame reports whether other runs job's command, on the same files.
func doesTheSame(job, other detect.Job) bool {
	plain := strings.NewReplacer("CI=true ", "", "npm run ", "npm ", "yarn run ", "yarn ").Replace
	return plain(job.Run) == plain(other.Run) && filepath.Clean(job.Dir) == filepath.Clean(other.Dir) &&
		slices.Equal(job.Each, other.Each) && (slices.Equal(job.Files, other.Files) || other.Files == nil)
}

// hints word the draft for people.
func (d Draft) hints() (hints []string) {
	var imported []detect.Omission
	for _, job := range d.Imported {
		imported = append(imported, detect.Omission{Path: job.Path, Name: job.Name})
	}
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
	return hints
}
