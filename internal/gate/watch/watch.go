// Package watch runs something again whenever a worktree's files change. The
// kernel's events only say when to look; a scan says what has changed.
package watch

import (
	"context"
	"slices"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

// A Run does the work once and shows its result, unless ctx ends first. It
// calls fixed when its fixers are through, with the config that it runs by.
type Run func(ctx context.Context, fixed func(*config.Config))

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
}

// Loop calls run now and after each change, until ctx ends.
func Loop(ctx context.Context, repo *git.Repo, progress result.Progress, run Run) (err error) {
	w := &watcher{progress: progress, writers: newWriters()}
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

// runOnce returns the changes that have outdated the run, if there are any.
func (w *watcher) runOnce(parent context.Context, run Run) (outdating []string, err error) {
	ctx, cancel := context.WithCancel(parent)
	fixed, resume, ended := make(chan *config.Config), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		run(ctx, func(c *config.Config) {
			select {
			case fixed <- c:
				<-resume
			case <-ctx.Done():
			}
		})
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
		case c = <-fixed:
			w.declared = declaredWrites(c)
		case <-w.events.settled:
		case <-ended:
			isOver = true
		}
		if err = w.rescan(parent); err == nil && isFixing {
			byFixers = w.writesSince(start, true)
		} else if err == nil {
			later = w.writesSince(start, false)
		}
		if c != nil {
			start, isFixing = w.tree, false
			close(resume)
		}
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(later, w.writers.cancels); at >= 0 && !isOver {
			cancelledBy = later[at].path
			cancel()
		}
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

func (w *watcher) writesSince(start *snapshot.Tree, whileFixing bool) (writes []write) {
	for _, path := range w.since(start) {
		if !slices.ContainsFunc(w.declared, func(list pattern.List) bool { return list.Matches(path) }) {
			was, existed := start.Find(path)
			writes = append(writes, write{path: path, isNew: !existed, isTracked: was.Indexed, whileFixing: whileFixing})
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
