package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Found is a stack's toolchain, as a job would find it.
type Found struct {
	Digest  string
	Foreign []Foreign
}

// A Foreign is an install that leads into another checkout of the repository.
type Foreign struct {
	// Install is the file or variable that leads there, and Target the folder that it names.
	Install, Target string
}

// An install is what a runtime finds in some folders of packages.
type install struct {
	// Digests has one for each folder, and none twice.
	Digests []string `json:"digests"`
	// Pointers are the folders elsewhere that it takes code from.
	Pointers []pointer `json:"pointers,omitempty"`
}

// A pointer is a file or a variable that names a folder to take code from.
type pointer struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (i *install) add(other install) {
	for _, sum := range other.Digests {
		if !slices.Contains(i.Digests, sum) {
			i.Digests = append(i.Digests, sum)
		}
	}
	i.Pointers = append(i.Pointers, other.Pointers...)
}

// Stack digests one of a job's stacks.
func (t *Toolchain) Stack(stack detect.Stack, use *Use) Found {
	searched := t.searchPath(stack, use)
	var named []string
	for _, program := range use.Programs {
		if stack.Name == detect.Python && strings.HasPrefix(program.Name, "python") && program.Path != "" {
			named = append(named, t.absolute(program.Path))
		}
	}
	env, question := use.env, fmt.Sprintf("%s %q %q %q %v", stack.Name, named, t.versionFolder(stack, use.dir), use.own, searched)
	found, known := t.stacks[question]
	if known {
		return found
	}
	var facts []byte
	for _, name := range stack.Runtimes {
		if path, ok := env.LookPath(name, t.Root); ok {
			facts = fmt.Appendf(facts, "%s is %s\n", name, t.program(path, use.place))
		}
	}
	settings := t.settingFiles(stack, env)
	var installed install
	for _, path := range settings {
		installed.add(install{Digests: []string{t.Memo.File(path)}})
	}
	switch stack.Name {
	case detect.Go:
		installed.add(goBuildSettings(env))
	case detect.Node:
		installed.add(t.nodeModules(true))
	case detect.Python:
		installed.add(t.pythonPackages(t.interpreters(named, use.place), env))
	case detect.Ruby:
		installed.add(t.gems(env))
	}
	var followed []string
	followed, found.Foreign = t.follow(stack, slices.Concat(installed.Pointers, searched, t.pointedAt(stack, settings)))
	found.Digest = digests.Of(fmt.Appendf(facts, "%q %q", installed.Digests, followed))
	t.stacks[question] = found
	return found
}

// versionFolder is the nearest folder at or above dir, and below the root, that chooses a version of its own, or "".
func (t *Toolchain) versionFolder(stack detect.Stack, dir string) string {
	for ; dir != "" && dir != "."; dir = filepath.Dir(dir) {
		for _, name := range slices.Concat(stack.VersionFiles, managerFiles) {
			if _, inTree := t.Tree.Find(dir + "/" + name); inTree || t.Tree.IsIgnored(dir+"/"+name) {
				return dir
			}
		}
	}
	return ""
}

// gems goes by the names and versions of those that Bundler or RubyGems has installed.
func (t *Toolchain) gems(env proc.Env) (all install) {
	homes := slices.Concat([]string{env.Get("GEM_HOME")}, glob(env.Get("HOME"), ".gem/ruby/*"), glob(env.Get("HOME"), ".local/share/gem/ruby/*"), glob("/var/lib/gems", "*"))
	for _, dir := range t.projectDirs(detect.Ruby) {
		homes = append(homes, glob(dir, "vendor/bundle/ruby/*")...)
	}
	if ruby, found := env.LookPath("ruby", t.Root); found {
		rubies := []string{ruby}
		if shim := t.shimAt(ruby, place{env: env}); shim != nil {
			rubies = shim.real()
		}
		for _, each := range rubies {
			homes = append(homes, glob(prefixOf(each), "lib/ruby/gems/*")...)
		}
	}
	for _, home := range homes {
		if names, _ := fs.Glob(os.DirFS(home+"/specifications"), "*.gemspec"); len(names) > 0 {
			all.add(install{Digests: []string{digests.Of([]byte(strings.Join(names, "/")))}})
		}
	}
	return all
}

// settingFiles lists those that are there, and are not in the tree.
func (t *Toolchain) settingFiles(stack detect.Stack, env proc.Env) (paths []string) {
	for _, dir := range t.upFrom("") {
		for _, name := range stack.SettingFiles {
			if _, inTree := t.Tree.Find(name); inTree && dir == t.Root {
				return t.userFiles(stack, env) // The nearest one decides.
			}
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return append(existing(paths), t.userFiles(stack, env)...)
}

func (t *Toolchain) userFiles(stack detect.Stack, env proc.Env) (paths []string) {
	for _, name := range stack.UserFiles {
		paths = append(paths, filepath.Join(env.Get("HOME"), name))
	}
	return existing(paths)
}

func existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !digests.Stat(path).Exists() })
}

// searchPath lists the folders in a runtime's own variable, as the job gets it and as its commands set it.
func (t *Toolchain) searchPath(stack detect.Stack, use *Use) (pointers []pointer) {
	name := map[string]string{detect.Node: "NODE_PATH", detect.Python: "PYTHONPATH", detect.Ruby: "RUBYLIB"}[stack.Name]
	for _, value := range append([]string{use.env.Get(name)}, use.Assigned[name]...) {
		for _, dir := range filepath.SplitList(value) {
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(t.Root, use.dir, dir)
			}
			if dir = filepath.Clean(dir); t.checkoutOf(dir) != t.Root {
				pointers = append(pointers, pointer{From: name, To: dir})
			}
		}
	}
	return pointers
}

// projectDirs lists the root and each folder that a stack marks, as absolute paths.
func (t *Toolchain) projectDirs(stack string) []string {
	if t.Root == "" {
		return nil
	}
	dirs := []string{t.Root}
	for _, dir := range t.marked[stack] {
		dirs = append(dirs, filepath.Join(t.Root, dir))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// Installed digests what is installed in the worktree itself, and is "" if
// nothing is. newest is the ctime of the latest change to it.
func (t *Toolchain) Installed() (sum string, newest int64) {
	installed, records := t.nodeModules(false), []string{}
	for _, dir := range t.projectDirs(detect.Node) {
		for _, name := range nodeRecords {
			records = append(records, filepath.Join(dir, name))
		}
	}
	for _, venv := range t.localVenvs("*env*") {
		for _, site := range sitesOf(venv) {
			installed.add(t.sitePackages(site))
			records = append(records, site)
		}
	}
	for _, path := range records {
		newest = max(newest, digests.Stat(path).Ctime)
	}
	if len(installed.Digests) == 0 {
		return "", 0
	}
	return digests.Of([]byte(strings.Join(installed.Digests, " "))), newest
}
