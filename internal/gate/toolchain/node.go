package toolchain

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// nodeRecords are where npm, pnpm and yarn write down what they have installed.
var nodeRecords = []string{
	"node_modules/.package-lock.json", "node_modules/.pnpm/lock.yaml", "node_modules/.yarn-state.yml", "node_modules/.yarn-integrity", ".pnp.cjs",
}

// nodeModules digests each node_modules of the project and, if asked, those
// above the worktree, where Node looks next.
func (t *Toolchain) nodeModules(andAbove bool) install {
	own := t.projectDirs(detect.Node)
	dirs := own
	if andAbove && own != nil {
		dirs = slices.Concat(own, t.upFrom("")[1:])
	}
	// Which folders exist is asked anew, so that a new folder above costs no reading.
	dirs = slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return !digests.Stat(dir+"/node_modules").IsDir() && !digests.Stat(dir+"/.pnp.cjs").IsFile()
	})
	if len(dirs) == 0 {
		return install{}
	}
	return digests.Trace(t.Memo, fmt.Sprintf("node_modules %q for %s", dirs, t.Root), func(stat func(string) digests.Stamp) (all install) {
		atRoot := map[string]bool{}
		for _, dir := range dirs {
			isOwn, modules := slices.Contains(own, dir), filepath.Join(dir, "node_modules")
			facts := readRecords(dir, stat)
			isRecorded := facts != nil
			for _, entry := range listPackages(modules, stat) {
				if !isRecorded && entry.target == "" {
					facts = append(facts, t.describeUnrecorded(filepath.Join(modules, entry.name), stat)...)
				}
				facts = fmt.Appendf(facts, "%q\n", entry.name)
				if entry.target != "" && (isOwn || !atRoot[entry.name]) {
					all.Pointers = append(all.Pointers, pointer{From: filepath.Join(modules, entry.name), To: entry.target})
				}
				atRoot[entry.name] = atRoot[entry.name] || dir == t.Root
			}
			if place, _ := filepath.Rel(t.Root, dir); len(facts) > 0 && isOwn && dir != t.Root {
				facts = append(facts, place...)
			}
			if len(facts) > 0 {
				all.add(install{Digests: []string{digests.Of(facts)}})
			}
		}
		return all
	})
}

// outsideLinks are the paths in npm's record that depend on where the worktree lies.
var outsideLinks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(file:)?(\.\./)+`) })

func readRecords(dir string, stat func(string) digests.Stamp) (facts []byte) {
	for _, name := range nodeRecords {
		if path := filepath.Join(dir, name); stat(path).IsFile() {
			content, _ := os.ReadFile(path)
			// npm begins with the name of the project's folder, which differs between worktrees.
			if _, packages, found := bytes.Cut(content, []byte(`"packages"`)); found && strings.HasSuffix(name, "lock.json") {
				content = outsideLinks().ReplaceAll(packages, []byte(`"`))
			}
			facts = fmt.Appendf(facts, "%s %s\n", name, digests.Of(content))
		}
	}
	return facts
}

// A nodePackage is an entry of node_modules, or of a scope in it.
type nodePackage struct {
	name string
	// target is where a link pointers, if that is out of every node_modules.
	target string
}

func listPackages(modules string, stat func(string) digests.Stamp) (packages []nodePackage) {
	var list func(scope string)
	list = func(scope string) {
		stat(filepath.Join(modules, scope))
		entries, _ := os.ReadDir(filepath.Join(modules, scope))
		for _, entry := range entries {
			found := nodePackage{name: filepath.Join(scope, entry.Name())}
			switch {
			case strings.HasPrefix(entry.Name(), "."): // Tools keep their caches there.
				continue
			case scope == "" && strings.HasPrefix(found.name, "@"):
				list(found.name)
				continue
			case entry.Type() == fs.ModeSymlink:
				if target, _ := filepath.EvalSymlinks(filepath.Join(modules, found.name)); !strings.Contains(target, "/node_modules/") {
					found.target = target
				}
			}
			packages = append(packages, found)
		}
	}
	list("")
	return packages
}

// describeUnrecorded tells the version of a package that no installer keeps a record of.
func (t *Toolchain) describeUnrecorded(path string, stat func(string) digests.Stamp) string {
	for _, file := range []string{path + "/package.json", path + "/index.js", path} {
		if stat(file).IsFile() {
			return t.Memo.File(file)
		}
	}
	return ""
}
