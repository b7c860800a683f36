package githooks

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/git-discern/git-discern/internal/git"
)

// pathSetting holds the PATH that the scripts add to their own. It is kept out
// of the scripts, since a project may commit those.
const pathSetting = "discern.hookpath"

// A State is what lies in a hook's place.
type State string

// The states.
const (
	Absent    State = "absent"
	Installed State = "installed"
	// Outdated is another release's script.
	Outdated State = "outdated"
	// Disabled is the suite's script, which Git skips as it is not executable.
	Disabled State = "disabled"
	// Chained is someone else's hook that runs the same command.
	Chained State = "chained"
	Foreign State = "foreign"
	// StockLFS is the hook that Git LFS installs, whose work the suite's script does too.
	StockLFS State = "lfs"
)

// IsOwn reports whether the file is the suite's to replace or remove.
func (s State) IsOwn() bool { return s == Installed || s == Outdated || s == Disabled }

// A Slot is a hook's place in a folder.
type Slot struct {
	Hook
	Path  string
	State State
	// ConfigHooks are those that Git's configuration defines for the same event.
	ConfigHooks []git.ConfigHook

	owner owner
	// displaced is the stock hook of Git LFS that is, or was, in this place.
	displaced string
}

// CalledByConfig returns the config hooks that run the same command.
func (s Slot) CalledByConfig() []git.ConfigHook {
	return slices.DeleteFunc(slices.Clone(s.ConfigHooks), func(hook git.ConfigHook) bool { return !s.isCalledBy(hook.Command) })
}

// RunsFromConfig reports whether Git runs the command as a config hook.
func (s Slot) RunsFromConfig() bool {
	return slices.ContainsFunc(s.CalledByConfig(), func(hook git.ConfigHook) bool { return hook.WhyOff == "" })
}

// IsActive reports whether the event leads to the suite's command, or should.
func (s Slot) IsActive() bool { return s.State.IsOwn() || s.State == Chained || s.RunsFromConfig() }

// An Inventory is a repository's hooks, as one worktree sees them.
type Inventory struct {
	// Dir is the folder whose hooks Git runs. It is "" if core.hooksPath is empty.
	Dir string
	// IsPerWorktree says that core.hooksPath is relative to each worktree.
	IsPerWorktree bool
	// Slots are those of Dir, in the order of All.
	Slots []Slot
	// Bypassed are the suite's hooks in the default folder, when Git looks elsewhere.
	Bypassed []Slot
	// SavedPath is what the scripts add to PATH.
	SavedPath string

	repo *git.Repo
	// sharedScope is the scope of a core.hooksPath that is not this repository's own.
	sharedScope string
	usesLFS     bool
}

// Inspect looks at the hooks, and writes nothing.
func Inspect(ctx context.Context, repo *git.Repo) (*Inventory, error) {
	settings, err := repo.Settings(ctx)
	if err != nil {
		return nil, err
	}
	s := &Inventory{repo: repo, usesLFS: usesLFS(repo, settings)}
	if saved, _ := settings.Find(pathSetting); saved.Scope == "local" {
		s.SavedPath = saved.Value
	}
	if setting, ok := settings.Find("core.hookspath"); ok && !slices.Contains([]string{"local", "worktree"}, setting.Scope) {
		s.sharedScope = setting.Scope
	} else if ok {
		s.IsPerWorktree = isRelative(setting.Value)
	}
	if s.Dir, err = repo.HooksDir(ctx); err != nil {
		return nil, err
	}
	if s.Slots, err = s.slotsIn(s.Dir); err != nil {
		return nil, err
	}
	for i := range s.Slots {
		if s.Slots[i].ConfigHooks, err = repo.ConfigHooks(ctx, s.Slots[i].Name); err != nil {
			return nil, err
		}
	}
	if usual := filepath.Join(repo.Admin.Common, "hooks"); !isSameFolder(usual, s.Dir) {
		s.Bypassed, err = s.slotsIn(usual)
		s.Bypassed = slices.DeleteFunc(s.Bypassed, func(slot Slot) bool { return !slot.State.IsOwn() })
	}
	return s, err
}

// isRelative reports whether a core.hooksPath is from each worktree's root.
func isRelative(dir string) bool {
	if strings.HasPrefix(dir, "~") || strings.HasPrefix(dir, "%(prefix)/") {
		return false
	}
	return !filepath.IsAbs(dir)
}

func (s *Inventory) slotsIn(dir string) ([]Slot, error) {
	var slots []Slot
	for _, hook := range All() {
		if dir == "" {
			slots = append(slots, Slot{Hook: hook, State: Absent})
			continue
		}
		slot := Slot{Hook: hook, Path: filepath.Join(dir, hook.Name)}
		info, err := os.Lstat(slot.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
		content := readScript(slot.Path)
		slot.owner = ownerOf(slot.Path, content, s.repo.Dir())
		shared := s.sharedScope != "" && dir == s.Dir
		replaceable := info != nil && info.Mode().IsRegular() && !shared
		own, isStock := replaceable && isSealed(content), isStockLFS(hook, content)
		if own {
			slot.displaced = displacedIn(content)
			if slot.RunsCommands() {
				slot.script = slot.withCommands
			}
		}
		switch {
		case own && info.Mode()&0o100 == 0:
			slot.State = Disabled
		case own && content == slot.content():
			slot.State = Installed
		case own:
			slot.State = Outdated
		// husky writes its folder anew at each install, so a hook put there would not last.
		case isStock && replaceable && slot.owner.manager != husky:
			slot.State, slot.displaced = StockLFS, content
		case info != nil && slot.owner.runs(hook):
			slot.State = Chained
		case info != nil || shared || slot.owner.manager == husky:
			slot.State = Foreign
		default:
			slot.State = Absent
		}
		slots = append(slots, slot)
	}
	return slots, nil
}

// readScript returns the start of a regular file, or nothing. A hook may be a
// large binary, a dangling link or a folder.
func readScript(path string) string {
	const most = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, most))
	return string(content)
}

func isSameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
