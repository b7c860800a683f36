package config

import (
	"math"
	"slices"
)

// keys is the one list of what discern.toml may hold, bound to where each
// value goes in c. [gate] comes before the jobs, which default to its timeout.
func (c *Config) keys() value {
	return table(lenient,
		field{"project", "The project as a whole.", table(lenient,
			field{"name", "The project's name.", str(&c.Project.Name)},
			field{"slug", "A short name for @project_slug@ and database names. Default: the name, else the repository's folder.", str(&c.Project.Slug)},
			field{"agents", "Agent hosts to write files for: claude_code, codex, gemini, cursor, copilot.", names(&c.Project.Agents)},
			field{"single_writer", "Give agents one profile that may write, and read-only others. Default: true.", boolean(&c.Project.SingleWriter)},
			field{"logbook", "Keep a line of metadata for each run. Default: true.", boolean(&c.Project.Logbook)},
		)},
		field{"repository", "Branches, and what every checkout needs.", table(lenient,
			field{"trunk",
				"The branch that work lands on, read from the default branch's config. Default: what " +
					"origin/HEAD names, else main or master.",
				str(&c.Repository.Trunk)},
			field{"branch_prefix", "Begins the name of each task's branch. Default: agent/.", str(&c.Repository.BranchPrefix)},
			field{"ensure",
				"The install commands. They run in each new worktree, and again when a file that they " +
					"read has changed.",
				commands(&c.Repository.Ensure)},
		)},
		field{"gate", "How jobs are run.", table(strict,
			field{"fail_fast", "The first failure cancels the other jobs. Default: true.", boolean(&c.Gate.FailFast)},
			field{"timeout", `Each job's time limit, in seconds or like "10m"; 0 is none. Default: 600.`, duration(&c.Gate.Timeout)},
			field{"stream", "Always show output as it comes, like --verbose.", boolean(&c.Gate.Stream)},
			field{"stage_fixes", "Under prepare --staged, stage what the fixers change and go on.", boolean(&c.Gate.StageFixes)},
			field{"max_parallel", "The most jobs at once. Default: the CPU count, at least 4.", integer(&c.Gate.MaxParallel, 1)},
			field{"concurrent_test_runs", "The most test stages at once across all worktrees; 0 is no cap.", integer(&c.Gate.ConcurrentTestRuns, 0)},
			c.Gate.storeLimitKey(),
			field{"env_mode",
				"strict gives a job only the variables that it names, pass_env and a small base. Default:" +
					" loose.",
				oneOf(&c.Gate.EnvMode, "loose", "strict")},
			field{"observe", "false runs every job unwatched. Default: true.", boolean(&c.Gate.Observe)},
			field{"pass_env",
				"Variables that jobs get, and whose values never make one run; * is a wildcard.",
				names(&c.Gate.PassEnv)},
			field{"unread",
				"Patterns for ignored files that no result depends on, even if a job opens them.",
				patterns(&c.Gate.Unread)},
		)},
		field{"jobs", "The project's checks. format, build, lint, typecheck, test and smoke know their stage.", named(c.jobKeys)},
		field{"generated", "Files that a command generates. It runs after the fixers.", named(c.generatorKeys)},
		field{"scopes", "Parts of the tree with a gate of their own, or that tests do not read.", named(c.scopeKeys)},
		field{"standards", "Numbers that may only get better.", named(c.standardKeys)},
		field{"hooks", "Commands for Git hooks, with Git's arguments and input. They are never cached.", c.hookKeys()},
		field{"worktree", "How a task's worktree is set up.", c.worktreeKeys()},
		field{"landing", "How work reaches the trunk. It is read from the trunk, never from a branch.", c.landingKeys()},
		field{"checkpoints", "Kinds of change that a reviewer should be asked about.", named(c.checkpointKeys).hinting()},
		field{"share", "Where the team shares signed passes. It is read from the trunk.", c.shareKeys()},
		field{"map", "The pages that describe the project.", table(lenient,
			field{"dir", "Their folder. Default: discern/map/.", innerPath(&c.Map.Dir)},
		)},
		field{"guidance", "The project's instructions for agents.", table(lenient,
			field{"sources", "The files that hold them. Default: discern/guidance.md.", patterns(&c.Guidance.Sources)},
		)},
		field{"meta", "Kept by the tools.", table(lenient,
			field{"bootstrapped", "Set by `git discern setup done`.", boolean(&c.Meta.Bootstrapped)},
		)},
	)
}

var labels = []string{"provides", "preview", "previewable", "linguist_generated"}

func withoutLabels(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(labels, key) })
}

func (c *Config) newJob(kind Kind, name string, stage Stage) *Job {
	id := JobID{Name: kind.StepName(name)}
	return &Job{ID: id, Kind: kind, Stage: stage, Timeout: c.Gate.Timeout, Share: true, AtCommit: true, Observe: true}
}

// table joins a kind's own keys to those that every job takes.
func (j *Job) table(own ...field) value {
	fields := slices.Concat(own, []field{
		{"dir", "Where the command runs. Default: the worktree's root.", innerPath(&j.Dir)},
		{"env", "Variables for the command.", variables(&j.Env)},
		{"timeout",
			`The time limit, in seconds or like "10m"; 0 is none. Default: gate.timeout.`,
			duration(&j.Timeout)},
		{"needs", "Jobs that must pass first. Default after the build stage: every build job.", names(&j.Needs)},
		{"at_commit", "false keeps the job out of the commit hook. Default: true.", boolean(&j.AtCommit)},
		{"inputs",
			"Patterns for the files that the job reads. Default: those that it is seen to read; " +
				"unwatched, every file that Git does not ignore.",
			patterns(&j.Inputs)},
		{"environment",
			"Variables whose values always count; * is a wildcard. [] drops those that are usual for the " +
				"job's languages.",
			names(&j.Environment)},
		{"toolchain",
			"More files whose contents count, even if ignored or outside the worktree. [] drops those " +
				"that are usual for the job's languages.",
			patterns(&j.Toolchain)},
		{"artifacts",
			"Tracked files that the job rewrites with the same bytes, which would otherwise void its " +
				"pass.",
			patterns(&j.Artifacts)},
		{"report", "JUnit XML or SARIF files that the job writes, which say what failed.", patterns(&j.Report)},
		{"retries", "How often the job is run again after a failure. A pass is then marked flaky.", integer(&j.Retries, 0)},
		{"outputs", "Ignored files that the job makes. A replay puts them back; [] says that it makes none.", patterns(&j.Outputs)},
		{"cache",
			`false runs the job every time, "commit" once for a commit, and "1h" once in that time. true ` +
				"keeps a pass while its facts hold. That is the default, but a job that used a server gets " +
				`"1h".`,
			cachePolicy(&j.Cache)},
		{"observe", "false runs the job unwatched, so that only its declared and default inputs count.", boolean(&j.Observe)},
		{"share", "false keeps the job's passes on this machine, and takes none from the team. Default: true.", boolean(&j.Share)},
		{"portable",
			"true lets a pass count whatever the platform, the programs and the installs.",
			boolean(&j.Portable)},
	})
	for _, key := range labels {
		fields = append(fields, field{key, "A label, with no effect.", label()})
	}
	return table(strict, fields...)
}

func (j *Job) runKey() field {
	return field{"run", "A command for sh, or several to run in order.", commands(&j.Run)}
}

func (c *Config) jobKeys(name string) value {
	job := c.newJob(PlainJob, name, knownJobs[name])
	return either(commands(&job.Run), job.table(
		job.runKey(),
		field{"stage",
			"When the job runs. A name that implies no stage needs it.",
			oneOf(&job.Stage, "fix", "build", "check", "test")},
		job.eachKey(), job.ifExistsKey(), job.ifScriptKey(), job.filesKey(), job.perFileKey(),
	).requiring("run")).then(func(d *decoder, n *node) { d.addJob(job, n) })
}

func (c *Config) generatorKeys(name string) value {
	job := c.newJob(Generator, name, Fix)
	return job.table(
		job.runKey(),
		field{"paths", "The files that the command writes.", patterns(&job.Paths)},
		job.eachKey(), job.ifExistsKey(), job.ifScriptKey(),
	).requiring("run", "paths").then(func(d *decoder, n *node) { d.addJob(job, n) })
}

func (c *Config) scopeKeys(name string) value {
	job := c.newJob(ScopeGate, name, Check)
	var neutral bool
	return job.table(
		field{"paths", "The scope's files.", patterns(&job.Paths)},
		field{"gate", "A command that runs when the scope differs from the base.", commands(&job.Run)},
		field{"neutral", "Leave these paths out of the default inputs of builds, tests and standards.", boolean(&neutral)},
		field{"stage", "The gate's stage. Default: check.", oneOf(&job.Stage, "check", "test")},
	).requiring("paths").then(func(d *decoder, n *node) {
		if neutral {
			c.Neutral = append(c.Neutral, job.Paths)
		}
		if job.Run != nil {
			d.addJob(job, n)
		}
	})
}

func (c *Config) standardKeys(name string) value {
	job := c.newJob(StandardJob, name, Standards)
	s := &Standard{Measure: Measure{Metric: name, Scale: 1}}
	job.Standard = s
	var measure string
	var counts []field
	for _, unit := range []Unit{Files, Lines, Words, Bytes} {
		counts = append(counts, field{string(unit), "Divide by the " + string(unit) + " that these patterns select.",
			patterns(&s.Per.Paths).then(func(*decoder, *node) { s.Per.Unit = unit })})
	}
	return job.table(
		job.runKey(),
		field{"direction", "up makes the limit a floor, and down a ceiling.", oneOf(&s.Direction, "up", "down")},
		field{"limit", "The worst value that passes.", number(&s.Limit, math.Inf(-1))},
		field{"margin", "The headroom that a pin leaves.", number(&s.Margin, 0)},
		field{"measure", "on-demand leaves it out of the gate, to git discern standards. Default: gate.",
			oneOf(&measure, "gate", "on-demand").then(func(*decoder, *node) { s.OnDemand = measure == "on-demand" })},
		field{"metric", "The name on the DISCERN_METRIC line. Default: the standard's.", str(&s.Metric)},
		field{"producer", "The job whose output is read, in place of run.", str(&s.Producer)},
		field{"extract", "A command that gets the output or artifact on stdin and prints the metric line.", commands(&s.Extract)},
		field{"artifact", "A file to read in place of the output.", innerPath(&s.Artifact)},
		field{"per", "Divide by another metric, or by a count over files.", either(str(&s.Per.Metric), table(strict, counts...))},
		field{"scale", "Multiply by this. Default: 1.", number(&s.Scale, math.SmallestNonzeroFloat64)},
	).requiring("direction", "limit").then(func(d *decoder, n *node) { d.addJob(job, n) })
}

func (c *Config) worktreeKeys() value {
	w := &c.Worktree
	return table(lenient,
		field{"root", "The folder for task worktrees, from the main checkout. Default: <repo>.worktrees beside it.", str(&w.Root)},
		field{"env", "Variables for every command in a linked worktree; @db@ and the like are expanded.", variables(&w.Env)},
		field{"setup", "Commands that set up each worktree but the main checkout.", table(lenient,
			field{"steps", "Run once, when the worktree is created.", commands(&w.Steps)},
			field{"ensure", "Run when the worktree is created, and after each update.", commands(&w.Ensure)},
		)},
		field{"teardown", "Commands that run before a worktree is removed, such as to stop a server.", commands(&w.Teardown)},
		field{"resources", "Things outside the repository that each worktree gets its own of.", named(func(name string) value {
			r := &Resource{Name: name, Required: true, GC: true}
			return table(lenient,
				field{"create", "Makes the resource.", commands(&r.Create)},
				field{"destroy", "Removes it. It must also succeed if create never ran.", commands(&r.Destroy)},
				field{"ensure",
					"Runs whenever the worktree is set up again, once the resource exists.",
					commands(&r.Ensure)},
				field{"retries", "How often a failed command is tried again.", integer(&r.Retries, 0)},
				field{"required", "false lets the worktree be ready without it. Default: true.", boolean(&r.Required)},
				field{"gc", "false makes prune spare it. Default: true.", boolean(&r.GC)},
			).then(func(*decoder, *node) { w.Resources = append(w.Resources, r) })
		})},
	)
}
