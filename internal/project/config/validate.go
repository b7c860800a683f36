package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/git-discern/git-discern/internal/base/text"
)

// addJob checks what no single key can tell, and enrols the job.
func (d *decoder) addJob(job *Job, n *node) {
	if job.Stage == "" && n.find("stage") == nil {
		d.add(n.keyAt, "%s: a job of this name must state its stage: fix, build, check or test%s",
			n.path(), text.DidYouMean(job.Name(), slices.Sorted(maps.Keys(knownJobs))))
	}
	if job.Run != nil && len(job.Run) == 0 {
		d.add(n.keyAt, "%s: expected a command, found an empty list", n.path())
	}
	if job.Standard != nil && n.isTable() {
		d.checkStandard(job, n)
	}
	d.checkEach(job, n)
	d.checkFiles(job, n)
	d.config.Jobs = append(d.config.Jobs, job)
	d.nodeOf[job] = n
}

func (d *decoder) checkStandard(job *Job, n *node) {
	if (n.find("run") == nil) == (n.find("producer") == nil) {
		d.add(n.keyAt, `%s: expected either "run" or "producer"`, n.path())
	}
	if per := n.find("per"); per != nil && (per.isTable() && len(per.children) != 1 || per.kind == unstable.String && per.text == "") {
		d.add(per.start, "%s: expected a metric's name, or exactly one of files, lines, words and bytes", per.path())
	}
	if metric := job.Standard.Metric; len(strings.Fields(metric)) != 1 {
		d.add(n.keyAt, `%s: the metric's name %q must be one word; set "metric"`, n.path(), metric)
	}
}

// linkJobs turns each need and producer into a step name, and checks that the
// jobs can be put in an order.
func (d *decoder) linkJobs() {
	byName := map[string]*Job{}
	for _, job := range d.config.Jobs {
		if byName[job.Name()] != nil {
			d.add(d.nodeOf[job].keyAt, "two steps are named %s", job.Name())
		}
		byName[job.Name()] = job
	}
	for _, job := range d.config.Jobs {
		for i, need := range job.Needs {
			job.Needs[i] = d.link(job, "needs", need, byName)
		}
		if job.Standard != nil && d.nodeOf[job].find("producer") != nil {
			job.Standard.Producer = d.link(job, "producer", job.Standard.Producer, byName)
		}
	}
	d.checkCycles(byName)
}

func (d *decoder) link(job *Job, key, name string, byName map[string]*Job) string {
	n, target := d.nodeOf[job].find(key), byName[name]
	if target == nil {
		target = byName[strings.TrimPrefix(name, "jobs.")]
	}
	var step string
	if target == nil {
		target, step = d.linkPackages(job, n, name, byName)
	}
	at := n.start
	if item := slices.IndexFunc(n.children, func(item *node) bool { return item.text == name }); item >= 0 {
		at = n.children[item].start
	}
	switch {
	case len(d.list) >= maxProblems:
	case target == nil:
		d.add(at, "%s: there is no job %q%s", n.path(), name, text.DidYouMean(strings.TrimPrefix(name, "jobs."), d.config.JobNames()))
	case key == "producer" && target.Kind == StandardJob:
		d.add(at, "%s: expected a job, found a standard", n.path())
	case key == "producer" && target.PerFile:
		d.add(at, "%s: %s has per_file, so its output is not about all the files", n.path(), target.Name())
	case target.IsOnDemand() && !job.IsOnDemand():
		d.add(at, "%s: %s is measured on demand, so nothing in the gate can need it", n.path(), target.Name())
	case key == "producer" && target.Each != nil && step == "":
		d.add(at, "%s: %s runs in each package; name one of its steps, as in %q", n.path(), target.Name(), target.Name()+"@packages/core")
	case target.Stage.Compare(job.Stage) > 0 && job.Stage != "":
		d.add(at, "%s: %s is in the later stage %s, so it cannot run before this %s job", n.path(), target.Name(), target.Stage, job.Stage)
	default:
		return cmp.Or(step, target.Name())
	}
	return name
}

func (d *decoder) checkCycles(byName map[string]*Job) {
	finished := map[*Job]bool{}
	var trail []string
	var visit func(job *Job)
	visit = func(job *Job) {
		if done, seen := finished[job]; seen || job == nil {
			if seen && !done {
				cycle := append(slices.Clone(trail[slices.Index(trail, job.Name()):]), job.Name())
				d.add(d.nodeOf[job].find("needs").start, "needs form a cycle: %s", strings.Join(cycle, " → "))
			}
			return
		}
		finished[job], trail = false, append(trail, job.Name())
		for _, need := range job.Needs {
			visit(byName[need])
		}
		finished[job], trail = true, trail[:len(trail)-1]
	}
	for _, job := range d.config.Jobs {
		visit(job)
	}
}
