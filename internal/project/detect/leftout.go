package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/workspace"
)

// An Omission is something of a project's that no job stands for.
type Omission struct {
	// Path is the file that tells of it.
	Path string `json:"path"`
	// Name is the script, target, tool or task.
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Lines words omissions for people, one file a line.
func Lines(omissions []Omission) (lines []string) {
	for i, o := range omissions {
		if i > 0 && omissions[i-1].Path == o.Path {
			lines[len(lines)-1] += ", " + text.Line(o.Name)
		} else {
			lines = append(lines, text.Line(o.Path+": "+o.Name))
		}
	}
	return lines
}

// coverage is what some jobs run, through their scripts and targets too.
type coverage struct {
	// commands are simple ones, as words.
	commands [][]string
	// scripts has those that run, by their package's folder.
	scripts map[string][]string
	targets []string
}

func (c coverage) runs(programs string) bool {
	return slices.ContainsFunc(c.commands, func(words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return hasAny([]string{path.Base(word)}, programs) })
	})
}

func coverageOf(jobs []Job, n NodeProject, m makefile) coverage {
	c := coverage{scripts: map[string][]string{}}
	var all strings.Builder
	var atRoot, targets []string
	for _, job := range jobs {
		all.WriteString(job.Run + "\n")
		if target, isMake := strings.CutPrefix(job.Run, "make "); isMake {
			targets = append(targets, target)
		} else if job.Script != "" && job.Each == nil {
			atRoot = append(atRoot, job.Script)
		}
	}
	cover := func(p Package, names []string) {
		c.scripts[p.Dir] = reach(names, func(name string) []string {
			return slices.DeleteFunc(append(p.Scripts.calls(name), "pre"+name, "post"+name), func(next string) bool { return !p.Scripts.Has(next) })
		})
		all.WriteString(p.Scripts.text(c.scripts[p.Dir]...))
	}
	cover(n.Root, atRoot)
	handedOn := n.Root.Scripts.handsOn(atRoot...)
	for _, member := range n.Members {
		names := slices.Concat(handedOn, n.Root.Scripts.handsTo(member, atRoot...))
		for _, job := range jobs {
			if slices.Contains(job.Each, "workspace") || slices.Contains(job.Each, eachOf([]string{member.Dir}, false)[0]) {
				names = append(names, job.Script)
			}
		}
		cover(member, names)
	}
	c.targets = m.reach(targets...)
	c.commands = simpleCommands(all.String() + m.text(targets...))
	return c
}

// LeftOut names each sign of a check that the jobs do not cover.
func LeftOut(t Tree, jobs []Job) (all []Omission) {
	n, _ := ReadNode(t)
	m := readMakefile(t.Files)
	c := coverageOf(jobs, n, m)
	for _, p := range append([]Package{n.Root}, n.Members...) {
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			if (IsCheckName(name) || name == "build") && p.Scripts.Has(name) && !slices.Contains(c.scripts[p.Dir], name) && !c.hasRun(p.Scripts[name]) &&
				!isHandedOn(p.Scripts, name, jobs) {
				all = append(all, Omission{path.Join(p.Dir, packageJSON), name, cmp.Or(p.Scripts.whyUnfit(name), "no job runs this script")})
			}
		}
	}
	for _, target := range m.targets {
		if IsCheckName(target) && !strings.ContainsAny(target, "./$%") && !slices.Contains(c.targets, target) && !c.hasRun(m.text(target)) {
			reason := "no job makes this target"
			if Rewrites(m.text(target)) {
				reason = "it rewrites files"
			}
			all = append(all, Omission{m.name, target, reason})
		}
	}
	return slices.Concat(all, toolsLeftOut(t, c), projectsLeftOut(t, n), workflowsLeftOut(t, c))
}

// isHandedOn reports whether a script only runs, in every member, what a job runs there.
func isHandedOn(s Scripts, name string, jobs []Job) bool {
	return len(simpleCommands(s[name])) == 1 && slices.Contains(s.handsOn(name), name) &&
		slices.ContainsFunc(jobs, func(job Job) bool { return job.Script == name && job.Each != nil })
}

// hasRun reports whether the jobs run every command of a script that has some.
func (c coverage) hasRun(script string) bool {
	commands := simpleCommands(script)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(words []string) bool { return !c.hasCommand(words) })
}

func (c coverage) hasCommand(words []string) bool {
	words = essence(words)
	if len(words) > 1 && hasAny(words[:1], "npm pnpm yarn bun") {
		if named := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "run" }); len(named) == 1 {
			return slices.Contains(c.scripts[workspace.Root], named[0])
		}
	}
	if len(words) == 2 && words[0] == "make" {
		return slices.Contains(c.targets, words[1])
	}
	return slices.ContainsFunc(c.commands, func(other []string) bool { return isSameCommand(other, words) })
}

// projectsLeftOut names the projects below the root that belong to no workspace.
func projectsLeftOut(t Tree, n NodeProject) (all []Omission) {
	for _, name := range t.Paths() {
		dir, base := path.Split(name)
		if dir == "" || base != packageJSON && base != "go.mod" && base != "Cargo.toml" && base != pyproject {
			continue
		}
		dir = path.Clean(dir)
		w := t.workspace()
		isCovered := w != nil && (base == "go.mod" && w.Is(dir, workspace.Go) || base == "Cargo.toml" && w.Is(dir, workspace.Cargo) ||
			base == pyproject && w.Is(dir, workspace.UV))
		if base == packageJSON {
			p, _ := readPackage(t.Files, dir)
			isCovered = slices.ContainsFunc(n.Members, func(member Package) bool { return member.Dir == dir }) ||
				!slices.ContainsFunc(slices.Collect(maps.Keys(p.Scripts)), func(script string) bool {
					return p.Scripts.Has(script) && (IsCheckName(script) || script == "build")
				})
		}
		if !isCovered && !hasAny(nameParts(dir), "testdata fixtures fixture vendor examples example templates template") {
			all = append(all, Omission{name, "a project of its own", "it is in no workspace of the root"})
		}
	}
	return all
}
