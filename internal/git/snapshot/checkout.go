package snapshot

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-discern/git-discern/internal/git"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// Entry returns the file at a path, or the submodule that holds it.
func (t *Tree) Entry(name string) (File, bool) {
	if file, found := t.Find(name); found {
		return file, true
	}
	for _, dir := range t.submodules {
		if strings.HasPrefix(name, dir+"/") {
			return t.Find(dir)
		}
	}
	return File{}, false
}

// HasFolder reports whether a path is a folder that holds one of the files.
func (t *Tree) HasFolder(name string) bool { return name == "." || len(t.Below(name+"/")) > 0 }

// Children lists the names in a folder, those of folders with a slash.
func (t *Tree) Children(dir string) (names []string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	for files := t.Below(prefix); len(files) > 0; {
		name, _, isDir := strings.Cut(files[0].Path[len(prefix):], "/")
		count := 1
		if isDir {
			count = len(t.Below(prefix + name + "/"))
		}
		if isDir || files[0].Mode == git.ModeSubmodule {
			name += "/"
		}
		names, files = append(names, name), files[count:]
	}
	return names
}

// EmptyFolders lists those that Git neither ignores nor records.
func (t *Tree) EmptyFolders() (dirs []string) {
	for _, dir := range t.folders {
		if dir != "" && len(t.Below(dir)) == 0 {
			dirs = append(dirs, strings.TrimSuffix(dir, "/"))
		}
	}
	slices.Sort(dirs)
	return dirs
}

// State spells what a checkout makes of the file.
func (f *File) State() string {
	state := strconv.FormatInt(int64(f.Mode), 8) + " " + string(f.ID.ID())
	if f.isPointer {
		return state + " pointer"
	}
	return state
}

// IsState reports whether some text is what State gives.
func IsState(state string) bool {
	mode, _, isSpaced := strings.Cut(state, " ")
	_, err := strconv.ParseUint(mode, 8, 32)
	return isSpaced && err == nil
}

// IsOnDisk reports whether the disk holds a file that a scan may have taken on the index's word.
func (t *Tree) IsOnDisk(file File) bool {
	if !file.isTrusted() || file.Mode == git.ModeSubmodule {
		return true
	}
	file.stamp = stampAt(filepath.Join(t.repo.Root, file.Path))
	id, _ := (&scanner{Tree: t}).blobOf(&file)
	return id == file.ID
}

// IsNewerThanScan reports whether something with this ctime may have been written after the scan began.
func (t *Tree) IsNewerThanScan(ctime int64) bool { return t.isRacy(stamp{ctime: ctime}) }

// WithOtherLineEnds picks the files to which a checkout would give other line ends than they have.
// Git makes the same blob of either.
func (t *Tree) WithOtherLineEnds(ctx context.Context, names []string) ([]string, error) {
	settings, err := t.repo.Settings(ctx)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	ends, err := t.repo.LineEnds(ctx, names)
	s := &scanner{Tree: t}
	var others []string
	for _, end := range ends {
		file, found := t.Find(end.Path)
		if !found || !end.IsText() {
			continue
		}
		if end.IsCheckedOutAsCRLF(settings) {
			if end.OnDisk != "crlf" {
				others = append(others, end.Path)
			}
		} else if raw, _ := s.blobOf(&file); end.OnDisk != "lf" && raw != file.ID {
			others = append(others, end.Path)
		}
	}
	return others, err
}

// LineEndRules digests all that has Git convert line ends. It is "" if nothing does.
func (t *Tree) LineEndRules(ctx context.Context) string {
	settings, _ := t.repo.Settings(ctx)
	s := &scanner{Tree: t, settings: settings, files: t.Files}
	converts := settings.Get("core.autocrlf") == "input" || settings.IsTrue("core.autocrlf")
	if !converts && !slices.ContainsFunc([]string{"text", "eol", "crlf"}, s.attributesMention) {
		return ""
	}
	return digests.Of(fmt.Append(s.attributes, settings.Get("core.autocrlf"), " ", settings.Get("core.eol")))
}
