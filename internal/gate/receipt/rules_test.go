package receipt

import (
	"strings"
	"testing"
	"time"

	"github.com/git-discern/git-discern/internal/gate/key"
	"github.com/git-discern/git-discern/internal/gate/local"
	"github.com/git-discern/git-discern/internal/gate/standard"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
)

func cleanTree() *snapshot.Tree { return &snapshot.Tree{Head: git.Head{Commit: "c0ffee"}} }

func TestWhatMakesAReceiptStale(t *testing.T) {
	for want, change := range map[string]func(*Subject, key.Parts){
		"":                                  func(*Subject, key.Parts) {},
		"HEAD has moved":                    func(s *Subject, _ key.Parts) { s.Tree.Head.Commit = "other" },
		"uncommitted changes: a":            func(s *Subject, _ key.Parts) { s.Tree.Dirty = []string{"a"} },
		"leaves out sub":                    func(s *Subject, _ key.Parts) { s.Tree.Absent = []string{"sub"} },
		"the base has changed":              func(s *Subject, _ key.Parts) { s.Base = "other" },
		"a job was removed":                 func(s *Subject, _ key.Parts) { s.Jobs = s.Jobs[:1] },
		"test@web is new":                   func(s *Subject, _ key.Parts) { s.Jobs[0].ID.Package = "web" },
		"the limit changed for standards.n": func(s *Subject, _ key.Parts) { s.Jobs[1].Standard.Limit = 2 },
		"local files (.env) changed for test": func(s *Subject, _ key.Parts) {
			s.Differing = func(*config.Job, local.Seen) []string { return []string{".env"} }
		},
		"test has cache = false":     func(s *Subject, _ key.Parts) { s.Jobs[0].Cache.Never, s.Asked = true, time.Now() },
		"toolchain changed for test": func(_ *Subject, context key.Parts) { context[key.PartToolchain] = "new" },
	} {
		parsed, err := config.Parse([]byte("jobs.test = 'a'\nstandards.n = { run = 'b', direction = 'up', limit = 1 }"))
		if err != nil {
			t.Fatal(err)
		}
		stored := &Receipt{
			Commit: "c0ffee", Base: "ba5e", Jobs: []Job{{Name: "test"}, {Name: "standards.n"}},
			Standards: []standard.Measurement{standard.Judge(parsed.Jobs[1], 5)},
		}
		context := key.Parts{}
		subject := Subject{Tree: cleanTree(), Base: "ba5e", Jobs: parsed.Jobs, Context: func(*config.Job) key.Parts { return context }}
		subject.Differing = func(*config.Job, local.Seen) []string { return nil }
		change(&subject, context)
		if got := stored.WhyStale(subject); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if (*Receipt)(nil).WhyStale(Subject{}) == "" {
		t.Error("no receipt counts as current")
	}
}

func TestWhatWithholdsAReceipt(t *testing.T) {
	a := []string{"a"}
	for name, c := range map[string]struct {
		change func(*Run)
		want   Reason
		remedy string
	}{
		"no commit":           {func(r *Run) { r.Start.Head.Commit = "" }, NoCommit, "Commit your work, then run: again"},
		"a commit meanwhile":  {func(r *Run) { r.End.Head.Commit = "other" }, HeadMoved, "new commit: again"},
		"a switch and back":   {func(r *Run) { r.HeadMovedAndBack = true }, HeadMoved, "alone"},
		"an edit":             {func(r *Run) { r.Start.Dirty, r.End.Dirty = a, a }, DirtyTree, "Commit them"},
		"a hidden edit":       {func(r *Run) { r.Start.Dirty, r.End.Dirty, r.Start.Hidden = a, a, a }, DirtyTree, "ls-files -v"},
		"a lossy filter":      {func(r *Run) { r.Start.Filtered = a }, DirtyTree, "--rev HEAD"},
		"a sparse checkout":   {func(r *Run) { r.Start.Absent = a }, PartialCheckout, "sparse-checkout disable"},
		"an edit undone":      {func(r *Run) { r.Start.Dirty = a }, TreeChanged, "git status"},
		"the same bytes anew": {func(r *Run) { r.Touched = a }, TreeChanged, "artifacts"},
		"a job's litter": {func(r *Run) {
			r.Changed, r.End.Files = []string{"out/deep/a"}, []snapshot.File{{Path: "out/deep/a"}}
		}, TreeChanged, "\n/out/"},
	} {
		run := Run{Start: cleanTree(), End: cleanTree(), RepeatCommand: "again"}
		if got := run.WhyWithheld(); got != nil {
			t.Fatalf("a run on exactly the commit gives %+v", got)
		}
		c.change(&run)
		if got := run.WhyWithheld(); got == nil || got.Reason != c.want || !strings.Contains(got.Remedy, c.remedy) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
