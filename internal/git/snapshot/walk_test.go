package snapshot

import (
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/git/gittest"
)

// Whatever the rules and the files, the walk must call untracked and ignored
// just what Git does.
func TestTheWalkAgreesWithGit(t *testing.T) {
	rules := []string{
		"a", "a/", "/a", "*.o", "!*.o", "b/*", "!b/a", "**/c", "a/**", "!a", "/*", "!*/", "[ab].o", "c ", "\\#d", "b/**/a.o", "c\r\r", "{a,b}", "A",
	}
	names := []string{"a", "b", "c", "a.o", "b.o", "#d", "a-b", "c\r", "é"}
	for seed := range uint64(25) {
		random, r := rand.New(rand.NewPCG(seed, 0)), gittest.New(t)
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		someRules := func() string {
			return strings.Join([]string{pick(rules), pick(rules), pick(rules)}, pick([]string{"\n", "\r\n"}))
		}
		r.Write(".git/info/exclude", pick(rules))
		r.Write("../git/ignore", pick(rules))
		for i := range 60 {
			dir := path.Join(pick(append(names, "", "", "", "")), pick(append(names, "", "", "", "", "", "")))
			name := path.Join(dir, pick(names))
			if os.MkdirAll(r.Path(dir), 0o755) != nil {
				continue
			}
			switch random.IntN(12) {
			case 0, 1:
				r.Write(path.Join(dir, ".gitignore"), someRules())
			case 2:
				_ = os.Symlink("a", r.Path(name))
			case 3:
				if i > 30 && dir != "" {
					r.At(dir).Git("init", "--quiet")
				}
			default:
				if os.WriteFile(r.Path(name), nil, 0o644) == nil && i < 12 {
					_, _ = r.Try("", "add", "--force", "--", ":(literal)"+name)
				}
			}
		}
		tree, err := Scan(t.Context(), r.Open())
		r.Check(err)
		listed := func(flags ...string) (paths []string) {
			for name := range strings.SplitSeq(r.Git(append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, flags...)...), "\x00") {
				if name != "" {
					paths = append(paths, name)
				}
			}
			return paths
		}
		var got, want []string
		for _, file := range tree.Files {
			if !file.Indexed {
				got = append(got, file.Path)
			}
		}
		for _, name := range listed() {
			want = append(want, strings.TrimSuffix(name, "/"))
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("seed %d: untracked are\n%q, but to Git\n%q", seed, got, want)
		}
		for _, name := range listed("--ignored") {
			if !tree.IsIgnored(name) {
				t.Errorf("seed %d: Git ignores %q, which is not in %q", seed, name, tree.Ignored)
			}
		}
	}
}

func TestResolveFollowsLinksAsTheKernelWould(t *testing.T) {
	tree := &Tree{Links: []Link{{"abs", "/etc"}, {"d/up", "../e"}, {"e", "f/g"}, {"loop", "loop"}, {"out", "../x"}}}
	for name, want := range map[string]string{"d/up/h": "f/g/h", "abs/hosts": "/etc/hosts", "out": "../x", "d/plain": "d/plain", "d/up/../i": "f/i"} {
		if got := tree.Resolve(name); got != want {
			t.Errorf("%s leads to %s, want %s", name, got, want)
		}
	}
	tree.Resolve("loop") // It must end.
}
