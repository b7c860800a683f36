package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
)

// An Omission is something of a project's that no job stands for.
type Omission struct {
	// Path is the file that tells of it.
	Path string `json:"path"`
	// Name is the command, script, target, tool or task.
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Lines words omissions for people. Those of one file share a line while they are single words.
func Lines(omissions []Omission) (lines []string) {
	isWord := func(o Omission) bool { return !strings.Contains(o.Name, " ") }
	var last Omission
	for _, o := range omissions {
		areWords := isWord(o) && isWord(last)
		isSameFile := lines != nil && last.Path == o.Path
		last = o
		if isSameFile && areWords {
			lines[len(lines)-1] += ", " + text.Line(o.Name)
		} else {
			lines = append(lines, text.Line(o.Path+": "+o.Name))
		}
	}
	return lines
}

// coverage is some jobs with their work.
type coverage []*candidate

func (c coverage) runs(programs string) bool {
	for _, job := range c {
		isRun := false
		job.work.walk(func(part *work) {
			for _, word := range strings.Fields(part.text) {
				isRun = isRun || isAmong(path.Base(word), programs)
			}
		})
		if isRun {
			return true
		}
	}
	return false
}

// lacks says why some work counts as left out, or is "" if the jobs do all of it.
func (c coverage) lacks(w *work, otherwise string) string {
	for _, check := range w.checks() {
		if doing(c, check, (*call).covers) != nil {
			continue
		}
		if other := doing(c, check, (*call).repeats); other != nil {
			return "the job " + other.Name + " runs it with other options or variables"
		}
		return otherwise
	}
	return ""
}

// LeftOut names each sign of a check that the jobs do not cover.
func LeftOut(t Tree, jobs []Job) []Omission {
	c := coverage(t.candidates(jobs))
	own := slices.Concat(scriptsLeftOut(t, c), targetsLeftOut(t, c))
	return slices.Concat(own, toolsLeftOut(t, c), projectsLeftOut(t, c), ciLeftOut(t, c))
}

// lacksOwn is lacks for a script or a target, which CI is not known to run. To name
// each other way to run the same tool, but for a stricter one, would bury what matters.
func (c coverage) lacksOwn(w *work, otherwise string) string {
	for _, check := range w.checks() {
		if doing(c, check, (*call).repeats) == nil {
			return cmp.Or(whyUnfit(w), otherwise)
		}
		isElsewhere := doing(c, check, (*call).reaches) == nil
		mayFindMore := isElsewhere || check.strictness() > 0
		if mayFindMore && doing(c, check, (*call).covers) == nil {
			return c.lacks(w, otherwise)
		}
	}
	return ""
}

func scriptsLeftOut(t Tree, c coverage) (all []Omission) {
	n, _ := ReadNode(t)
	for _, p := range append([]Package{n.Root}, n.Members...) {
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			matters := IsCheckName(name) || name == "build"
			if !matters || !p.Scripts.Has(name) {
				continue
			}
			if reason := c.lacksOwn(t.workOfScript(p, name), "no job runs this script"); reason != "" {
				all = append(all, Omission{path.Join(p.Dir, packageJSON), name, reason})
			}
		}
	}
	return all
}

func targetsLeftOut(t Tree, c coverage) (all []Omission) {
	m := t.readMakefile(".", makefiles)
	for _, target := range m.targets {
		if !IsCheckName(target) || strings.ContainsAny(target, "./$%") {
			continue
		}
		if reason := c.lacksOwn(t.workOf(Job{Run: "make " + target}), "no job makes this target"); reason != "" {
			all = append(all, Omission{m.name, target, reason})
		}
	}
	return all
}

// projectsLeftOut names the projects below the root, and the members of uv, in which no job runs a check.
func projectsLeftOut(t Tree, c coverage) (all []Omission) {
	for _, p := range t.nested() {
		isWithin := func(check *call) bool { return check.dir == p.dir || strings.HasPrefix(check.dir, p.dir+"/") }
		if slices.ContainsFunc(c, func(job *candidate) bool { return slices.ContainsFunc(job.checks, isWithin) }) {
			continue
		}
		at := slices.IndexFunc(stackJobs(), func(s stackDetector) bool { return s.name == p.stack })
		if len(stackJobs()[at].jobs(t.sub(p.dir), nil)) > 0 {
			all = append(all, Omission{p.manifest, "a project of its own", "no job runs in it"})
		}
	}
	return all
}

// ciLeftOut names each check of CI by its command.
func ciLeftOut(t Tree, c coverage) (all []Omission) {
	for _, file := range t.pipeline().unreadable {
		problem := "line " + file.Flaw.Error()
		all = append(all, Omission{file.Path, "every job (" + problem + ")", "the file cannot be read"})
	}
	for _, check := range t.pipeline().checks {
		reason := c.lacks(check.work, cmp.Or(check.obstacle, "no job runs it"))
		if len(check.work.parts) == 0 {
			reason = check.obstacle
		}
		named := Omission{check.path, check.describe(), reason}
		if reason != "" && !slices.ContainsFunc(all, func(o Omission) bool { return o.Name == named.Name }) {
			all = append(all, named)
		}
	}
	return all
}

func (check ciCheck) describe() string {
	const longest = 120
	command := []rune(strings.Join(strings.Fields(strings.ReplaceAll(check.text, "\\\n", " ")), " "))
	if len(command) > longest {
		command = append(command[:longest], '…')
	}
	if check.dir != "." {
		return "cd " + text.ShellQuote(check.dir) + " && " + string(command)
	}
	return string(command)
}
