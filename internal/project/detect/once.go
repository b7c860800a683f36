package detect

import (
	"cmp"
	"slices"
)

// An origin is how a job was found. Of two that do the same, the one with the later origin stays.
type origin int

const (
	// byDefault is a stack's usual command, which the project has not spelled out.
	byDefault origin = iota + 1
	// byName is a script or a target with a usual name.
	byName
	fromCI
	// given is a job of a config, or an imported one. It is never changed.
	given
)

// A candidate is a job with its work.
type candidate struct {
	Job
	work   *work
	checks []*call
	// heirs has the jobs that took over some of its work.
	heirs     []*candidate
	isDropped bool
}

func (t Tree) candidates(jobs []Job) []*candidate {
	all := make([]*candidate, len(jobs))
	for i, job := range jobs {
		if job.isKept || job.origin == 0 {
			job.origin = given
		}
		all[i] = &candidate{Job: job, work: t.workOf(job)}
		all[i].checks = all[i].work.checks()
	}
	return all
}

// doing returns the first of the jobs with a call for which the relation holds, or nil.
func doing(jobs []*candidate, c *call, holds func(a, b *call) bool) *candidate {
	for _, job := range jobs {
		if !job.isDropped && slices.ContainsFunc(job.checks, func(own *call) bool { return holds(own, c) }) {
			return job
		}
	}
	return nil
}

// covering lists the jobs that between them do all of the checks. It is nil if they do not.
func covering(jobs []*candidate, checks []*call) (found []*candidate) {
	for _, c := range checks {
		job := doing(jobs, c, (*call).covers)
		if job == nil {
			return nil
		}
		if !slices.Contains(found, job) {
			found = append(found, job)
		}
	}
	return found
}

// Covering names the jobs that between them do all that job does. It is nil if they do not.
func (t Tree) Covering(job Job, jobs []Job) (names []string) {
	for _, found := range covering(t.candidates(jobs), t.workOf(job).checks()) {
		names = append(names, found.Name)
	}
	return names
}

// Once drops and trims detected jobs until no build or suite runs twice.
func (t Tree) Once(jobs []Job) []Job {
	all := t.candidates(jobs)
	t.settleDefaults(all)
	// Those that come first here give way to the others.
	queue := slices.Clone(all)
	slices.Reverse(queue)
	slices.SortStableFunc(queue, func(a, b *candidate) int {
		bySize, byOrigin := len(b.checks)-len(a.checks), int(a.origin-b.origin)
		return cmp.Or(bySize, byOrigin, a.strictness()-b.strictness(), len(b.Env)-len(a.Env))
	})
	for i, job := range queue {
		if job.isDropped || !job.isOwn() {
			continue
		}
		// The smallest job that does a thing is the one to leave it to.
		others := slices.Concat(queue[:i], queue[i+1:])
		slices.Reverse(others)
		t.trim(job, others[:len(queue)-i-1], all)
		t.trim(job, others, all)
	}
	return withWantedNames(survivors(all))
}

func (c *candidate) isOwn() bool { return c.origin == byName || c.origin == fromCI }

func (c *candidate) strictness() (count int) {
	for _, check := range c.checks {
		count += check.strictness()
	}
	return count
}

// settleDefaults chooses between a stack's usual command and the project's own way to run that tool.
func (t Tree) settleDefaults(all []*candidate) {
	defaults := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.origin != byDefault })
	others := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.origin == byDefault })
	for _, job := range others {
		heirs := covering(defaults, job.checks)
		if heirs == nil || !job.isOwn() {
			continue
		}
		// CI's own command stays, unless it is the usual one in other words.
		isReworded := job.work.core().script == "" || program(job.checks[0].words) != program(heirs[0].checks[0].words)
		isSame := isReworded && covering([]*candidate{job}, heirs[0].checks) != nil
		if job.origin == byName || isSame {
			job.isDropped, job.heirs = true, heirs
		}
	}
	inCI := slices.DeleteFunc(slices.Clone(others), func(c *candidate) bool { return c.origin != fromCI })
	for _, job := range defaults {
		job.heirs = nil
		for _, check := range job.checks {
			heir := cmp.Or(doing(others, check, (*call).reaches), doing(inCI, check, narrows))
			if heir == nil {
				job.heirs = nil
				break
			}
			job.heirs = append(job.heirs, heir)
		}
		job.isDropped = job.heirs != nil
	}
}

// narrows reports whether a is b on the files, or the kind of tests, that the project chose.
func narrows(a, b *call) bool {
	widened := *a
	widened.operands = nil
	widened.filters = slices.DeleteFunc(slices.Clone(a.filters), func(filter string) bool {
		return isAmong(optionName(filter), "-m -short")
	})
	return widened.reaches(b)
}

// trim takes from a job the work that the others do.
func (t Tree) trim(job *candidate, others, all []*candidate) {
	if job.isDropped || job.Files != nil {
		return
	}
	var heirs []*candidate
	var makers []string
	run, isAwaited := job.Run, job.isAwaited(all)
	isDone := func(c *call) bool {
		heir := job.heirOf(c, others)
		if heir == nil {
			return false
		}
		// A build that others wait for cannot be left to a later stage.
		if isBuilding := isAwaited && c.mayMake(); isBuilding && heir.Stage != Build {
			return false
		}
		if !slices.Contains(heirs, heir) {
			heirs = append(heirs, heir)
		}
		if c.mayMake() && !slices.Contains(makers, heir.Name) {
			makers = append(makers, heir.Name)
		}
		return true
	}
	rest, ok := job.work.without(isDone)
	switch {
	case heirs == nil:
	case ok && len(rest) == 0:
		job.isDropped, job.heirs = true, heirs
	case t.skipHooks(job, isDone):
	case !ok:
		t.skipPrerequisites(job, isDone)
	case job.Each == nil && isWorthSplitting(rest, heirs, job, all):
		t.rerun(job, t.spell(rest, job.Job))
	}
	// What is left of the job may read what the others now make.
	if job.Run != run {
		job.After = slices.Concat(job.After, makers)
	}
}

// mayMake reports whether later commands may read what the call writes.
func (c *call) mayMake() bool { return c.role != linter && c.role != suite }

// heirOf returns the one among the others that can take over a check of the job's, or nil.
func (c *candidate) heirOf(check *call, others []*candidate) *candidate {
	if heir := doing(others, check, (*call).covers); heir != nil {
		return heir
	}
	if heir := doing(others, check, (*call).repeats); heir != nil && heir.outranks(c) {
		return heir
	}
	return nil
}

// outranks reports whether c's way to run a check wins over job's. A default
// would have yielded, had the job's call reached as far.
func (c *candidate) outranks(job *candidate) bool {
	return c.origin == byDefault || c.origin >= job.origin
}

// isAwaited reports whether a job is a build that some job waits for which does not build too.
func (c *candidate) isAwaited(all []*candidate) bool {
	if c.Stage != Build {
		return false
	}
	return c.Each != nil || slices.ContainsFunc(all, func(other *candidate) bool {
		if other.isDropped || other.PerFile {
			return false
		}
		return StageIndex(other.Stage) > StageIndex(Build) && covering([]*candidate{other}, c.checks) == nil
	})
}

// isWorthSplitting is false where a script's own text would go into the config, and dropping the others would do.
func isWorthSplitting(rest []*work, heirs []*candidate, job *candidate, all []*candidate) bool {
	if !slices.ContainsFunc(rest, func(part *work) bool { return part.core().script == "" }) {
		return true
	}
	return slices.ContainsFunc(heirs, func(heir *candidate) bool {
		if heir.origin == given || heir.PerFile {
			return true
		}
		return heir.isAwaited(all) || covering([]*candidate{job}, heir.checks) == nil
	})
}

func (t Tree) rerun(job *candidate, run string) {
	job.Run, job.Script = run, ""
	job.work = t.workOf(job.Job)
	if f := job.work.plainFanOut(); f != nil && job.Dir == "" {
		job.Job = t.fannedOut(*f, job.Job)[0]
		job.work = t.workOf(job.Job)
	}
	job.checks = job.work.checks()
}

// survivors gives the jobs that stay the needs of those that went.
func survivors(all []*candidate) (jobs []Job) {
	byName := map[string]*candidate{}
	for _, c := range all {
		byName[c.Name] = c
	}
	var standIns func(name string, depth int) []string
	standIns = func(name string, depth int) (names []string) {
		c := byName[name]
		if c == nil || !c.isDropped {
			return []string{name}
		}
		for _, heir := range c.heirs {
			if depth < 8 {
				names = append(names, standIns(heir.Name, depth+1)...)
			}
		}
		return names
	}
	for _, c := range all {
		job := c.Job
		job.After, job.Needs = nil, slices.Clone(job.Needs)
		for _, need := range c.Needs {
			if byName[need] != nil && byName[need].isDropped {
				c.After = append(slices.Clip(c.After), need)
				job.Needs = slices.DeleteFunc(job.Needs, func(other string) bool { return other == need })
			}
		}
		if !c.isDropped {
			jobs = append(jobs, job)
		}
	}
	for _, c := range all {
		for _, earlier := range c.After {
			for _, first := range standIns(earlier, 0) {
				for _, then := range standIns(c.Name, 0) {
					order(jobs, first, then)
				}
			}
		}
	}
	return jobs
}
