package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/ci"
)

// isOpaque reports whether neither its name nor its programs tell what some work is for.
func (t Tree) isOpaque(w *work) bool {
	name := t.nameOf(w)
	if IsCheckName(name) || isBuildName(name) {
		return false
	}
	return w.has(unknownRole)
}

func (t Tree) stageOf(w *work) string {
	name := t.nameOf(w)
	switch {
	case w.has(suite):
		return Test
	case isAmong(name, "build compile"), w.has(builder):
		return Build
	case w.has(unknownRole) && isTestName(name):
		return Test
	}
	return Check
}

// ciJobs has a job for each check of CI that can run here, in CI's order where that may matter.
func ciJobs(t Tree, earlier []Job) (jobs []Job) {
	checks := t.pipeline().checks
	var before []Job
	var wasOpaque []bool
	for i, check := range checks {
		if i > 0 && !check.isInJobOf(checks[i-1]) {
			before, wasOpaque = nil, nil
		}
		if check.obstacle != "" {
			continue
		}
		isLast := i+1 == len(checks) || !check.isInJobOf(checks[i+1])
		for _, job := range t.jobsOf(check, isLast) {
			isOpaque := t.isOpaque(check.work) || ci.NameHas(job.Name, "coverage cov report")
			for j, other := range before {
				readsTests := isOpaque && other.Stage == Test
				if readsTests {
					job.Stage = Test // It may read what the tests wrote.
				}
				followsBuild := job.Stage == Build && other.Stage == Build
				if follows := readsTests || followsBuild; follows || wasOpaque[j] {
					job.After = append(job.After, other.Name)
				}
			}
			job = withFreeName(job, slices.Concat(earlier, jobs), t.suffixOf(check))
			jobs, before, wasOpaque = append(jobs, job), append(before, job), append(wasOpaque, isOpaque)
		}
	}
	return jobs
}

func (t Tree) suffixOf(check ciCheck) string {
	if check.dir != "." {
		return path.Base(check.dir)
	}
	return "ci"
}

func (t Tree) jobsOf(check ciCheck, isLast bool) []Job {
	job := Job{Name: t.nameOf(check.work), Stage: t.stageOf(check.work), Run: check.text, origin: fromCI}
	if isBuildName(job.Name) && job.Stage == Check {
		// The later steps may need what it makes. With none, nothing has to wait for it.
		if job.NotAtCommit = isLast || ci.NameHas(job.Name, "docs"); !job.NotAtCommit {
			job.Stage = Build
		}
	}
	for _, c := range check.work.checks() {
		job.Name = cmp.Or(job.Name, c.job)
	}
	if len(check.env) > 0 {
		job.Env = check.env
	}
	if f := check.work.plainFanOut(); f != nil && check.dir == "." {
		return t.fannedOut(*f, job)
	}
	if check.dir != "." {
		job.Dir = check.dir
	}
	isNode := t.has(path.Join(check.dir, packageJSON))
	isNodeTest := isNode && job.Stage == Test
	isOneCommand := check.work.parts[0].isChain
	if canPrefix := isOneCommand && check.env["CI"] == ""; isNodeTest && canPrefix {
		job.Run = inCI + job.Run
	}
	if script := check.work.core().script; strings.HasSuffix(job.Run, " "+script) {
		job.Script = script
	}
	return []Job{job}
}
