package gitobj

import (
	"os"
	"strconv"
	"testing"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

func cloned(flags ...string) func(gittest.Repo) gittest.Repo {
	return func(r gittest.Repo) gittest.Repo {
		r.Git("config", "uploadpack.allowFilter", "true")
		r.Git(append([]string{"clone", "--quiet", ".", "../clone"}, flags...)...)
		return r.At("../clone")
	}
}

func after(commands ...[]string) func(gittest.Repo) gittest.Repo {
	return func(r gittest.Repo) gittest.Repo {
		for _, args := range commands {
			r.Git(args...)
		}
		return r
	}
}

func TestReaderAgreesWithGit(t *testing.T) {
	looseObjects := []string{"maintenance", "run", "--task=loose-objects"}
	for name, c := range map[string]struct {
		initFlags []string
		arrange   func(gittest.Repo) gittest.Repo
		// inProcess says that go-git must have the answer by itself.
		inProcess bool
	}{
		"loose":       {arrange: after(), inProcess: true},
		"packed":      {arrange: after([]string{"gc", "--quiet"}), inProcess: true},
		"maintenance": {arrange: after(looseObjects, looseObjects), inProcess: true},
		"replaced":    {arrange: after([]string{"replace", "HEAD", "HEAD~1"}), inProcess: true},
		"sha256":      {arrange: after(), initFlags: []string{"--object-format=sha256"}},
		"reftable":    {arrange: after(), initFlags: []string{"--ref-format=reftable"}},
		"clone":       {arrange: cloned("--no-local"), inProcess: true},
		"bare":        {arrange: cloned("--bare"), inProcess: true},
		"shallow":     {arrange: cloned("--no-local", "--depth=1"), inProcess: true},
		"partial":     {arrange: cloned("--no-local", "--filter=blob:none", "--no-checkout")},
		"alternates":  {arrange: cloned("--shared")},
		"refs elsewhere": {inProcess: true, arrange: func(r gittest.Repo) gittest.Repo {
			// This is how Git lays it out.
			r.Git("config", "core.repositoryFormatVersion", "1")
			r.Git("config", "extensions.refStorage", "files://"+r.Path("../store"))
			r.Write("../store/HEAD", "ref: refs/heads/main\n")
			r.Check(os.Rename(r.Path(".git/refs"), r.Path("../store/refs")))
			r.Write(".git/refs/heads", "this repository uses the files format\n")
			return r
		}},
		"linked": {inProcess: true, arrange: func(r gittest.Repo) gittest.Repo {
			r.Git("worktree", "add", "--quiet", "../linked")
			return r.At("../linked")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "reftable" || name == "refs elsewhere" {
				gittest.UseCurrentGit(t)
			}
			r := gittest.New(t, c.initFlags...)
			r.Write("dir/é b.txt", "old\n")
			r.Git("branch", "topic/one", string(r.Commit("First")))
			r.Write("dir/é b.txt", "new\n\x00")
			r.Check(os.Symlink("dir/é b.txt", r.Path("link")))
			r.Check(os.Symlink("dir", r.Path("dirlink")))
			r.Commit("Second é\n\nIts body.")
			r = c.arrange(r)
			reader := New(r.Open())
			checkRefs(t, r, reader)
			head := git.ID(r.Git("rev-parse", "HEAD"))
			checkObjects(t, r, reader, head)
			if file, err := reader.entryAt(head, "dir/é b.txt"); c.inProcess && (err != nil || !file.mode.IsFile()) {
				t.Error("go-git did not read the commit")
			}
		})
	}
}

func checkRefs(t *testing.T, r gittest.Repo, reader *Reader) {
	t.Helper()
	for _, name := range []string{
		"refs/heads/main", "refs/heads/topic/one", "refs/heads/topic", "refs/heads/main/below", "refs/heads/absent", "refs/heads/../../HEAD",
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main",
	} {
		id, _ := r.Try("", "rev-parse", "--quiet", "--verify", name)
		target, _ := r.Try("", "symbolic-ref", "--quiet", name)
		found, err := reader.Refs(t.Context(), name)
		if got := found[name]; err != nil || got.ID != git.ID(id) || got.Target != target {
			t.Errorf("%s is %+v, %v; Git says %q, %q", name, got, err, id, target)
		}
	}
}

func checkObjects(t *testing.T, r gittest.Repo, reader *Reader, head git.ID) {
	t.Helper()
	commit, err := reader.Commit(t.Context(), head)
	want := r.Git("--no-replace-objects", "log", "-1", "--format=%T %ct %s")
	if got := string(commit.Tree) + " " + strconv.FormatInt(commit.Time, 10) + " " + commit.Subject; err != nil || got != want {
		t.Errorf("the commit is %s, %v; Git says %s", got, err, want)
	}
	const content = "new\n\x00"
	for path, want := range map[string]string{
		"dir/é b.txt": content, "link": content, "dirlink/é b.txt": content,
		"dir": "", "absent": "", "dir/absent": "", "dirlink/absent": "", "dir/é b.txt/below": "",
	} {
		if got, found, err := reader.File(t.Context(), head, path); err != nil || string(got) != want || found != (want != "") {
			t.Errorf("%s holds %q, %v, %v; want %q", path, got, found, err, want)
		}
	}
}
