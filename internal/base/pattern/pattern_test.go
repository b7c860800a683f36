package pattern

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/git/gittest"
)

var (
	dirNames  = []string{"a", "b", "ab", "a.d", "é b", "[a]"}
	fileNames = []string{"a.go", "b.go", "ba", "A", "é b.json", "*", "!a", "#a", "a ", "1", "-", "]", `a\b`}
	globParts = []string{
		"*", "*", "**", "**", "***", "?", "??", "a*", "*a", "*.go", "*.d", "[.]go", `*\.go`, "**b", "*a*", "é*", "? b*", "[ab]", "[!a]*", "[^b]", "[a-c]*", "[]]", "[a-]",
		"[c-a]", "[[:upper:]]", "[[:digit:]a]", "[[:nope:]]", "[a", `\*`, `\!a`, `\#a`, `a\ `, `\[a]`, `a\\b`, `a\`, `[\]]`, "a[/]b", "",
	}
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func randomPaths(random *rand.Rand, count int) []string {
	paths := make([]string, count)
	for i := range paths {
		paths[i] = pick(random, fileNames)
		for range random.IntN(4) {
			paths[i] = pick(random, dirNames) + "/" + paths[i]
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func randomLines(random *rand.Rand) []string {
	lines := make([]string, 1+random.IntN(4))
	for i := range lines {
		parts := make([]string, 1+random.IntN(3))
		for j := range parts {
			parts[j] = pick(random, [][]string{dirNames, fileNames, globParts, globParts}[random.IntN(4)])
		}
		lines[i] = pick(random, []string{"", "", "", "!", "/", "!/"}) + strings.Join(parts, "/") + pick(random, []string{"", "", "", "/", " "})
	}
	return lines
}

func members(set Set, paths []string) (selected []string) {
	for i := range set.All() {
		selected = append(selected, paths[i])
	}
	return selected
}

func TestListAndIndexAgreeWithGit(t *testing.T) {
	const rounds, listsPerRound = 5, 100
	repo, selecting := gittest.New(t), 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		paths := randomPaths(random, 150)
		// Each line gets a folder of its own, so that one run of Git judges them all.
		lists, asked := make([][]string, listsPerRound), strings.Builder{}
		folder := func(list, line int) string { return fmt.Sprintf("%02d%d/", list, line) }
		for i := range lists {
			lists[i] = randomLines(random)
			for j, line := range lists[i] {
				if exception, isException := strings.CutPrefix(line, "!"); isException {
					line = strings.NewReplacer("!", `\!`, "#", `\#`).Replace(exception[:min(1, len(exception))]) +
						exception[min(1, len(exception)):]
				}
				repo.Write(folder(i, j)+".gitignore", line+"\n")
				for _, name := range paths {
					asked.WriteString(folder(i, j) + name + "\x00")
				}
			}
		}
		out, err := repo.Try(asked.String(), "-c", "core.ignoreCase=false", "check-ignore", "--no-index", "-z", "--stdin")
		if proc.ExitStatus(err) != 1 {
			repo.Check(err)
		}
		matches := map[string]bool{}
		for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
			matches[name] = true
		}
		index := NewIndex(paths, nil)
		for i, lines := range lists {
			list := Compile(lines)
			want := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
				for j, line := range slices.Backward(lines) {
					if matches[folder(i, j)+name] {
						return strings.HasPrefix(line, "!")
					}
				}
				return true
			})
			if got := list.Filter(paths); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %q selects\n%q\nbut Git says\n%q", seed, lines, got, want)
			}
			if got := members(index.Select(list), paths); !slices.Equal(got, want) {
				t.Fatalf("seed %d: with an index, %q selects\n%q\nbut Git says\n%q", seed, lines, got, want)
			}
			for _, name := range want {
				if !slices.ContainsFunc(list.Roots(), func(root string) bool { return root == "" || strings.HasPrefix(name+"/", root+"/") }) {
					t.Fatalf("seed %d: %q selects %q, outside its roots %q", seed, lines, name, list.Roots())
				}
			}
			selecting += min(len(want), 1)
		}
	}
	if selecting < rounds*listsPerRound/4 {
		t.Errorf("only %d lists selected anything, so little was tested", selecting)
	}
}

func TestSubmoduleIsSelectedWheneverOneOfItsFilesWouldBe(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		submodule, lines := path.Join(pick(random, dirNames), pick(random, append(dirNames, ""))), randomLines(random)
		list, index := Compile(lines), NewIndex([]string{submodule}, []string{submodule})
		for _, inner := range randomPaths(random, 20) {
			if list.Matches(submodule+"/"+inner) && index.Select(list).IsEmpty() {
				t.Fatalf("%q selects %s in %s, but not that submodule", lines, inner, submodule)
			}
		}
	}
}

func TestLiteralSelectsItsPathAlone(t *testing.T) {
	paths := randomPaths(rand.New(rand.NewPCG(1, 0)), 200)
	for _, name := range paths {
		if got := Compile([]string{Literal(name)}).Filter(paths); !slices.Equal(got, []string{name}) {
			t.Errorf("the literal of %q selects %q", name, got)
		}
	}
}

// Old versions of Git let these stars cross slashes, against their own manual.
func TestTwoStarsWithinANameAreOne(t *testing.T) {
	if got := Compile([]string{"a**/x"}).Filter([]string{"ab/x", "a/b/x"}); !slices.Equal(got, []string{"ab/x"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheLastMatchWinsForEachFile(t *testing.T) {
	paths := []string{"docs/a.json", "docs/deep/b.json", "docs/deep/c.md"}
	for lines, want := range map[string][]string{
		"docs/** !*.json":           {"docs/deep/c.md"},
		"docs/ !*.json":             {"docs/deep/c.md"},
		"docs/ !deep/ c.md":         {"docs/a.json", "docs/deep/c.md"},
		"*.json !*.json docs/*.*on": {"docs/a.json"},
	} {
		if got := Compile(strings.Fields(lines)).Filter(paths); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", lines, got, want)
		}
	}
}

func TestManyStarsDoNotTakeForever(t *testing.T) {
	list := Compile([]string{strings.Repeat("**/*a*", 40) + "b"})
	if list.Matches(strings.Repeat("aaaaaaaa/", 60) + "a") {
		t.Error("a path with no b matches")
	}
}
