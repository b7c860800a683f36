// Package watch runs something again whenever a worktree's files change. The
// kernel's events only say when to look; a scan says what has changed.
package watch

import (
	"context"
	"maps"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/gate"
	"github.com/git-discern/git-discern/internal/gate/disk"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// A Run does the work once and shows its result, unless ctx ends first.
type Run func(context.Context, gate.Follower)

// editorsFiles come and go beside the file that is being edited.
var editorsFiles = []string{".*.sw[a-p]", "*~", ".#*", `\#*#`, ".DS_Store", "*___jb_tmp___", "*___jb_old___"}

type watcher struct {
	events   *events
	progress result.Progress
	// tree is the latest scan.
	tree    *snapshot.Tree
	writers writers
	// declared are the patterns of what the config says that jobs write.
	declared []pattern.List
	// followed has the files that the last results depend on and that Git does not see, with their states then.
	followed map[string]string
	files    *disk.Files
	// missesWrites says that some run has had a job that was not watched.
	missesWrites bool
}

// Loop calls run now and after each change, until ctx ends.
func Loop(ctx context.Context, repo *git.Repo, progress result.Progress, run Run) (err error) {
	w := &watcher{progress: progress, writers: newWriters(), files: disk.In(repo.Root, digests.Open(repo.Admin))}
	if w.tree, err = snapshot.Scan(ctx, repo); err != nil {
		return err
	}
	if w.events, err = listen(repo.Root, w.tree); err != nil {
		return err
	}
	defer w.events.close()
	for err = w.rescan(ctx); err == nil; {
		var changed []string
		if changed, err = w.runOnce(ctx, run); err == nil && changed == nil {
			progress.Note("Watching for changes. Press Ctrl-C to stop.")
			changed, err = w.awaitChange(ctx)
		}
		if err == nil {
			progress.Note("\nChanged: " + text.Names(changed))
		}
	}
	return err
}

// rescan goes on until no folder is new, since a file made in one before it was watched gives no event.
func (w *watcher) rescan(ctx context.Context) error {
	for {
		tree, err := w.tree.Rescan(ctx)
		if err != nil {
			return err
		}
		w.tree = tree
		if added, err := w.events.follow(tree); err != nil || !added {
			return err
		}
	}
}

// since lists what differs from an earlier scan, and may be somebody's edit.
func (w *watcher) since(earlier *snapshot.Tree) []string {
	return slices.DeleteFunc(w.tree.Since(earlier).Changed, pattern.Compile(editorsFiles).Matches)
}

func (w *watcher) awaitChange(ctx context.Context) ([]string, error) {
	for start := w.tree; ; {
		if changed := w.changedFollowed(); changed != nil {
			return changed, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-w.events.settled:
		}
		if err := w.rescan(ctx); err != nil {
			return nil, err
		}
		if changed := w.since(start); len(changed) > 0 {
			w.writers.noteEdits(changed)
			return changed, nil
		}
	}
}

func (w *watcher) changedFollowed() (changed []string) {
	for _, name := range slices.Sorted(maps.Keys(w.followed)) {
		if w.files.State(name) != w.followed[name] {
			changed = append(changed, name)
		}
	}
	return changed
}

// runOnce returns the changes that have outdated the run, if there are any.
func (w *watcher) runOnce(parent context.Context, run Run) (outdating []string, err error) {
	ctx, cancel := context.WithCancel(parent)
	told, ended := newFollower(ctx, w.files.Root), make(chan struct{})
	told.missesWrites = w.missesWrites
	go func() {
		defer close(ended)
		run(ctx, told)
	}()
	defer func() {
		cancel()
		<-ended
	}()

	start, isFixing := w.tree, true
	var byFixers, later []write
	var cancelledBy string
	for isOver := false; !isOver; {
		var c *config.Config
		select {
		case c = <-told.fixed:
			w.declared = declaredWrites(c)
		case <-w.events.settled:
		case <-ended:
			isOver = true
		}
		if err = w.rescan(parent); err == nil && isFixing {
			byFixers = w.writesSince(start, told, true)
		} else if err == nil {
			later = w.writesSince(start, told, false)
		}
		if c != nil {
			start, isFixing = w.tree, false
			told.forgetWrites()
			close(told.resume)
		}
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(later, w.writers.cancels); at >= 0 && !isOver {
			cancelledBy = later[at].path
			cancel()
		}
	}
	w.followed, w.missesWrites = told.followed(w.files), told.missesWrites
	if err := w.events.followFiles(w.tree, slices.Collect(maps.Keys(w.followed))); err != nil {
		return nil, err
	}
	outdating, own := w.writers.endRun(slices.Concat(byFixers, later), ctx.Err() == nil)
	if own != nil {
		w.progress.Note("Changed in every run, so taken for the jobs' own: " + text.Names(own) + ". Ignore such files, or list them in artifacts.")
	}
	if outdating == nil && cancelledBy != "" { // The file has been put back since.
		outdating = []string{cancelledBy}
	}
	return outdating, parent.Err()
}

// writesSince leaves out what a job that is no fixer is known to have written.
func (w *watcher) writesSince(start *snapshot.Tree, told *follower, whileFixing bool) (writes []write) {
	for _, path := range w.since(start) {
		by := told.writerOf(path)
		isDeclared := slices.ContainsFunc(w.declared, func(list pattern.List) bool { return list.Matches(path) })
		switch {
		case by == byJob && !whileFixing:
		case by != byUser && isDeclared:
		default:
			was, existed := start.Find(path)
			writes = append(writes, write{path, by, !existed, was.Indexed, whileFixing})
		}
	}
	return writes
}

func declaredWrites(c *config.Config) (lists []pattern.List) {
	for _, job := range c.Jobs {
		for _, written := range job.Writes() {
			lists = append(lists, pattern.Compile(written))
		}
	}
	return lists
}
