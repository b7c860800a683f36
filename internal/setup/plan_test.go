package setup

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/effect"
)

// planned returns a new repository and the plan of its setup.
func planned(t *testing.T) (*git.Repo, effect.Plan) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	initialise := exec.Command("git", "init", "--quiet", "--template=", "--initial-branch=main", dir)
	initialise.Env = git.ProjectEnv()
	must(t, initialise.Run())
	must(t, os.WriteFile(filepath.Join(dir, "CLAUDE.md"), nil, 0o644))
	repo, err := git.Open(t.Context(), dir)
	must(t, err)
	_, plan, err := new(Report).planStart(t.Context(), repo, Request{})
	must(t, err)
	return repo, plan
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesOf(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(content)
		return err
	}))
	return files
}

// The probe knows only the targets, so they must be all that an effect writes.
func TestEachEffectWritesOnlyItsTargets(t *testing.T) {
	repo, plan := planned(t)
	for _, step := range plan {
		before := filesOf(t, repo.Root)
		must(t, step.Apply(t.Context()))
		changed := 0
		for name, content := range filesOf(t, repo.Root) {
			if content != before[name] {
				if changed++; !slices.Contains(step.Targets, effect.File(filepath.Join(repo.Root, name))) {
					t.Errorf("%q wrote %s, which is not among its targets", step.Summary, name)
				}
			}
		}
		if changed == 0 {
			t.Errorf("%q wrote nothing", step.Summary)
		}
	}
}

func TestSetupCutShortAtAnyEffectIsCompleted(t *testing.T) {
	whole, all := planned(t)
	must(t, all.Apply(t.Context()))
	want := filesOf(t, whole.Root)
	for cut := range all {
		repo, plan := planned(t)
		must(t, plan[:cut].Apply(t.Context()))
		dir, name := filepath.Split(plan[cut].Targets[0].Path)
		if dir != filepath.Join(repo.Admin.Common, "discern")+"/" {
			must(t, os.MkdirAll(dir, 0o755))
			must(t, os.WriteFile(dir+"."+name+"1234567890123456789", []byte("half"), 0o644))
		}
		_, err := Start(t.Context(), repo, Request{})
		must(t, err)
		if got := filesOf(t, repo.Root); !maps.Equal(got, want) {
			t.Errorf("cut before %q, it left %v", plan[cut].Summary, slices.Sorted(maps.Keys(got)))
		}
	}
}

func TestIsWritten(t *testing.T) {
	overview := page{topic: "overview"}
	for content, want := range map[string]bool{
		overview.skeleton():                            false,
		"\ufeff# Mine\r\n\r\n<!-- a\r\nnote -->\r\n":   false,
		"What does the project do,\nand for whom?\n":   false,
		"TODO: describe it\n\nTBD\n\n...\n\n- n/a\n":   false,
		overview.skeleton() + "It adds numbers.\n":     true,
		"\ufeff# Overview\r\n\r\nIt adds numbers.\r\n": true,
		"数を足します。":                                      true,
	} {
		if got := overview.isWritten(content); got != want {
			t.Errorf("isWritten(%q) = %v", content, got)
		}
	}
}
