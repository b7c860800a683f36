package install

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-discern/git-discern/internal/base/debuglog"
	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/gate/fact"
	"github.com/git-discern/git-discern/internal/gate/infer"
	"github.com/git-discern/git-discern/internal/gate/observe"
	"github.com/git-discern/git-discern/internal/gate/outputs"
	"github.com/git-discern/git-discern/internal/gate/store"
	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/runner"
	"github.com/git-discern/git-discern/internal/run/trace"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A run is one run of a command.
type run struct {
	Command
	task    runner.Task
	results *store.Store
	started time.Time
	before  *view.Checkout
	// stamps has the ignored files that were there, unless the command is watched.
	stamps map[string]digests.Stamp
	// isSpare has the files that held nothing of the user's as the command began.
	isSpare map[string]bool
	// isFirst says that the worktree had nothing of this command yet, as a fresh checkout has not.
	isFirst bool
	// layout is nil unless the command is watched.
	layout *observe.Layout
}

// Do calls start with the command's task, and records what that did. The records are advisory:
// where they cannot be made, the command only runs more often.
func (command Command) Do(
	ctx context.Context, p *project.Project, task runner.Task, start func(runner.Task) runner.Report,
) runner.Report {
	before, err := view.Scan(ctx, p, view.ScanOptions{NamesOnly: true})
	if err != nil {
		debuglog.Ignore(err, "scan before "+command.Name)
		return start(task)
	}
	r := &run{Command: command, task: task, results: store.Open(p.Repo.Admin), started: time.Now(), before: before}
	known := Read(p.Repo.Admin)
	r.isFirst, r.isSpare = r.findsNothing(known), r.spareFiles()
	// A command that fails or is killed leaves an install that was made for nothing.
	known.with(&store.Result{Name: command.Name, Outcome: result.Failed}).write(p.Repo.Admin)
	report := r.start(ctx, start)
	if report.Outcome == result.OK {
		debuglog.Ignore(r.record(ctx, report), "record "+command.Name)
	}
	return report
}

func (r *run) findsNothing(known Record) bool {
	c := r.before
	if !c.Generated.Installed(r.Name).IsZero() {
		return false
	}
	if r.Name != Ensure {
		return known.Of(r.Name) == nil
	}
	return !slices.ContainsFunc(c.Tree.Ignored, func(entry string) bool {
		name, isDir := strings.CutSuffix(entry, "/")
		return c.Disk.Classes.Of(name, isDir) == wellknown.Install
	})
}

// spareFiles does not look into an install's many files. An installer replaces those that it changes.
func (r *run) spareFiles() map[string]bool {
	isSpare, files := map[string]bool{}, r.before.Disk
	for _, name := range r.Copies {
		isSpare[name] = true
	}
	for f := range r.before.Generated.Installed(r.Name).All() {
		if files.Classes.Of(f.Name, false) == wellknown.Install || files.State(f.Name) == f.State {
			isSpare[f.Name] = true
		}
	}
	return isSpare
}

func (r *run) start(ctx context.Context, start func(runner.Task) runner.Report) runner.Report {
	definition := digests.Of([]byte(strings.Join(r.Run, "\x00")))
	why := cmp.Or(observe.WhyNot(r.before.Config, r.job()), r.results.Of(r.Name).WhyUnwatchable(definition))
	mayBeWatched := !r.IsOnce || r.InScratch
	if why != "" || !mayBeWatched {
		r.stamps = stampsOfIgnored(r.before)
		return start(r.task)
	}
	watched := r.task
	r.layout = new(observe.Layouts).For(r.before, r.task.Env)
	watched.Watch = r.layout.Options()
	watched.Watch.OnRefusal = func(string) { r.stamps = stampsOfIgnored(r.before) }
	report := start(watched)
	if report.Trace.Unfaithful == "" {
		return report
	}
	debuglog.Ignore(r.results.SetUnwatchable(ctx, r.Name, definition, report.Trace.Unfaithful), "remember "+r.Name)
	if r.IsOnce {
		return report
	}
	r.stamps = stampsOfIgnored(r.before)
	for path, access := range report.Trace.Paths {
		if name, isInside := strings.CutPrefix(path, r.task.Root+"/"); isInside && access.Use&trace.Created != 0 {
			delete(r.stamps, name)
		}
	}
	return start(r.task)
}

func stampsOfIgnored(c *view.Checkout) map[string]digests.Stamp {
	stamps := map[string]digests.Stamp{}
	for _, entry := range c.Tree.Ignored {
		c.Disk.Walk(strings.TrimSuffix(entry, "/"), func(name string, isDir bool) bool {
			class := c.Disk.Classes.Of(name, isDir)
			if class != wellknown.Ordinary && class != wellknown.Install {
				return false
			}
			stamps[name] = c.Disk.Stamp(name)
			isRepository := isDir && paths.Exists(c.Disk.Path(name)+"/.git")
			return !isRepository || class == wellknown.Install
		})
	}
	for _, dir := range c.Tree.EmptyFolders() {
		stamps[dir] = c.Disk.Stamp(dir)
	}
	return stamps
}

func (r *run) record(ctx context.Context, report runner.Report) error {
	// An installer may write the lockfile itself, so this goes by the files as they now are.
	after, err := view.Scan(ctx, r.before.Project, view.ScanOptions{})
	if err != nil {
		return err
	}
	defer after.Digests.Save()
	v := r.in(after)
	ran := &store.Result{Name: r.Name, Outcome: result.OK, Duration: result.MillisOf(report.Duration), At: r.started.UTC()}
	facts := v.Facts.List()
	var written []outputs.Write
	if t := report.Trace; r.stamps == nil {
		watched := observe.Run{Checkout: after, Node: v.Node(), Layout: r.layout, Task: r.task, Started: r.started}
		seen := observe.Read(t, watched)
		written, facts = seen.Writes, append(facts, worthKeeping(seen.Facts(v.Job, false), v)...)
		ran.IsWhole = len(t.Gaps) == 0
		if len(t.Servers) > 0 && !v.IsInstall {
			ran.Unobserved = "it used a server" // So it may have changed more than this machine's files.
		}
	} else {
		written = r.newFiles(after)
	}
	if !ran.IsWhole && !v.IsReadable {
		facts = append(facts, v.Now(fact.Files, infer.DefaultInputs))
	}
	ran.Facts = fact.NewSet(facts...)
	ran.ID, ran.Made = store.IDOf(ran.Facts), r.claim(after, written, ran.IsWhole)
	r.remember(after, ran)
	if !r.isFirst || !ran.IsSure() {
		return nil
	}
	isSame := func(earlier *store.Result) bool { return earlier.ID == ran.ID && earlier.Made.Equal(ran.Made) }
	return r.results.Put(ctx, ran, isSame)
}

// worthKeeping leaves out a package manager's walk through the folders. It looks for manifests, which are all facts.
func worthKeeping(facts []fact.Fact, v commandView) []fact.Fact {
	return slices.DeleteFunc(facts, func(f fact.Fact) bool {
		return f.Kind == fact.Listing && v.onlyInstalls()
	})
}

func (r *run) newFiles(after *view.Checkout) (written []outputs.Write) {
	if r.stamps == nil {
		return nil
	}
	for name, stamp := range stampsOfIgnored(after) {
		before, wasThere := r.stamps[name]
		isRewritten := !stamp.IsDir() && before.Mtime != stamp.Mtime
		if !wasThere || isRewritten {
			// An installer replaces a package's files. Elsewhere a new inode may be an edit, as by sed -i.
			isInstalled := after.Disk.Classes.Of(name, stamp.IsDir()) == wellknown.Install
			isReplaced := isInstalled && before.Inode != stamp.Inode
			written = append(written, outputs.Write{Name: name, IsFromScratch: !wasThere || isReplaced})
		}
	}
	return written
}

// claim returns the files that the command made, and lists those that are surely its own for a removal to delete.
func (r *run) claim(after *view.Checkout, written []outputs.Write, isWatched bool) fact.Set {
	files, earlier := after.Disk, after.Generated.Installed(r.Name)
	isOwn := map[string]bool{}
	var names []string
	for _, w := range written {
		if !filepath.IsLocal(w.Name) {
			continue
		}
		isNew := w.IsFromScratch && !w.WasRead
		isWriter := isWatched || r.isLikelyWriter(w.Name)
		holdsNothingElse := isNew || r.isSpare[w.Name]
		isOwn[w.Name] = isWriter && holdsNothingElse
		names = append(names, w.Name)
	}
	made := slices.DeleteFunc(files.Facts(names), func(f fact.Fact) bool { return f.State == fact.Absent })
	own := slices.DeleteFunc(slices.Clone(made), func(f fact.Fact) bool { return !isOwn[f.Name] })
	for f := range earlier.All() {
		if _, isWritten := isOwn[f.Name]; !isWritten && files.Stamp(f.Name).Exists() {
			own = append(own, f)
		}
	}
	after.Generated.SetInstalled(r.Name, fact.NewSet(own...))
	return fact.NewSet(slices.DeleteFunc(made, func(f fact.Fact) bool {
		return files.Classes.Of(f.Name, f.State == fact.IsFolder) == wellknown.Cache
	})...)
}

// isLikelyWriter tells the files of a command that was not watched from those that the user saved meanwhile.
func (r *run) isLikelyWriter(name string) bool {
	return r.before.Disk.Classes.Of(name, false) == wellknown.Install || strings.Contains(strings.Join(r.Run, " "), name)
}

// remember keeps in the worktree's own record what tells when the command has to run there again.
func (r *run) remember(after *view.Checkout, ran *store.Result) {
	admin := after.Project.Repo.Admin
	own := *ran
	own.Made = fact.Set{}
	own.Facts = ran.Facts.Filter(func(f fact.Fact) bool {
		switch f.Kind {
		case fact.Setting, fact.Files:
			return true
		case fact.Listing:
			return after.Tree.HasFolder(f.Name)
		}
		if f.Kind != fact.File || f.IsOutside() {
			return false
		}
		isIgnored := after.Tree.IsIgnored(f.Name) || after.Tree.IsIgnored(f.Name+"/")
		return !isIgnored
	})
	known := Read(admin).with(&own)
	if r.Name == Ensure {
		known.Installed, _ = after.Infer.Toolchain().Installed()
		known.Tops = topsOf(after)
	}
	known.write(admin)
}

func topsOf(c *view.Checkout) (tops []string) {
	made := c.Generated.Installed(Ensure)
	for _, entry := range c.Tree.Ignored {
		name, isDir := strings.CutSuffix(entry, "/")
		if _, isMade := made.Find(fact.File, name); isMade && c.Disk.Classes.Of(name, isDir) != wellknown.Cache {
			tops = append(tops, name)
		}
	}
	return tops
}
