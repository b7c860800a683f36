package toolchain

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// pointedAt lists the folders outside the tree that a stack's manifests and settings point at.
func (t *Toolchain) pointedAt(stack detect.Stack, settings []string) (pointers []pointer) {
	if stack.Pointers == "" || t.Root == "" {
		return nil
	}
	var manifests []string
	var state []byte
	for _, name := range t.manifests[stack.Name] {
		// A lockfile repeats its manifests at length.
		if base := path.Base(name); slices.Contains(stack.Markers, base) || slices.Contains(stack.SettingFiles, base) || path.Ext(base) == ".txt" {
			file, _ := t.Tree.Find(name)
			manifests, state = append(manifests, name), file.AppendTo(state)
		}
	}
	if manifests != nil {
		pointers = digests.Remember(t.Memo, "pointers of "+stack.Name+" in "+t.Root, []digests.Stamp{digests.StampOf(state)}, func() (found []pointer) {
			expression := regexp.MustCompile(stack.Pointers)
			for _, name := range manifests {
				content, _ := t.Files(name)
				found = append(found, pointersIn(expression, filepath.Join(t.Root, name), content)...)
			}
			return slices.DeleteFunc(found, func(l pointer) bool { return strings.HasPrefix(l.To+"/", t.Root+"/") })
		})
	}
	return append(pointers, pointersOnDisk(stack, settings)...)
}

func pointersOnDisk(stack detect.Stack, files []string) (pointers []pointer) {
	for _, file := range files {
		if content, err := smallfile.Read(file, smallfile.MaxBytes); err == nil && stack.Pointers != "" {
			pointers = append(pointers, pointersIn(regexp.MustCompile(stack.Pointers), file, content)...)
		}
	}
	return pointers
}

func pointersIn(expression *regexp.Regexp, manifest string, content []byte) (pointers []pointer) {
	for _, groups := range expression.FindAllStringSubmatch(string(content), -1) {
		target := strings.Join(groups[1:], "")
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(manifest), target)
		}
		pointers = append(pointers, pointer{From: manifest, To: filepath.Clean(target)})
	}
	return pointers
}

// follow describes where each pointer ends: by its place if that is in this
// worktree, whose files are inputs, and otherwise by its content.
func (t *Toolchain) follow(stack detect.Stack, pointers []pointer) (facts []string, foreign []Foreign) {
	seen := map[string]bool{}
	for ; len(pointers) > 0; pointers = pointers[1:] {
		target, err := filepath.EvalSymlinks(pointers[0].To)
		if err != nil || seen[target] {
			continue
		}
		seen[target] = true
		isInstall := strings.Contains(target, "/node_modules") || strings.Contains(target, "/site-packages")
		switch checkout := t.checkoutOf(target); {
		case checkout == t.Root && checkout != "":
			facts = append(facts, "own "+target[len(checkout):])
		case checkout != "" && !isInstall:
			facts, foreign = append(facts, "foreign "+target), append(foreign, Foreign{Install: pointers[0].From, Target: target})
		default:
			facts = append(facts, t.Outside(target))
			// What lies there may have path dependencies of its own.
			for _, marker := range stack.Markers {
				pointers = append(pointers, pointersOnDisk(stack, []string{filepath.Join(target, marker)})...)
			}
		}
	}
	slices.Sort(facts)
	return facts, foreign
}

// checkoutOf returns the top of the repository's worktree that holds a path, or "".
func (s Source) checkoutOf(path string) string {
	for dir := path; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if dir == s.Root || digests.Lstat(dir+"/.git").Exists() && s.IsCheckout(dir) {
			return dir
		}
	}
	return ""
}

// Outside digests a file or folder outside the tree, without its installs and
// caches. It is "" for one that is not there, or that holds the worktree itself.
func (t *Toolchain) Outside(path string) string {
	path = t.absolute(path)
	sum, known := t.folders[path]
	switch {
	case known, strings.HasPrefix(t.Root+"/", strings.TrimSuffix(path, "/")+"/"):
	case digests.Stat(path).IsDir():
		classes := wellknown.In(path)
		sum = t.Memo.Folder(path, func(name string, isDir bool) bool {
			return classes.Of(name, isDir) != wellknown.Ordinary
		})
	default:
		sum = t.Memo.File(path)
	}
	t.folders[path] = sum
	return sum
}

// Describe says what is wrong, to complete a sentence.
func (f Foreign) Describe() string {
	return fmt.Sprintf("%s leads to %s, in another checkout, so jobs would test that code", f.Install, f.Target)
}

// ForeignRemedy is how to be rid of a foreign install.
const ForeignRemedy = "Give each worktree an install of its own with repository.ensure in discern.toml, such as " +
	`ensure = "python3 -m venv .venv && .venv/bin/pip install -e ." or ensure = "npm ci". Then run: git discern worktree ensure`
