package toolchain

import (
	"fmt"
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
	// Leads are the folders elsewhere that it takes code from.
	Leads []lead `json:"leads,omitempty"`
}

type lead struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (i *install) add(other install) {
	for _, sum := range other.Digests {
		if !slices.Contains(i.Digests, sum) {
			i.Digests = append(i.Digests, sum)
		}
	}
	i.Leads = append(i.Leads, other.Leads...)
}

// Stack digests one of a job's stacks.
func (t *Toolchain) Stack(stack detect.Stack, use *Use) Found {
	var interpreters []string
	if stack.Name == detect.Python {
		interpreters = t.interpretersOf(use)
	}
	env := use.env
	question := fmt.Sprint(stack.Name, interpreters, env.Get("PATH"), "\x00", env.Get("PYTHONPATH"), "\x00", env.Get("NODE_PATH"))
	found, known := t.stacks[question]
	if known {
		return found
	}
	var facts []byte
	for _, name := range stack.Runtimes {
		if path, ok := env.LookPath(name, t.Root); ok {
			facts = fmt.Appendf(facts, "%s is %s\n", name, t.program(path, env))
		}
	}
	settings := t.settingFiles(stack, env)
	var installed install
	for _, path := range settings {
		installed.add(install{Digests: []string{t.Memo.File(path)}})
	}
	switch stack.Name {
	case detect.Node:
		installed.add(t.nodeModules(true))
		installed.Leads = append(installed.Leads, searchPath(env, "NODE_PATH")...)
	case detect.Python:
		installed.add(t.pythonPackages(interpreters, env))
		installed.Leads = append(installed.Leads, searchPath(env, "PYTHONPATH")...)
	}
	var followed []string
	followed, found.Foreign = t.follow(stack, append(installed.Leads, t.pointedAt(stack, settings)...))
	found.Digest = digests.Of(fmt.Appendf(facts, "%q %q", installed.Digests, followed))
	t.stacks[question] = found
	return found
}

// settingFiles lists those that are there, and are not in the tree.
func (t *Toolchain) settingFiles(stack detect.Stack, env proc.Env) (paths []string) {
	for _, dir := range t.rootAndAbove() {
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

func searchPath(env proc.Env, name string) (leads []lead) {
	for _, dir := range filepath.SplitList(env.Get(name)) {
		if filepath.IsAbs(dir) {
			leads = append(leads, lead{From: name, To: filepath.Clean(dir)})
		}
	}
	return leads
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
	for _, venv := range t.localVenvs() {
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
