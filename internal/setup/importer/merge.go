package importer

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/placeholder"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// A Merged is a project's jobs with the imported ones, and what else the imports ask of a config.
type Merged struct {
	// Jobs that were imported have a Source.
	Jobs       []detect.Job
	Hooks      []config.Hook
	StageFixes bool
	Omitted    []detect.Omission
	// Overlaps name, for each tool that runs in an imported job and in another, those jobs.
	Overlaps []string

	tree detect.Tree
	// atCommit has the jobs that do what a commit hook did.
	atCommit map[string]bool
}

// Merge adds to the jobs that are present those of the imports that do something more.
func Merge(tree detect.Tree, present []detect.Job, imports []*Import) *Merged {
	m := &Merged{Jobs: slices.Clone(present), tree: tree, atCommit: map[string]bool{}}
	hasHooks := false
	for _, im := range imports {
		m.Omitted = append(m.Omitted, im.Omitted...)
		m.StageFixes = m.StageFixes || slices.Contains(slices.Collect(maps.Values(im.fixers)), true)
		for _, hook := range im.Hooks {
			m.Hooks = withCommands(m.Hooks, hook.Name, hook.Run...)
		}
		// The tasks go first, since a hook may only call them.
		if im.Tool == turbo {
			m.addTasks(im)
			m.Jobs = tree.Once(m.Jobs)
		}
	}
	for _, im := range imports {
		if im.Tool != turbo {
			hasHooks = hasHooks || im.ManagesHooks()
			m.addSteps(im)
		}
	}
	for i, job := range m.Jobs {
		if hasHooks && isCommitStage(job.Stage) {
			m.Jobs[i].NotAtCommit = !m.atCommit[job.Name]
		}
	}
	m.Jobs = tree.Once(m.Jobs)
	m.findOverlaps()
	return m
}

func (m *Merged) omit(im *Import, name, reason string) {
	m.Omitted = append(m.Omitted, detect.Omission{Path: im.Path, Name: name, Reason: reason})
}

func (m *Merged) index(name string) int {
	return slices.IndexFunc(m.Jobs, func(job detect.Job) bool { return job.Name == name })
}

// addTasks puts turbo's tasks in place of the detected jobs for the same scripts, of which they say more.
func (m *Merged) addTasks(im *Import) {
	m.Jobs = slices.DeleteFunc(m.Jobs, func(job detect.Job) bool {
		isSame := func(task detect.Job) bool { return task.Script == job.Script && task.Each != nil }
		isPerPackage := job.Each != nil && job.Script != ""
		return isPerPackage && slices.ContainsFunc(im.Jobs, isSame)
	})
	names := map[string]string{}
	fresh := slices.DeleteFunc(slices.Clone(im.Jobs), func(task detect.Job) bool {
		at := slices.IndexFunc(m.Jobs, func(job detect.Job) bool { return job.IsGiven() && doesTheSame(task, job) })
		if at >= 0 {
			names[task.Name] = m.Jobs[at].Name
			m.omit(im, task.Name, "the job "+m.Jobs[at].Name+" already runs it")
		}
		return at >= 0
	})
	m.Jobs = detect.Join(m.Jobs, detect.Renamed(fresh, names), turbo)
}

// addSteps adds a hook manager's jobs. One that others do already hands them its place in the order.
func (m *Merged) addSteps(im *Import) {
	standIns := map[string][]string{}
	for _, job := range im.Jobs {
		name := job.Name
		var after []string
		for _, earlier := range job.After {
			after = append(after, standIns[earlier]...)
		}
		staged, isFixer := im.fixers[name]
		if standIns[name] = m.doing(job, isFixer); standIns[name] == nil {
			job.After = nil
			m.Jobs = detect.Join(m.Jobs, []detect.Job{job}, im.Tool)
			standIns[name] = []string{m.Jobs[len(m.Jobs)-1].Name}
			m.narrowFormatter(job)
		} else {
			m.omit(im, name, "the gate runs it as "+strings.Join(standIns[name], ", ")+m.timing(job, standIns[name]))
		}
		wasUnstaged, isStagedNow := isFixer && !staged, m.StageFixes && !job.NotAtCommit
		if wasUnstaged && isStagedNow {
			m.omit(im, name+": its fixes", "they were not staged, and gate.stage_fixes stages those of every fixer")
		}
		for _, standIn := range standIns[name] {
			other := &m.Jobs[m.index(standIn)]
			other.After = slices.Concat(other.After, after)
			if isAtCommit(job) {
				m.atCommit[standIn] = true
				other.Keep()
			}
		}
	}
}

func isCommitStage(stage string) bool { return stage == detect.Fix || stage == detect.Check }

func isAtCommit(job detect.Job) bool { return !job.NotAtCommit && job.Stage != detect.Test }

// timing tells of a step of the commit hook that is left to a test or a build.
func (m *Merged) timing(job detect.Job, standIns []string) string {
	for _, name := range standIns {
		if stage := m.Jobs[m.index(name)].Stage; isAtCommit(job) && !isCommitStage(stage) {
			return ", before a push and no longer at a commit"
		}
	}
	return ""
}

// doing names the jobs that do all that job does, or is nil.
func (m *Merged) doing(job detect.Job, isFixer bool) []string {
	if at := slices.IndexFunc(m.Jobs, func(other detect.Job) bool { return doesTheSame(job, other) }); at >= 0 {
		mayFixToo := m.Jobs[at].Stage == detect.Fix || m.Jobs[at].IsGiven()
		if !isFixer || mayFixToo {
			return []string{m.Jobs[at].Name}
		}
	}
	if isFixer || placeholder.Files.IsIn(job.Run) {
		return nil
	}
	return m.tree.Covering(job, m.Jobs)
}

// doesTheSame reports whether other runs job's command, on the same files.
func doesTheSame(job, other detect.Job) bool {
	plain := strings.NewReplacer("CI=true ", "", "npm run ", "npm ", "yarn run ", "yarn ").Replace
	switch {
	case plain(job.Run) != plain(other.Run), filepath.Clean(job.Dir) != filepath.Clean(other.Dir):
		return false
	case !slices.Equal(job.Each, other.Each), !maps.Equal(job.Env, other.Env):
		return false
	}
	return other.Files == nil || slices.Equal(mapped(job.Files, config.FoldCase), mapped(other.Files, config.FoldCase))
}

// narrowFormatter takes from a detected check of the format the files that an imported job has the same tool judge.
func (m *Merged) narrowFormatter(imported detect.Job) {
	tools := m.tree.TraitsOf(imported).Tools
	isNegated := func(glob string) bool { return strings.HasPrefix(glob, "!") }
	if !placeholder.Files.IsIn(imported.Run) || len(tools) != 1 {
		return
	}
	if slices.ContainsFunc(imported.Files, isNegated) {
		return
	}
	for i, job := range m.Jobs {
		isDetectedFormat := job.PerFile && !job.IsGiven()
		if isDetectedFormat && slices.Equal(m.tree.TraitsOf(job).Tools, tools) {
			m.Jobs[i].Files = unique(slices.Concat(job.Files, mapped(imported.Files, negated)))
		}
	}
	hasNoFile := func(job detect.Job) bool { return job.PerFile && slices.Contains(job.Files, "!*") }
	m.Jobs = slices.DeleteFunc(m.Jobs, hasNoFile)
}

// findOverlaps leaves it to the user to choose, since the jobs may differ in their options or versions.
func (m *Merged) findOverlaps() {
	users := map[string][]detect.Job{}
	for _, job := range m.Jobs {
		for _, tool := range m.tree.TraitsOf(job).Tools {
			if !job.PerFile {
				users[tool] = append(users[tool], job)
			}
		}
	}
	isImported := func(job detect.Job) bool { return job.Source != "" }
	for _, tool := range slices.Sorted(maps.Keys(users)) {
		others := slices.DeleteFunc(slices.Clone(users[tool]), isImported)
		if len(others) == 0 || len(others) == len(users[tool]) {
			continue
		}
		var names []string
		for _, job := range users[tool] {
			names = append(names, job.Name)
		}
		m.Overlaps = append(m.Overlaps, tool+": "+strings.Join(names, ", "))
	}
}
