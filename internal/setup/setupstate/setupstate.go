// Package setupstate knows whether a project's setup is unfinished, and words
// the one reminder that every command gives of it.
package setupstate

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
)

const (
	// Banner opens whatever tells of an unfinished setup.
	Banner = "SETUP STARTED — NOT FINISHED"
	// Marker stands in each skeleton until someone has written the page.
	Marker = "<!-- setup fills this -->"
)

// Unfinished is a setup that `setup done` has not yet accepted.
type Unfinished struct {
	// Files are the pages that are still skeletons. There may be none.
	Files []string `json:"files"`

	// endsOnGreen says that any green gate finishes the setup.
	endsOnGreen bool
}

// Inspect returns nil for a finished setup, without reading a file. It also
// does where no setup was started: with no config, and with one that has no
// agents, no marked page, and that setup was not run on in this repository.
func Inspect(repo *git.Repo, c *config.Config) *Unfinished {
	root := repo.Root
	if root == "" || c == nil || c.Detected || c.Meta.Bootstrapped {
		return nil
	}
	marked, read := []string{}, detect.OnDisk(root)
	for _, page := range Pages(root, c) {
		if content, _ := read(page); IsMarked(content) {
			marked = append(marked, page)
		}
	}
	showsASign := hasAgents(c) || len(marked) > 0
	if !showsASign && !WasStarted(repo.Admin) {
		return nil
	}
	return &Unfinished{Files: marked, endsOnGreen: choseNoAgents(c)}
}

func hasAgents(c *config.Config) bool {
	return slices.ContainsFunc(c.Project.Agents, func(name string) bool { return name != "none" })
}

func choseNoAgents(c *config.Config) bool { return c.Project.Agents != nil && !hasAgents(c) }

// NoteGreenGate finishes the setup of a project that has chosen no agents, since nothing else is asked of it.
func NoteGreenGate(repo *git.Repo, c *config.Config) {
	if choseNoAgents(c) && WasStarted(repo.Admin) {
		_ = record.Remove(repo.Admin.Path(adminstate.SetupStarted)) // At worst, the reminder comes once more.
	}
}

// WasStarted reports whether setup was run on a config that shows no sign of it.
func WasStarted(admin adminstate.Dirs) bool {
	started, _ := record.Read[bool](admin.Path(adminstate.SetupStarted))
	return started
}

// IsMarked reports whether a page is still a skeleton.
func IsMarked(content []byte) bool { return bytes.Contains(content, []byte(Marker)) }

// Reminder is one line that says what is left and how to go on.
func (u *Unfinished) Reminder() string {
	if len(u.Files) == 0 {
		return "Setup is NOT FINISHED until this passes: " + u.lastCommand()
	}
	return "Setup is NOT FINISHED. Still to write: " + text.Names(u.Files) +
		". Carry out the brief that `git discern setup` prints, then run: git discern setup done"
}

func (u *Unfinished) lastCommand() string {
	if u.endsOnGreen {
		return "git discern done"
	}
	return "git discern setup done"
}

// NextAction leads back to the setup.
func (u *Unfinished) NextAction() string {
	if len(u.Files) == 0 {
		return "Finish the setup: " + u.lastCommand()
	}
	return "Finish the setup, whose brief this prints: git discern setup"
}

// Remind puts the reminder first among hints, if setup is unfinished.
func Remind(repo *git.Repo, c *config.Config, hints []string) []string {
	if unfinished := Inspect(repo, c); unfinished != nil {
		return slices.Insert(hints, 0, unfinished.Reminder())
	}
	return hints
}

// Pages lists the files of the map and the guidance, and walks nothing else.
func Pages(root string, c *config.Config) []string {
	pages := filesBelow(root, path.Clean(c.Map.Dir))
	sources := pattern.Compile(c.Guidance.Sources)
	for _, top := range sources.Roots() {
		pages = append(pages, sources.Filter(filesBelow(root, path.Clean(top)))...)
	}
	slices.Sort(pages)
	return slices.Compact(pages)
}

// filesBelow leaves out editors' swap and backup files, which keep a marker
// that the page has lost. At the root it does not descend, since that would
// walk the whole project.
func filesBelow(root, top string) (files []string) {
	_ = fs.WalkDir(os.DirFS(root), filepath.ToSlash(top), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir // A folder that is absent or unreadable has no page.
		case entry.IsDir() && top == "." && name != top:
			return fs.SkipDir
		case !entry.IsDir() && (name == top || !IsScratch(entry.Name())):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// IsScratch reports whether a file's name is that of a hidden file or an editor's backup.
func IsScratch(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~")
}
