package gate

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/graph"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// conclude makes the result of a job that has ended, however it went, and has it stored once it is confirmed.
func (j *jobRun) conclude(ctx context.Context) {
	var seen *observe.Observation
	if j.trace != nil && j.trace.Refused == "" {
		j.locked(j.view.Checkout().Forget) // Its memory is better spent on the trace.
		seen = j.observe()
	}
	if seen != nil && j.Audit == nil {
		j.trace.Paths, j.trace.Apart = nil, nil // They may take tens of megabytes.
	}
	ended := &store.Result{
		Name: j.Node.Job.Name(), Outcome: j.Status, At: j.started.UTC(), Unobserved: j.whyUnobserved(),
		Duration: result.MillisOf(j.duration()), Value: j.Value, Tests: j.tests(), Tries: j.tries(),
	}
	if ended.Unobserved != "" {
		j.follower().MissesWrites()
	}
	j.captureOutputs(ctx, seen, ended)
	if j.Status == result.Cancelled {
		return
	}
	if log := j.lastAttempt().LogPath; log != "" && j.isStorable() {
		var err error
		ended.Log, err = j.plan.Store.PutLog(log)
		debuglog.Ignore(err, "keep the log of "+ended.Name)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	c := j.view.Checkout()
	c.Forget()
	if ended.Unobserved != "" || seen.HasWritten() {
		c.DoubtTools()
	}
	j.Result = ended
	ended.Key, ended.RanOn = c.Infer.Key(j.Node), plan.SourceOf(c)
	ended.Facts = fact.NewSet(j.facts(ctx, seen)...)
	ended.ID = j.identify()
	watched := Watched{Job: j.view, Result: ended, Trace: j.trace}
	if seen != nil {
		j.seen, ended.Private, watched.InOtherCheckout = seen, seen.Private, seen.InOtherCheckout
	}
	if j.Audit != nil {
		j.Audit(watched)
	}
	j.afterJob(ctx, j)
}

// identify gives two runs one ID only if the jobs that need them cannot tell them apart.
func (j *jobRun) identify() string {
	id := store.IDOf(j.Result.Facts)
	unique := digests.Of(fmt.Append(nil, id, j.Result.At.UnixNano()))
	if j.Node.Job.Cache.Never || j.view.MatchesNothing {
		return unique // It may do something else each time.
	}
	if !slices.ContainsFunc(j.plan.Nodes, func(other *graph.Node) bool { return other.Follows(j.Node) }) {
		return id
	}
	isAlike := func(other *store.Result) bool { return other.Outcome.Passed() && store.IDOf(other.Facts) == id }
	if at := slices.IndexFunc(j.held, isAlike); at >= 0 {
		return j.held[at].ID
	}
	// It ran for the sake of something beside the project, such as a variable.
	if slices.ContainsFunc(j.plan.Candidates(j.Node), isAlike) {
		return unique
	}
	return id
}

// whyUnobserved is "" if the trace has all that the job depended on.
func (j *jobRun) whyUnobserved() string {
	t := j.trace
	switch {
	case j.whyUnwatched != "":
		return j.whyUnwatched
	case t == nil:
		return "" // It is a standard that only reads its producer's output.
	case t.Unfaithful != "":
		return t.Unfaithful
	case len(t.Gaps) > 0:
		return t.Gaps[0]
	case len(t.Servers) > 0:
		return "it used a server that it did not start: " + t.Servers[0]
	}
	return ""
}

func (j *jobRun) usedServer() bool { return j.trace != nil && len(j.trace.Servers) > 0 }

// hasGaps reports whether the job's own processes may have used files that are not in its trace.
func (j *jobRun) hasGaps() bool {
	if j.trace == nil {
		return j.whyUnwatched != ""
	}
	return cmp.Or(j.trace.Refused, j.trace.Unfaithful) != "" || len(j.trace.Gaps) > 0
}

// isStorable reports whether a later run could replay the job.
func (j *jobRun) isStorable() bool {
	switch {
	case j.Audit != nil, !j.Status.Passed(), j.Node.Job.Cache.Never:
		return false
	case j.view.MatchesNothing, len(j.view.Foreign) > 0:
		return false
	}
	return !j.capture.IsUncertain
}

func (j *jobRun) captureOutputs(ctx context.Context, seen *observe.Observation, ended *store.Result) {
	job := j.Node.Job
	ending := outputs.Ending{IsWatched: ended.Unobserved == ""}
	ended.IsWhole = ending.IsWatched
	if seen != nil {
		ending.Writes, ended.IsWhole = seen.Writes, ended.IsWhole && !seen.HasBuildCache
	}
	switch {
	case !j.isStorable():
	case j.set.IsDeclared():
		ending.Stores = true
	case seen != nil && ended.IsWhole:
		// A program that holds its commit would be built for each commit only because it is stored.
		ending.Stores = plan.KeepsFiles(job) && !seen.IsStamped
	}
	if ending.Stores {
		ending.Secrets = secretsOf(j.task.Env, job)
	}
	j.locked(func() { ending.Others = j.plan.OutputsNear(j.Node) })
	j.capture = j.writing.End(ctx, ending)
	switch {
	case j.capture.IsUncertain:
		ended.IsWhole = false
	case len(job.Outputs) > 0 && j.capture.Made.IsZero(): // Its patterns may be wrong.
	case job.Outputs != nil, j.set.IsDeclared():
		ended.IsWhole = true
	}
	ended.IsWhole = ended.IsWhole && !j.capture.HasMore
	ended.Made, ended.Outputs, ended.BoundTo = j.capture.Made, j.capture.Manifest, j.capture.BoundTo
	ended.HoldsValueOf = j.capture.Secret
	if !j.capture.IsUncertain {
		ended.Product = j.capture.Product
	}
}

// secretsOf returns the values in an environment that look secret, and that the job does not declare.
func secretsOf(env proc.Env, job *config.Job) map[string]string {
	// A shorter one is in many a file by chance.
	const shortest = 8
	secrets := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !wellknown.LooksSecret(name) {
			value = passwordIn(value)
		}
		if len(value) >= shortest && !wellknown.IsAmong(job.Environment, name) {
			secrets[name] = value
		}
	}
	return secrets
}

func passwordIn(value string) string {
	address, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := address.User.Password()
	return password
}

// facts lists all that the job's verdict depended on.
func (j *jobRun) facts(ctx context.Context, seen *observe.Observation) []fact.Fact {
	v, job := j.view, j.Node.Job
	facts := append(v.Required(fact.Set{}).List(), view.DurationFact(j.lastAttempt().Duration))
	var read []string
	if seen != nil {
		facts = append(facts, seen.Facts(v, j.Result.Outputs != "")...)
		read = slices.Clone(seen.Tracked())
	}
	if job.Standard != nil && job.Standard.Artifact != "" {
		if file, isTracked := v.Checkout().Tree.Find(path.Clean(job.Standard.Artifact)); isTracked {
			facts = append(facts, v.Now(fact.File, file.Path))
		}
	}
	switch {
	case j.hasGaps():
		facts = append(facts, v.Unwatched()...)
		read = append(read, v.Checkout().Infer.Among(j.Node, v.Checkout().Tree.Paths())...)
	case j.usedServer():
		facts = append(facts, v.Defaults()...)
	}
	for _, file := range j.fileArgs {
		read = append(read, file.Path)
	}
	facts = append(facts, j.oddities.Facts(ctx, v, read)...)
	if job.Cache.Never || job.Cache.For > 0 {
		facts = append(facts, view.AgeFact("", j.started))
	} else if j.usedServer() {
		facts = append(facts, view.AgeFact(view.Server, j.started))
	}
	return append(facts, j.ties(seen)...)
}

// ties keeps a result to its worktree if the job used something there that no fact can describe.
func (j *jobRun) ties(seen *observe.Observation) (facts []fact.Fact) {
	c := j.view.Checkout()
	if seen != nil && len(seen.InOtherCheckout) > 0 {
		facts = append(facts, c.TiedBy(seen.InOtherCheckout[0]))
	}
	usedHandle := seen != nil && seen.UsedHandle
	if !c.HasResources() {
		return facts
	}
	if !usedHandle && j.Result.Unobserved == "" {
		return facts
	}
	// The resources of a fresh checkout hold only what its files make of them.
	if c.IsFresh {
		return append(facts, j.view.Now(fact.Folder, "."))
	}
	return append(facts, c.TiedBy(view.Resources))
}
