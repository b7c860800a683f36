package observe

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/paths"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/base/suite"
	"github.com/git-discern/git-discern/internal/base/tempdir"
	"github.com/git-discern/git-discern/internal/project/wellknown"
	"github.com/git-discern/git-discern/internal/run/trace"
)

// surroundings knows what lies around a worktree, and so what a path outside it means in another.
type surroundings struct {
	*reader
	// settings has the folders that variables name, and those of the programs that the job ran.
	settings []string
	// climbed has the paths that the job looked for in the folder above the worktree, and did not find there.
	climbed map[string]bool
	// listedAbove has the folders above the worktree that it listed.
	listedAbove []string

	checkouts map[string]string
	spelled   map[string]bool
	// scripts has the job's commands and the project's scripts that it used. It is nil until it is needed.
	scripts []string
}

func newSurroundings(r *reader) *surroundings {
	return &surroundings{
		reader: r, climbed: map[string]bool{}, checkouts: map[string]string{}, spelled: map[string]bool{},
	}
}

func (s *surroundings) survey() {
	above := filepath.Dir(s.root)
	for path, access := range s.paths {
		if filepath.Dir(path) == s.firstDir {
			s.commands[filepath.Base(path)] = true
		}
		name, isBeside := strings.CutPrefix(path, strings.TrimSuffix(above, "/")+"/")
		isMissed := !access.Before.Exists && access.Use&trace.Writes == 0
		isNeighbour := isBeside && !paths.Within(path, s.root)
		if isMissed && isNeighbour {
			s.climbed[name] = !s.pathDirs[filepath.Dir(path)] && !s.isMachines(path)
		}
	}
	// A job finds these through the shim, and they are whichever install started it.
	delete(s.commands, "discern")
	delete(s.commands, suite.Dispatcher)
}

// isMachines reports whether a path belongs to the system, to a tool or to a folder that a variable names.
// It is the same path from any worktree, and means nothing on another machine.
func (s *surroundings) isMachines(path string) bool {
	isAround := func(dir string) bool { return paths.Within(path, dir) }
	return s.isOfTools(path) || slices.ContainsFunc(s.settingFolders(), isAround)
}

// isOfTools knows the system's folders, and the places in the home and temp folders where tools keep their files.
func (s *surroundings) isOfTools(path string) bool {
	if wellknown.IsSystem(path) && !wellknown.IsSystem(s.home) {
		return true
	}
	if paths.Within(path, s.temp) && !paths.Within(s.home, s.temp) {
		return true
	}
	inHome, isInHome := strings.CutPrefix(path, s.userHome+"/")
	top, _, _ := strings.Cut(inHome, "/")
	return isInHome && wellknown.IsToolsOwn(top)
}

func (s *surroundings) settingFolders() []string {
	if s.settings != nil {
		return s.settings
	}
	dirs := []string{s.temp}
	for _, variable := range s.run.Task.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "OLDPWD" && name != "_" {
			dirs = append(dirs, filepath.SplitList(value)...)
		}
	}
	for _, started := range s.trace.Programs {
		dirs = append(dirs, filepath.Dir(s.links.Real(started.Program))+"/.")
	}
	s.settings = []string{}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		isOfProgram := strings.HasSuffix(dir, "/.")
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && !isOfProgram {
			s.addSetting(s.links.Real(dir))
		}
		if filepath.IsAbs(dir) && filepath.Base(dir) == "bin" {
			s.addSetting(filepath.Dir(s.links.Real(dir)))
		}
	}
	return s.settings
}

func (s *surroundings) addSetting(dir string) {
	if !paths.Within(s.home, dir) && !paths.Within(s.root, dir) {
		s.settings = append(s.settings, dir)
	}
}

// isNoInput knows the caches that the trace could not be told to skip, and these tools' own temp folders.
func (s *surroundings) isNoInput(path string) bool {
	if name, isInTemp := strings.CutPrefix(path, s.temp+"/"); isInTemp {
		top, _, _ := strings.Cut(name, "/")
		dir := filepath.Join(s.temp, top)
		isOfAGate := tempdir.IsOurs(dir) && !paths.Within(s.home, dir)
		if wellknown.IsTempCache(top) || isOfAGate {
			return true
		}
	}
	isNamed := func(name string) bool { return strings.Contains(path+"/", "/"+name+"/") }
	return slices.ContainsFunc([]string{"__pycache__", ".pnpm-store"}, isNamed) || s.isInOwnCache(path)
}

func (r *reader) takeOutside(path string, access *trace.Access) {
	s := r.around
	if s.token != "" && strings.Contains(path, s.token) {
		r.UsedHandle = true
		if r.checkout.IsFresh {
			return // It was made from the commit, and goes with the checkout.
		}
	}
	if name, isClimbed := s.climbedTo(path); isClimbed && !access.Before.Exists {
		r.above[name] = true
		return
	}
	switch {
	case s.isNoInput(path):
	case access.Use&trace.Writes != 0:
		w := r.writeOf(path, access)
		if !w.IsLog && !r.isFolder(path, access) {
			r.Writes = append(r.Writes, w)
		}
		r.takeWritten(w, path, access)
	case s.isCommand(path) && s.isWhatPathGives(path, access):
		if !wellknown.IsSystem(path) && s.isInScripts(path) {
			s.takeRead(path, access)
		}
	case access.Use&trace.Listed != 0 && paths.Within(r.root, path):
		s.listedAbove = append(s.listedAbove, path)
	case access.Use&trace.Listed != 0:
		s.takeListed(path, access)
	case !s.onTheWay[path]:
		s.takeRead(path, access)
	case s.toTheJob[path]:
	case access.Before.Mode&fs.ModeSymlink != 0, s.isInScripts(path):
		// The job may have come to it by another way than PATH.
		s.pending = append(s.pending, pendingFact{name: path, access: access})
	}
}

// climbedTo returns the name by which a search upwards from the worktree came to a path.
func (s *surroundings) climbedTo(path string) (name string, isClimbed bool) {
	for dir := filepath.Dir(s.root); len(s.climbed) > 0; dir = filepath.Dir(dir) {
		if name, isBelow := strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/"); isBelow && s.climbed[name] {
			return name, true
		}
		if dir == "/" {
			break
		}
	}
	return "", false
}

// isWhatPathGives reports whether the Command fact of its name says all that there is to say of a path.
func (s *surroundings) isWhatPathGives(path string, access *trace.Access) bool {
	if !access.Before.Exists {
		return true
	}
	found, _ := s.run.Task.Env.LookPath(filepath.Base(path), s.root)
	return s.links.Real(filepath.Dir(found)) == filepath.Dir(path) && isUnchanged(path, access)
}

func (s *surroundings) takeListed(dir string, access *trace.Access) {
	// A tool's own folder of caches or logs never lists the same twice.
	isDisposable := slices.ContainsFunc(s.disposable, func(top string) bool { return paths.Within(dir, top) })
	isKept := s.wroteIn[dir] && isDisposable
	if isKept || dir == s.temp {
		return
	}
	s.listed[dir] = access
	if alias := s.aliasOf(dir); alias != "" {
		s.listed[alias] = access
	}
}

func (s *surroundings) takeRead(path string, access *trace.Access) {
	if access.Use&trace.Ensured != 0 {
		return
	}
	pending := pendingFact{name: path, access: access}
	if access.Before.Exists {
		s.noteOtherCheckout(path, access)
	}
	if access.Before.Exists && !access.Before.Mode.IsDir() {
		pending.alias = s.aliasOf(path)
	}
	s.pending = append(s.pending, pending)
}

// aliasOf gives a neighbour's path from the worktree. The job may have come to it that way,
// and would come to another file from a worktree that lies elsewhere.
func (s *surroundings) aliasOf(path string) string {
	if _, isClimbed := s.climbedTo(path); isClimbed || s.isOfTools(path) {
		return ""
	}
	alias, err := filepath.Rel(s.home, path)
	if err != nil {
		return ""
	}
	ups := strings.Count(alias+"/", "../")
	isFromTheTop := ups >= strings.Count(s.home, "/")
	if isFromTheTop && wellknown.IsSystem(path) {
		return ""
	}
	parts := strings.Split(alias, "/")
	neighbour := filepath.Join(parts[:min(ups+1, len(parts))]...)
	if s.isMachines(path) {
		// A variable names its folder, and the job came that way unless it spells out the other.
		if s.isSpelledOut(neighbour) {
			return alias
		}
		return ""
	}
	s.Private = cmp.Or(s.Private, path)
	if s.isSpelledOut(filepath.Join(s.home, neighbour)) {
		return ""
	}
	return alias
}

// isSpelledOut reports whether the job's commands, or the project's files that it read, name a path.
func (s *surroundings) isSpelledOut(path string) bool {
	if isSpelled, isKnown := s.spelled[path]; isKnown {
		return isSpelled
	}
	s.spelled[path] = strings.Contains(strings.Join(s.run.Task.Commands, "\n"), path)
	for read, access := range s.paths {
		name, isInside := strings.CutPrefix(read, s.root+"/")
		if _, isTracked := s.checkout.Tree.Find(name); !isInside || !isTracked {
			continue
		}
		if !s.spelled[path] && access.Use&(trace.Read|trace.Executed) != 0 {
			content, _ := smallfile.Read(read, smallfile.MaxBytes)
			s.spelled[path] = bytes.Contains(content, []byte(path))
		}
	}
	return s.spelled[path]
}

// isInScripts is isSpelledOut for what is asked of every job, and so reads only the project's scripts.
func (s *surroundings) isInScripts(path string) bool {
	if s.scripts == nil {
		s.scripts = slices.Clone(s.run.Task.Commands)
		for read, access := range s.paths {
			name, isInside := strings.CutPrefix(read, s.root+"/")
			if !isInside || !isScript(name, access) {
				continue
			}
			if _, isTracked := s.checkout.Tree.Find(name); isTracked {
				content, _ := smallfile.Read(read, smallfile.MaxBytes)
				s.scripts = append(s.scripts, string(content))
			}
		}
	}
	return slices.ContainsFunc(s.scripts, func(script string) bool { return strings.Contains(script, path) })
}

func isScript(name string, access *trace.Access) bool {
	if access.Use&trace.Executed != 0 || filepath.Base(name) == "Makefile" {
		return true
	}
	return slices.Contains([]string{".sh", ".bash", ".mk"}, filepath.Ext(name))
}

// noteOtherCheckout knows the files that belong to another task, and the main checkout's copies of the project's own.
func (s *surroundings) noteOtherCheckout(path string, access *trace.Access) {
	isSystems := wellknown.IsSystem(path) && !wellknown.IsSystem(s.home)
	if access.Before.Mode.IsDir() || isSystems {
		return
	}
	if filepath.Base(path) == ".git" {
		return
	}
	other := s.checkoutOf(filepath.Dir(path))
	if other == "" {
		return
	}
	name := path[len(other)+1:]
	_, isProjects := s.checkout.Tree.Find(name)
	isBorrowed := isProjects || !paths.IsDir(filepath.Join(other, ".git"))
	// Tools read such a file as .gitignore on every level. They fall back on another only for want of their own.
	if paths.Within(s.home, other) {
		isBorrowed = !paths.Exists(filepath.Join(s.root, name))
	}
	if isBorrowed {
		s.InOtherCheckout = append(s.InOtherCheckout, path)
	}
}

func (s *surroundings) checkoutOf(dir string) string {
	top, isKnown := s.checkouts[dir]
	switch {
	case isKnown, dir == "/":
		return top
	case paths.Exists(dir+"/.git") && s.checkout.Home().Repo.IsOwnCheckout(dir):
		top = dir
	default:
		top = s.checkoutOf(filepath.Dir(dir))
	}
	s.checkouts[dir] = top
	return top
}

// finish takes in the listings of the folders above the worktree. A bundler lists them
// all, up to the top, only to find its config files, and they never list the same twice.
func (s *surroundings) finish() {
	if slices.Contains(s.listedAbove, "/") {
		for _, name := range wellknown.ConfigsAbove {
			s.above[name] = true
		}
		return
	}
	for _, dir := range s.listedAbove {
		s.takeListed(dir, s.paths[dir])
	}
}

// isCommand reports whether the job looked for a program of that name in a folder of its PATH.
func (s *surroundings) isCommand(path string) bool {
	return s.pathDirs[filepath.Dir(path)] && s.commands[filepath.Base(path)]
}
