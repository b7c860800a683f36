package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-discern/git-discern/internal/base/parallel"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/state/digests"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

// A Repo is a repository, seen from one of its worktrees or from none.
type Repo struct {
	// Root is the worktree's top. It is empty in a bare repository.
	Root   string
	Admin  adminstate.Dirs
	Format ObjectFormat
	// Head is as it was when the repository was opened.
	Head Head
	// Memo has what was learned in opening it, for a command that may write to save.
	// Only a repository that was opened has one.
	Memo *digests.Memo

	env      proc.Env
	settings *settingsCache
	// index is empty for the worktree's own.
	index string
}

// Head is what a worktree has checked out.
type Head struct {
	// Commit and Tree are empty before the first commit.
	Commit ID
	Tree   ID
	// Branch is a short name, empty when HEAD is detached.
	Branch string
}

// Discover opens the repository that Git would use in the current directory,
// which under a hook is the one that its variables name.
func Discover(ctx context.Context) (*Repo, error) { return open(ctx, ".", discoveryEnv()) }

// DiscoverWithSettings is Discover for a caller that will call Settings, which is then
// what waits for Git. It asks for both at once, and spares the first question where it can.
func DiscoverWithSettings(ctx context.Context) (*Repo, error) {
	here := &Repo{Root: ".", env: discoveryEnv()}
	listed := parallel.Start(func() (Settings, error) { return here.listSettings(ctx) })
	repo, err := recall(ctx, here.env)
	if err != nil {
		_, _ = listed()
		return nil, err
	}
	repo.settings.asked = listed
	return repo, nil
}

func discoveryEnv() proc.Env {
	env := ownEnv()
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE"} {
		if value, ok := os.LookupEnv(name); ok {
			env = env.With(name + "=" + value)
		}
	}
	return env
}

// Open opens the repository that holds dir, whatever the environment says.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, result.Fail(result.NoRepository, "%v", err).Next("Give the path of a Git repository.")
	}
	return open(ctx, dir, ownEnv())
}

var headQuery = []string{"--revs-only", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD"}

func open(ctx context.Context, dir string, env proc.Env) (*Repo, error) {
	finder := &Repo{Root: dir, env: env}
	options := []string{"--show-object-format", "--git-dir", "--git-common-dir", "--show-toplevel"}
	answers, head, err := finder.locate(ctx, options)
	if err != nil && proc.ExitStatus(err) > 0 {
		// A bare repository answers once the worktree is left out.
		cause := err
		if answers, head, err = finder.locate(ctx, append(options[:3:3], "--is-inside-work-tree")); err != nil {
			return nil, notARepository(dir, err)
		}
		if answers[3] == "true" {
			return nil, cause
		}
		answers[3] = ""
	}
	if err != nil {
		return nil, err
	}
	repo := newRepo(ObjectFormat(answers[0]), answers[3], adminstate.Dirs{Worktree: answers[1], Common: answers[2]}, env)
	repo.Head, err = repo.parseHead(ctx, head)
	return repo, err
}

func newRepo(format ObjectFormat, root string, admin adminstate.Dirs, env proc.Env) *Repo {
	if env = env.Without("GIT_WORK_TREE").With("GIT_DIR=" + admin.Worktree); root != "" {
		env = env.With("GIT_WORK_TREE=" + root)
	}
	return &Repo{Format: format, Root: root, Admin: admin, env: env, settings: new(settingsCache), Memo: digests.Open(admin)}
}

// locate asks for the layout and HEAD in one process. Git ends each answer with
// a newline, so if a path holds one, it asks again a question at a time.
func (r *Repo) locate(ctx context.Context, options []string) (answers, head []string, err error) {
	ask := func(query ...string) (string, error) {
		return r.readLine(ctx, append([]string{"rev-parse", "--path-format=absolute"}, query...)...)
	}
	out, err := ask(append(options[:len(options):len(options)], headQuery...)...)
	if err != nil {
		return nil, nil, err
	}
	lines := strings.Split(out, "\n")
	if n := len(options); len(lines) == n || len(lines) == n+3 && IsID(lines[n]) {
		return lines[:n:n], lines[n:], nil
	}
	for _, option := range options {
		answer, err := ask(option)
		if err != nil {
			return nil, nil, err
		}
		answers = append(answers, answer)
	}
	out, err = ask(headQuery...)
	return answers, strings.Fields(out), err
}

// ReadHead looks at HEAD again.
func (r *Repo) ReadHead(ctx context.Context) (Head, error) {
	if r.headFilesAreUnchanged() {
		return r.Head, nil
	}
	out, err := r.read(ctx, append([]string{"rev-parse"}, headQuery...)...)
	if err != nil {
		return Head{}, err
	}
	return r.parseHead(ctx, strings.Split(strings.TrimSuffix(out, "\n"), "\n"))
}

// headFilesAreUnchanged spares a Git process in the usual case: HEAD and its
// branch are plain files that still spell out r.Head.
func (r *Repo) headFilesAreUnchanged() bool {
	holds := func(dir, name, line string) bool {
		content, err := os.ReadFile(filepath.Join(dir, name))
		return err == nil && string(content) == line+"\n"
	}
	ref := BranchRefs + r.Head.Branch
	return r.Head.Commit != "" && holds(r.Admin.Worktree, "HEAD", "ref: "+ref) && holds(r.Admin.Common, ref, string(r.Head.Commit))
}

func (r *Repo) parseHead(ctx context.Context, lines []string) (head Head, err error) {
	var ref string
	if len(lines) >= 2 {
		head.Commit, head.Tree = ID(lines[0]), ID(lines[1])
	}
	if len(lines) == 3 {
		ref = lines[2]
	} else if ref, err = r.SymbolicRef(ctx, "HEAD"); err != nil {
		return Head{}, err
	}
	if branch, ok := strings.CutPrefix(ref, BranchRefs); ok {
		head.Branch = branch
	}
	return head, nil
}

const repairAfterMove = "If the repository was moved, run this in its main checkout: git worktree repair"

func notARepository(dir string, err error) error {
	failed, ok := errors.AsType[*Error](err)
	if ok && strings.Contains(failed.Stderr, "read current working directory: No such file") {
		return result.Fail(result.NoRepository, "the current directory has been deleted, as a worktree is once it has landed or been dropped").
			Next("Change to your project's main checkout, then run the command again.")
	}
	// A current Git has words of its own for a worktree whose repository has moved.
	if ok && strings.Contains(failed.Stderr, "gitfile does not point to a valid repository") {
		return result.Fail(result.NoRepository, "this worktree's repository is no longer where its .git file says").Next(repairAfterMove)
	}
	if !ok || !strings.Contains(failed.Stderr, "not a git repository") {
		return err
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if _, gitDir, named := strings.Cut(failed.Stderr, "not a git repository: "); named && filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		return result.Fail(result.NoRepository, "%s is in a worktree whose repository is no longer at %s", dir, filepath.Dir(filepath.Dir(gitDir))).
			Next(repairAfterMove)
	}
	return result.Fail(result.NoRepository, "%s is not inside a Git repository", dir).
		Next("Change to your project's checkout, or make one with: git init")
}

// Dir is where commands run: the worktree's top, or the bare repository.
func (r *Repo) Dir() string {
	if r.Root == "" {
		return r.Admin.Worktree
	}
	return r.Root
}

// IsLinked reports whether this is a worktree made by `git worktree add`.
func (r *Repo) IsLinked() bool { return r.Admin.Worktree != r.Admin.Common }

// NeedWorktree refuses a bare repository.
func (r *Repo) NeedWorktree() error {
	if r.Root != "" {
		return nil
	}
	return result.Fail(result.NoRepository, "%s has no working tree", r.Dir()).
		Next("Run this in one of the repository's worktrees; `git worktree list` shows them.")
}

// WriteTargets are the places that Git writes when it commits or moves a ref.
func (r *Repo) WriteTargets() []adminstate.Target {
	dirs := []string{r.Admin.Common, r.Admin.Worktree}
	for _, name := range []string{"objects", "refs", "refs/heads", "reftable", "logs"} {
		dir := filepath.Join(r.Admin.Common, name)
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			dirs = append(dirs, dir)
		}
	}
	targets := make([]adminstate.Target, len(dirs))
	for i, dir := range dirs {
		targets[i] = adminstate.Target{Path: dir, Kind: adminstate.Directory}
		if strings.HasPrefix(dir, filepath.Join(r.Admin.Common, "refs")) {
			targets[i].Kind = adminstate.RefDirectory
		}
	}
	return targets
}

// Version returns the version of the Git on PATH, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := (&Repo{Root: "/", env: ownEnv()}).readLine(ctx, "version")
	version, _, _ := strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	return version, err
}

func (r *Repo) hasReftable() bool {
	_, err := os.Stat(filepath.Join(r.Admin.Common, "reftable"))
	return err == nil
}

// IsShallow reports whether the history is cut off.
func (r *Repo) IsShallow() bool {
	_, err := os.Stat(filepath.Join(r.Admin.Common, "shallow"))
	return err == nil
}
