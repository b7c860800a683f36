package toolchain

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/gate/command"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Command digests the program that a job's PATH gives for a name. It is "" if there is none.
func (t *Toolchain) Command(name string, use *Use) string {
	found, isFound := t.LookPath(name, use)
	if !isFound {
		return ""
	}
	if _, known := t.commands[found]; !known {
		t.commands[found] = t.content(found)
	}
	return t.commands[found]
}

// Place digests where the script lies that a job's PATH gives for a name. It is "" for one of the worktree's.
func (t *Toolchain) Place(name string, use *Use) string {
	found, isFound := t.LookPath(name, use)
	if !isFound || t.checkoutOf(found) != "" {
		return ""
	}
	resolved := paths.Real(found)
	if digests.Stat(resolved).Size > longestLauncher {
		return ""
	}
	if script, _ := os.ReadFile(resolved); command.Interpreter(script) == nil {
		return ""
	}
	return digests.Of([]byte(resolved))
}

// LookPath finds a program on a job's PATH.
func (t *Toolchain) LookPath(name string, use *Use) (string, bool) {
	question := [2]string{name, use.dir + "\x00" + use.env.Get("PATH")}
	found, known := t.onPath[question]
	if !known {
		found, _ = use.env.LookPath(name, filepath.Join(t.Root, use.dir))
		t.onPath[question] = found
	}
	return found, found != ""
}

// Implementation says whose version of a utility a job's PATH gives, such as "dash" or "sed GNU".
func (t *Toolchain) Implementation(name string, use *Use) string {
	found, isFound := t.LookPath(name, use)
	if !isFound {
		return ""
	}
	if known, isKnown := t.implementations[found]; isKnown {
		return known
	}
	makers := []string{"BusyBox", "uutils", "toybox", "Free Software Foundation", "GNU coreutils"}
	resolved := paths.Real(found)
	maker := t.Memo.Sum("maker of "+resolved, digests.Stat(resolved), func() digests.Sum {
		content, _ := smallfile.Read(resolved, 4*smallfile.MaxBytes)
		for _, maker := range makers {
			if bytes.Contains(content, []byte(maker)) {
				return digests.SumOf([]byte(maker))
			}
		}
		// A script that stands in for a utility is nobody's but its author's.
		if command.Interpreter(content) != nil {
			return digests.SumOf(content)
		}
		return digests.Sum{}
	})
	t.implementations[found] = fmt.Sprintf("%s %x", filepath.Base(resolved), maker[:4])
	return t.implementations[found]
}

// Programs are those on a PATH. A system folder counts whole, by its path.
type Programs struct {
	// Names is sorted.
	Names  []string
	Stamps map[string]string
}

// Available looks at a job's PATH.
func (t *Toolchain) Available(use *Use) Programs {
	list := use.env.Get("PATH")
	if known, isKnown := t.available[list]; isKnown {
		return known
	}
	found := map[string]string{}
	var system []string
	isHidden := func(name string) bool {
		hasIt := func(dir string) bool { return paths.Exists(dir + "/" + name) }
		return found[name] != "" || slices.ContainsFunc(system, hasIt)
	}
	for _, dir := range filepath.SplitList(list) {
		if slices.Contains(wellknown.SystemPrograms, dir) {
			found[paths.Real(dir)] = digests.Of(digests.Stat(dir).AppendTo(nil))
			system = append(system, dir)
			continue
		}
		// The installs of the worktree have facts of their own, and Git puts its folder on PATH for its hooks.
		isOfWorktree := !filepath.IsAbs(dir) || t.checkoutOf(dir) != ""
		if isOfWorktree || filepath.Base(dir) == "git-core" {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			stamp := digests.Stat(filepath.Join(dir, entry.Name()))
			if stamp.IsFile() && !isHidden(entry.Name()) {
				found[entry.Name()] = digests.Of(stamp.AppendTo(nil))
			}
		}
	}
	t.available[list] = Programs{Names: slices.Sorted(maps.Keys(found)), Stamps: found}
	return t.available[list]
}

// Sources lists the programs of a job and of its stacks, and the packages that those only start.
func (t *Toolchain) Sources(use *Use) (sources []string) {
	add := func(path string) {
		resolved := paths.Real(t.absolute(path))
		sources = append(sources, cmp.Or(npmPackageOf(resolved), resolved))
		if shim := t.shimAt(t.absolute(path), use.place); shim != nil {
			sources = append(sources, shim.real()...)
		}
	}
	for _, program := range use.Programs {
		if program.Path != "" {
			add(program.Path)
		}
	}
	for _, stack := range use.Stacks {
		for _, name := range stack.Runtimes {
			if path, found := t.LookPath(name, use); found {
				add(path)
			}
		}
	}
	return sources
}

// behindAppleStub digests the program that a stub such as /usr/bin/cc starts. Those lie beside xcrun.
func (t *Toolchain) behindAppleStub(stub string, env proc.Env) (sum string) {
	if !digests.Stat(filepath.Join(filepath.Dir(stub), "xcrun")).IsFile() {
		return ""
	}
	developer := env.Get("DEVELOPER_DIR")
	for _, usual := range []string{
		"/var/db/xcode_select_link", "/Applications/Xcode.app/Contents/Developer", "/Library/Developer/CommandLineTools",
	} {
		if developer == "" && paths.IsDir(usual) {
			developer = usual
		}
	}
	if developer == "" {
		return ""
	}
	for _, top := range []string{developer, developer + "/Contents/Developer"} {
		for _, bin := range []string{"usr/bin", "Toolchains/XcodeDefault.xctoolchain/usr/bin"} {
			sum += t.Memo.File(filepath.Join(top, bin, filepath.Base(stub)))
		}
	}
	return sum
}
