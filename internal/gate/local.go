package gate

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/plan"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

func (all *Outcomes) startWatching() {
	if all.watch != nil {
		return
	}
	for _, node := range all.Plan.Nodes {
		if set := all.Plan.Snapshot.Outputs(node.Job); set != nil && node.Action == plan.Run {
			set.NoteTails()
		}
	}
	all.watch = all.Plan.Snapshot.Local.Watch()
}

func (all *Outcomes) stopWatching() {
	if all.watch != nil {
		all.watch.Close()
	}
}

// findLocalFiles works out the local files that each pass rests on: those that
// its job read, and those behind the files that it got from other jobs. end is a
// snapshot from after the last job.
func (v *Verdict) findLocalFiles(outcomes *Outcomes, end *plan.Snapshot) {
	var after *local.AfterRun
	if outcomes.watch != nil {
		outcomes.stopWatching()
		after = outcomes.watch.End(end.Local)
	}
	var generated local.Seen
	for _, node := range outcomes.Plan.Nodes {
		o := outcomes.Of(node.Job)
		seen := o.Node.Pass.Local
		if o.Ran() {
			seen = after.Seen(o.window, func() bool { return usedTestCache(o, node.Usage) }).With(generated)
			seen = seen.With(end.Local.AsRead(o.foreignOutputs()))
			if o.Node.FilePasses != nil {
				seen = seen.With(o.Node.Pass.Local)
			}
			v.opensUnknown = v.opensUnknown || o.window.OpensUnknown()
			for _, dep := range node.Deps {
				seen = seen.With(v.Local[dep.Job.ID])
			}
		}
		if v.Local[node.Job.ID] = seen; node.Job.Kind == config.Generator {
			generated = generated.With(seen)
		}
	}
}

// usedTestCache reports whether `go test` took a result from its own cache.
func usedTestCache(o *Outcome, usage local.Usage) bool {
	log, err := os.Open(o.lastAttempt().LogPath)
	if err != nil {
		return false
	}
	defer log.Close()
	for lines := bufio.NewScanner(log); slices.Contains(usage.Stacks, detect.Go) && lines.Scan(); {
		if strings.Contains(lines.Text(), "(cached)") {
			return true
		}
	}
	return false
}

// findLacking lists the local files behind the passes that a fresh checkout lacks.
func (v *Verdict) findLacking(ctx context.Context, end *plan.Snapshot) error {
	var all local.Seen
	for _, seen := range v.Local {
		all = all.With(seen)
	}
	if len(all.Read) == 0 {
		return nil
	}
	fresh, err := end.FreshLocal(ctx)
	if err != nil {
		return err
	}
	const mostListed = 200
	v.LocalFiles = end.Local.Lacking(fresh, all)
	v.LocalFiles = v.LocalFiles[:min(len(v.LocalFiles), mostListed)]
	if v.opensUnknown && len(v.LocalFiles) > 0 {
		v.Hints = append(v.Hints, fmt.Sprintf("This system could not tell which ignored files the jobs opened, so all count. "+
			"If no job reads them, add this to [gate] in %s: unread = %s", config.FileName, unreadLine(end, v.LocalFiles)))
	}
	return nil
}

// unreadLine is a value for gate.unread that covers some files, by their outermost ignored folders.
func unreadLine(s *plan.Snapshot, files []string) string {
	const mostPatterns = 10
	patterns := slices.Clone(s.Config.Gate.Unread)
	for _, entry := range s.Tree.Ignored {
		covers := func(file string) bool {
			return file == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(file, entry)
		}
		if len(patterns) < len(s.Config.Gate.Unread)+mostPatterns && slices.ContainsFunc(files, covers) {
			patterns = append(patterns, pattern.Literal(entry))
		}
	}
	for i, each := range patterns {
		patterns[i] = fmt.Sprintf("%q", each)
	}
	return text.Line("[" + strings.Join(patterns, ", ") + "]")
}

func describeLocalFiles(files []string) string {
	return "The jobs may have read ignored files that a fresh checkout lacks, or has otherwise: " + text.Names(files) +
		". So accept and a push gate a fresh checkout, which has only the main checkout's " + local.IncludeFile + " files. " +
		"If Git ignores one by mistake, `git check-ignore -v FILE` shows why."
}
