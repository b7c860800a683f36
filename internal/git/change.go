package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// quietly makes a command line that keeps the user's hooks out of the tools' own
// housekeeping. Hooks defined in config are turned off by event, and also by
// name, which is the only way that Git 2.54 knows.
func (r *Repo) quietly(ctx context.Context, args ...string) []string {
	line := []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	settings, _ := r.Settings(context.WithoutCancel(ctx))
	events := []string{"post-checkout", "post-index-change", "reference-transaction"}
	for _, name := range append(events, settings.Subsections("hook", "event")...) {
		if !strings.Contains(name, "=") {
			line = append(line, "-c", "hook."+name+".enabled=false")
		}
	}
	return append(line, args...)
}

// change runs a command that must not be cut short halfway.
func (r *Repo) change(ctx context.Context, args ...string) error {
	_, err := r.runChange(context.WithoutCancel(ctx), call{args: args})
	return err
}

func (r *Repo) changeQuietly(ctx context.Context, args ...string) error {
	return r.change(ctx, r.quietly(ctx, args...)...)
}

// runChange lets Git finish even if this process is killed, so that it leaves
// no lock file. Git inherits a shared lock meanwhile: see AwaitChanges.
func (r *Repo) runChange(ctx context.Context, c call) (string, error) {
	if dir, err := os.Open(r.Admin.Common); err == nil {
		defer dir.Close()
		if fd := int(dir.Fd()); syscall.Flock(fd, syscall.LOCK_SH) == nil {
			defer syscall.Flock(fd, syscall.LOCK_UN) //nolint:errcheck // Closing frees it too, but for a daemon's copy.
			c.inherit = []*os.File{dir}
		}
	}
	return r.run(ctx, c)
}

// AwaitChanges waits, for a while, until no Git that a killed command started
// is still at work. Call it before finishing that command's job.
func (r *Repo) AwaitChanges(ctx context.Context) {
	const patience = 30 * time.Second
	dir, err := os.Open(r.Admin.Common)
	if err != nil {
		return
	}
	defer dir.Close()
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < patience; time.Sleep(5 * time.Millisecond) {
		if !errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return
		}
	}
}

// retry is for commands that can trip over another process for an instant.
func retry(ctx context.Context, try func() error) (err error) {
	for pause := 10 * time.Millisecond; ; pause *= 3 {
		if err = try(); err == nil || ctx.Err() != nil || pause > 300*time.Millisecond {
			return err
		}
		time.Sleep(pause)
	}
}

// Common returns the repository as seen from no worktree, which stays usable
// when the current one is removed.
func (r *Repo) Common() *Repo {
	return &Repo{
		Admin: adminstate.Dirs{Worktree: r.Admin.Common, Common: r.Admin.Common}, Format: r.Format, Head: r.Head,
		env: r.env.Without("GIT_WORK_TREE").With("GIT_DIR=" + r.Admin.Common), settings: r.settings,
	}
}

// Quarantined returns a view whose new objects go to objectDir, so that trying
// a merge writes nothing in the repository.
func (r *Repo) Quarantined(objectDir string) *Repo {
	view := *r
	objects := quotePath(filepath.Join(r.Admin.Common, "objects"))
	view.env = r.env.With("GIT_OBJECT_DIRECTORY="+objectDir, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+objects)
	return &view
}

// Sharing returns a view of r that sees the objects of a quarantined view.
func (r *Repo) Sharing(quarantined *Repo) *Repo {
	return r.Quarantined(quarantined.env.Get("GIT_OBJECT_DIRECTORY"))
}

// CreateRef makes a ref that must not exist yet.
func (r *Repo) CreateRef(ctx context.Context, name string, commit ID) error {
	return r.change(ctx, "update-ref", name, string(commit), "")
}

// DeleteRef removes a ref, only if it is still at commit.
func (r *Repo) DeleteRef(ctx context.Context, name string, commit ID) error {
	return retry(ctx, func() error { return r.change(ctx, "update-ref", "-d", name, string(commit)) })
}

// DeleteBranch removes a branch and its settings, only if it is still at commit.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, commit ID) error {
	err := r.DeleteRef(ctx, BranchRefs+branch, commit)
	if settings, _ := r.Settings(ctx); err == nil && settings.Get("branch."+branch+".remote") != "" {
		_ = r.change(ctx, "config", "--remove-section", "branch."+branch)
	}
	return err
}

// ErrRefMoved says that a ref could not be locked at the value it was to have.
var ErrRefMoved = errors.New("the ref has moved, or is locked")

// MoveRef locks a ref at its old value, calls whileLocked, and moves the ref
// only if that succeeds. A commit that races with it is refused by Git, and if
// this process dies, Git sees the end of its input and lets go.
func (r *Repo) MoveRef(ctx context.Context, ref string, from, to ID, reason string, whileLocked func() error) error {
	input, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer orders.Close()
	replies, output := io.Pipe()
	wait := parallel.Start(func() (string, error) {
		defer output.Close()
		return r.runChange(context.WithoutCancel(ctx), call{args: []string{"update-ref", "-m", reason, "--stdin"}, stdin: input, stdout: output})
	})
	_, err = fmt.Fprintf(orders, "start\nupdate %s %s %s\nprepare\n", ref, to, from)
	locked := false
	for lines := bufio.NewScanner(replies); err == nil && !locked && lines.Scan(); {
		locked = lines.Text() == "prepare: ok"
	}
	if locked {
		if err = whileLocked(); err == nil {
			_, err = io.WriteString(orders, "commit\n")
		}
	}
	_ = orders.Close()
	_, _ = io.Copy(io.Discard, replies)
	_, gitErr := wait()
	if !locked && gitErr != nil {
		return fmt.Errorf("%w: %w", ErrRefMoved, gitErr)
	}
	return cmp.Or(err, gitErr)
}
