package hosts

import (
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/setup/setupstate"
)

// A Change is what a file must become.
type Change struct {
	File
	New    string
	Delete bool
	// StaleHooks has the commands of the DevRites hooks that it removes.
	StaleHooks []string
	// Original is set if removal alone would not give the file back.
	Original *Original
	// CopyOf names the file whose edited text this new one saves.
	CopyOf string
}

// An Original is a file that had an empty list or object, or was empty itself,
// before something was put there. Nothing in the merged file tells of that.
type Original struct {
	Content []byte `json:"content"`
	// Stripped is what removal makes of the merged file.
	Stripped []byte `json:"stripped"`
}

// Tools says which executables that host files call are installed.
type Tools struct{ Worktree, MCP bool }

// InstalledTools looks for them.
func InstalledTools() Tools {
	_, noWorktree := suite.Locate("git-discern-worktree")
	_, noMCP := suite.Locate("git-discern-mcp")
	return Tools{Worktree: noWorktree == nil, MCP: noMCP == nil}
}

// A target is a file that may hold something of the tools'.
type target struct {
	name string
	// put is nil if the project does not want that there.
	put, remove edit
	// origin judges what remove would take out.
	origin func(source string) origin
	// isEdited is set for prose, where put and remove would erase what someone added.
	isEdited func(source string) bool
	// clearsDevRites is for a file of hooks.
	clearsDevRites bool
}

func unchanged(source string) (string, *flaw) { return source, nil }

// targets is the one list of host files. An entry for a tool that is not
// installed is neither added nor removed, since a teammate may have the tool.
func targets(root string, c *config.Config, sources Sources, tools Tools) []target {
	var all []target
	variables := sources.variables()
	add := func(name string, wanted, installed bool, put, remove edit, origin func(string) origin) {
		if !wanted {
			put = nil
		} else if !installed {
			put = unchanged
		}
		all = append(all, target{name: name, put: put, remove: remove, origin: origin})
	}
	putGuidance := putBlock(instructions(c, sources.guidance), sources.guidance)
	add(agentsFile, Any(c), true, putGuidance, removeBlock, originOfBlock(sources.guidance))
	all[len(all)-1].isEdited = isBlockEdited(sources.guidance)
	for _, h := range allHosts {
		if h.importer != "" {
			add(h.importer, h.isIn(c), true, putImport(h.importLine), removeBlock, originOfImport(h.importLine))
			all[len(all)-1].isEdited = isImportEdited(h.importLine)
		}
		for i, name := range h.hookFiles {
			add(name, h.isIn(c) && i == 0, tools.Worktree, putHook(hookTimeout(c)), removeHook, originOfHooks)
			all[len(all)-1].clearsDevRites = Any(c)
			if i > 0 {
				all[len(all)-1].remove = unchanged
			}
		}
		if h.server != nil {
			add(h.server.path, h.isIn(c), tools.MCP, h.server.put(serverTimeout(c), variables), h.server.remove,
				func(source string) origin { return h.server.origin(source, variables) })
		}
		if h.profiles != nil {
			for _, r := range sources.roles {
				add(h.profiles.path(r), h.hasRoles(c), true, putProfile(h.profiles.render(r)), removeProfile, originBySum)
				all[len(all)-1].isEdited = isProfileEdited
			}
			for _, name := range h.profiles.onDisk(root) {
				add(name, false, true, nil, removeProfile, originBySum)
				all[len(all)-1].isEdited = isProfileEdited
			}
		}
	}
	return all
}

// Changes lists what brings the host files in line with the config and the
// sources, and takes out what the config no longer asks for. kept names the
// files in which that stays, since it is not as the tools wrote it.
func Changes(root string, c *config.Config, sources Sources, tools Tools) (changes []Change, kept []string, err error) {
	if problem := Misnamed(c.Project.Agents); problem != "" {
		return nil, nil, result.Fail(result.InvalidConfig, "project.agents: %s", problem).Next("Mend that line of %s.", config.FileName)
	}
	if Any(c) && len(sources.Unread) > 0 {
		return nil, nil, result.Fail(result.InvalidHostFile, "cannot read as UTF-8 text: %s", text.Names(sources.Unread)).
			Next("Save it as UTF-8, or in a sparse checkout add its folder, then run the command again.")
	}
	return changesOf(root, targets(root, c, sources, tools), written)
}

// changesOf removes nothing whose origin is beyond removable.
func changesOf(root string, all []target, removable origin) (changes []Change, kept []string, err error) {
	var wanted, unwanted []target
	for _, t := range all {
		if t.put != nil {
			wanted = append(wanted, t)
		} else {
			unwanted = append(unwanted, t)
		}
	}
	// Where two names are one file, as when CLAUDE.md links to AGENTS.md, the first decides.
	seen := map[string]bool{}
	for _, t := range slices.Concat(wanted, unwanted) {
		file, err := Open(root, t.name)
		if seen[file.Path] || t.put == nil && !t.concerns(file) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		seen[file.Path] = true
		if t.put == nil && t.origin(strings.TrimPrefix(file.Content, bom)) > removable {
			if removed, _ := t.remove.apply(file.Content); removed != file.Content {
				kept = append(kept, t.name)
			}
			t.remove = unchanged
		}
		change, f := t.change(file)
		if f != nil {
			return nil, nil, f.in(t.name)
		}
		if change.New == file.Content {
			continue
		}
		saved, err := t.rescue(root, change)
		if err != nil {
			return nil, nil, err
		}
		if saved != nil {
			changes = append(changes, *saved)
		}
		changes = append(changes, change)
	}
	return changes, kept, nil
}

// concerns spares a broken file of a host that the project does not use.
func (t target) concerns(file File) bool {
	return strings.Contains(file.Content, "discern") || t.clearsDevRites && isDevRites(file.Content)
}

func (t target) change(file File) (change Change, f *flaw) {
	change.File = file
	do := t.put
	if do == nil {
		do = t.remove
	}
	if t.clearsDevRites && isDevRites(file.Content) {
		change.StaleHooks, do = devRitesCommands(file.Content), do.then(removeDevRites)
	}
	change.New, f = do.apply(file.Content)
	if f != nil {
		return change, f
	}
	change.Delete = change.New == ""
	if before, _ := t.remove.apply(file.Content); t.put != nil && file.Exists && before == file.Content && change.StaleHooks == nil {
		if after, _ := t.remove.apply(change.New); after != before || after == "" {
			change.Original = &Original{Content: []byte(before), Stripped: []byte(after)}
		}
	}
	return change, nil
}

// Removal lists what takes everything of the tools' out of the host files.
// originals are those of earlier Changes, by file name.
func Removal(root string, originals map[string]Original) ([]Change, error) {
	none := &config.Config{}
	sources := ReadSources(none, nil, nil)
	// Even a broken config says where the guidance is. Without it, the cost is a needless copy.
	c, _ := config.Load(root, nil)
	sources.guidance = ReadSources(c, setupstate.Pages(root, c), detect.OnDisk(root)).guidance
	changes, _, err := changesOf(root, targets(root, none, sources, Tools{}), edited)
	for i, change := range changes {
		if original, ok := originals[change.Name]; ok && string(original.Stripped) == change.New {
			changes[i].New, changes[i].Delete = string(original.Content), false
		}
	}
	return changes, err
}

// Hints tell what cannot be wired for the config's hosts.
func (t Tools) Hints(c *config.Config) (hints []string) {
	if !slices.ContainsFunc(allHosts, func(h host) bool { return h.isIn(c) && h.server != nil }) {
		return nil
	}
	if !t.Worktree {
		hints = append(hints, "git-discern-worktree is not installed, so the SessionStart hook is not wired. Install it, then run: git discern refresh")
	}
	if !t.MCP {
		hints = append(hints, "git-discern-mcp is not installed, so the MCP server is not wired. Install it, then run: git discern refresh")
	}
	return hints
}
