package git

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

// indexOf has Git write an index with every kind of entry, and list it.
func indexOf(t testing.TB, format ObjectFormat, version string) (data, listing, tree string) {
	t.Helper()
	dir := t.TempDir()
	script := exec.Command("sh", "-ec", `git init -q --object-format="$1"; mkdir -p dir/sub; long=dir/$(printf %0200d 0)
for name in a "b c" dir/sub/é "$long" "$(printf 'new\nline\t')" skipped assumed; do echo "$name" > "$name"; done
chmod +x a; ln -s a link; git add .; git update-index --assume-unchanged assumed
if [ "$2" != 2 ]; then git update-index --skip-worktree skipped; fi
if [ "$2" = 3 ]; then : > intended; git add -N intended; else git write-tree; fi
git update-index --index-version "$2"; git ls-files -z --stage > .git/listing`, "sh", string(format), version)
	script.Dir, script.Env = dir, ownEnv().With("GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := script.Output()
	if err != nil {
		t.Fatal(err)
	}
	raw, _ := os.ReadFile(dir + "/.git/index")
	listed, _ := os.ReadFile(dir + "/.git/listing")
	return string(raw), string(listed), strings.TrimSpace(string(out))
}

func TestTheIndexIsReadAsGitListsIt(t *testing.T) {
	for _, format := range []ObjectFormat{SHA1, SHA256} {
		for _, version := range []string{"2", "3", "4"} {
			data, listing, tree := indexOf(t, format, version)
			parsed, err := parseIndex(data, format.Size())
			var listed strings.Builder
			for _, entry := range parsed.Entries {
				fmt.Fprintf(&listed, "%o %s 0\t%s\x00", entry.Mode, entry.ID.ID(), entry.Path)
			}
			if err != nil || listed.String() != listing || parsed.Tree != ID(tree) || len(parsed.Entries) < 8 {
				t.Fatalf("%s v%s: %v\n%+v\n%q", format, version, err, parsed, listing)
			}
			for _, entry := range parsed.Entries {
				if entry.AssumeUnchanged != (entry.Path == "assumed") || entry.Unsettled != (entry.Path == "intended") ||
					entry.SkipWorktree != (entry.Path == "skipped" && version != "2") {
					t.Errorf("%s v%s: %+v", format, version, entry)
				}
			}
		}
	}
}

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"2", "3", "4"} {
		data, _, _ := indexOf(f, SHA1, version)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		index, _ := parseIndex(data, SHA1.Size())
		for _, entry := range index.Entries {
			if entry.Path == "" || strings.Contains(entry.Path, "\x00") || len(entry.ID) != SHA1.Size() {
				t.Fatalf("%+v", entry)
			}
		}
	})
}

const (
	treeOutput      = "100755 blob aa\ta\tb\n\x00160000 commit bb\tlib\x00"
	diffOutput      = ":000000 100644 00 aa A\x00:new\n\x00:120000 000000 bb 00 D\x00gone\x00"
	settingsOutput  = "global\x00filter.a.b.clean\nx\ny\x00global\x00core.bare\x00local\x00core.bare\nNo\x00local\x00core.flag\x00"
	worktreesOutput = "worktree /bare\x00bare\x00\x00worktree /a b\n\x00HEAD 00\x00branch refs/heads/x/y\x00locked why\x00\x00" +
		"worktree /c\x00HEAD aa\x00detached\x00prunable gone\x00\x00"
)

func TestOutputParsers(t *testing.T) {
	tree, treeErr := parseTree(splitRecords(treeOutput))
	changes, diffErr := parseRawDiff(splitRecords(diffOutput))
	_, cutErr := parseRawDiff(splitRecords(diffOutput)[:3])
	settings := parseSettings(settingsOutput)
	for i, pair := range [][2]any{
		{[]bool{treeErr == nil, diffErr == nil, cutErr == nil}, []bool{true, true, false}},
		{tree, []TreeEntry{{"a\tb\n", ModeExecutable, "aa"}, {"lib", ModeSubmodule, "bb"}}},
		{changes, []Change{{Path: ":new\n", NewMode: ModeFile, NewID: "aa"}, {Path: "gone", OldMode: ModeSymlink, NewID: "00"}}},
		{[]bool{settings.IsTrue("core.bare"), settings.IsTrue("core.flag"), settings.IsTrue("core.absent")}, []bool{false, true, false}},
		{append(settings.Subsections("filter", "clean"), settings.Get("filter.a.b.clean")), []string{"a.b", "x\ny"}},
		{parseWorktrees(splitRecords(worktreesOutput)), []Worktree{
			{Path: "/bare", Bare: true}, {Path: "/a b\n", Branch: "x/y", Locked: true}, {Path: "/c", Commit: "aa", Prunable: true},
		}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("case %d: got %+v, want %+v", i, pair[0], pair[1])
		}
	}
}

// FuzzOutput checks that no parser panics, and that none drops a record unnoticed.
func FuzzOutput(f *testing.F) {
	_, listing, _ := indexOf(f, SHA1, "3")
	for _, out := range []string{treeOutput, diffOutput, settingsOutput, worktreesOutput, listing} {
		f.Add(out)
	}
	f.Fuzz(func(t *testing.T, out string) {
		records := splitRecords(out)
		if entries, err := parseTree(records); err == nil && len(entries) != len(records) {
			t.Error("a tree entry was dropped")
		}
		if changes, err := parseRawDiff(records); err == nil && 2*len(changes) != len(records) {
			t.Error("a change was dropped")
		}
		if len(parseSettings(out)) < len(records)/2 || len(parseWorktrees(records)) < strings.Count(out, "\x00worktree ") {
			t.Error("a setting or a worktree was dropped")
		}
	})
}
