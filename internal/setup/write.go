package setup

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/setup/hosts"
	"github.com/git-discern/git-discern/internal/state/effect"
	"github.com/git-discern/git-discern/internal/state/record"
	"github.com/git-discern/git-discern/pkg/adminstate"
	"github.com/git-discern/git-discern/pkg/atomicfile"
)

// write replaces a file in one step. A run that is killed leaves the old
// bytes, so the next run plans the same write, and clears up after the first.
func write(file hosts.File, content string) effect.Effect {
	verb := "write "
	if file.Exists {
		verb = "update "
	}
	return effect.Effect{
		Summary: verb + file.Name, Targets: []adminstate.Target{effect.File(file.Path)},
		Apply: func(context.Context) error { return replace(file, content) },
	}
}

func replace(file hosts.File, content string) error {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
		return err
	}
	if err := atomicfile.RemoveLeftovers(file.Path); err != nil {
		return err
	}
	return atomicfile.Write(file.Path, []byte(content), file.Mode)
}

func remove(name string, target adminstate.Target, do func(string) error) effect.Effect {
	return effect.Effect{
		Summary: "remove " + name, Targets: []adminstate.Target{target, effect.Dir(filepath.Dir(target.Path))},
		Apply: func(context.Context) error { return do(target.Path) },
	}
}

// hostEffects carries out changes, and removes those of the folders that they leave empty.
func hostEffects(root string, changes []hosts.Change, folders []string) (plan effect.Plan) {
	var gone, written []string
	for _, change := range changes {
		if change.Delete {
			plan, gone = append(plan, remove(change.Name, effect.File(change.Path), os.Remove)), append(gone, change.Name)
		} else {
			plan, written = append(plan, write(change.File, change.New)), append(written, change.Name)
		}
	}
	if written != nil && gone == nil {
		return plan
	}
	for _, folder := range folders {
		path := filepath.Join(root, folder)
		entries, _ := os.ReadDir(path)
		info, err := os.Lstat(path)
		keeps := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			// What a killed probe left goes when this plan is probed.
			return !slices.Contains(gone, folder+"/"+entry.Name()) && !strings.HasPrefix(entry.Name(), adminstate.ProbePrefix)
		})
		gains := slices.ContainsFunc(written, func(name string) bool { return strings.HasPrefix(name, folder+"/") })
		if err == nil && info.IsDir() && !keeps && !gains {
			plan, gone = append(plan, remove(folder+"/", effect.Dir(path), os.Remove)), append(gone, folder)
		}
	}
	return plan
}

type originals map[string]hosts.Original

// readOriginals takes a record that is damaged for absent: all that is lost is
// an empty file, list or object.
func readOriginals(admin adminstate.Dirs) originals {
	kept, _ := record.Read[originals](admin.Path(adminstate.HostOriginals))
	return kept
}

// keepOriginals notes what uninstall could not work out from the merged files.
func keepOriginals(admin adminstate.Dirs, changes []hosts.Change) effect.Plan {
	added := originals{}
	for _, change := range changes {
		if change.Original != nil {
			added[change.Name] = *change.Original
		}
	}
	if len(added) == 0 {
		return nil
	}
	return effect.Plan{{
		Summary: "note for uninstall how " + text.Names(slices.Sorted(maps.Keys(added))) + " stood",
		Targets: []adminstate.Target{admin.Target(adminstate.HostOriginals)},
		Apply: func(context.Context) error {
			all := originals{}
			maps.Copy(all, readOriginals(admin))
			maps.Copy(all, added)
			return record.Write(admin.Path(adminstate.HostOriginals), all)
		},
	}}
}

// noteStart makes an unfinished setup visible where the config
// says nothing of it.
func noteStart(admin adminstate.Dirs) effect.Effect {
	return effect.Effect{
		Summary: "remember that setup is unfinished", Targets: []adminstate.Target{admin.Target(adminstate.SetupStarted)},
		Apply: func(context.Context) error { return record.Write(admin.Path(adminstate.SetupStarted), true) },
	}
}
