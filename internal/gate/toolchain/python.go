package toolchain

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/git-discern/git-discern/internal/base/proc"
	"github.com/git-discern/git-discern/internal/base/smallfile"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/state/digests"
)

const venvConfig = "pyvenv.cfg"

// interpreters lists the Pythons that a job names, and those that it finds on PATH, with shims seen through.
func (t *Toolchain) interpreters(named []string, from place) (paths []string) {
	for _, name := range []string{"python3", "python"} {
		if path, found := from.env.LookPath(name, t.Root); found {
			named = append(named, path)
		}
	}
	for _, path := range named {
		if shim := t.shimAt(path, from); shim != nil {
			paths = append(paths, shim.real()...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

func (t *Toolchain) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.Root, path)
}

// localVenvs finds the virtual environments beside the project's manifests, by globs of their names.
func (t *Toolchain) localVenvs(names ...string) (venvs []string) {
	for _, dir := range t.projectDirs(detect.Python) {
		for _, name := range names {
			for _, lib := range glob(dir, name+"/lib") {
				venvs = append(venvs, filepath.Dir(lib))
			}
		}
	}
	return venvs
}

// managedVenvs finds those that Poetry and Pipenv keep in the home folder. Each is
// named with a hash of the project's folder, or of its Pipfile.
func (t *Toolchain) managedVenvs(env proc.Env) (venvs []string) {
	home := env.Get("HOME")
	poetry := []string{
		env.Get("POETRY_VIRTUALENVS_PATH"), cmp.Or(env.Get("XDG_CACHE_HOME"), home+"/.cache") + "/pypoetry/virtualenvs",
		home + "/Library/Caches/pypoetry/virtualenvs",
	}
	pipenv := []string{cmp.Or(env.Get("WORKON_HOME"), cmp.Or(env.Get("XDG_DATA_HOME"), home+"/.local/share")+"/virtualenvs")}
	for _, dir := range t.projectDirs(detect.Python) {
		for hashed, stores := range map[string][]string{dir: poetry, dir + "/Pipfile": pipenv} {
			sum := sha256.Sum256([]byte(hashed))
			for _, store := range existing(slices.Clone(stores)) {
				venvs = append(venvs, glob(store, "*-"+base64.URLEncoding.EncodeToString(sum[:6])+"*")...)
			}
		}
	}
	return venvs
}

// pythonPackages digests every folder of packages that the interpreters look in.
func (t *Toolchain) pythonPackages(interpreters []string, env proc.Env) (all install) {
	var sites []string
	venvs := append(t.localVenvs(".venv", "venv", "env"), t.managedVenvs(env)...)
	if active := env.Get("VIRTUAL_ENV"); active != "" {
		venvs = append(venvs, active)
	}
	for _, interpreter := range interpreters {
		settings, err := smallfile.Read(filepath.Join(prefixOf(interpreter), venvConfig), smallfile.MaxBytes)
		if err == nil {
			venvs = append(venvs, prefixOf(interpreter))
		}
		if err != nil || strings.Contains(string(settings), "include-system-site-packages = true") {
			resolved, _ := filepath.EvalSymlinks(interpreter)
			sites = append(sites, systemSites(resolved, env)...)
		}
	}
	for _, venv := range venvs {
		sites = append(sites, sitesOf(venv)...)
	}
	slices.Sort(sites)
	for _, site := range slices.Compact(sites) {
		all.add(t.sitePackages(site))
	}
	slices.Sort(all.Digests)
	return all
}

func sitesOf(prefix string) []string { return glob(prefix+"/lib", "python*/site-packages") }

// systemSites are an interpreter's own folders, as Python and Debian lay them out, and the user's.
func systemSites(interpreter string, env proc.Env) []string {
	version, prefix, home := filepath.Base(interpreter), prefixOf(interpreter), env.Get("HOME")
	user := cmp.Or(env.Get("PYTHONUSERBASE"), home+"/.local")
	if !strings.HasPrefix(version, "python3.") {
		return slices.Concat(sitesOf(prefix), sitesOf(user))
	}
	return existing([]string{
		prefix + "/lib/" + version + "/site-packages", prefix + "/lib64/" + version + "/site-packages", prefix + "/lib/python3/dist-packages",
		prefix + "/local/lib/" + version + "/dist-packages", prefix + "/local/lib/" + version + "/site-packages",
		user + "/lib/" + version + "/site-packages", home + "/Library/Python/" + strings.TrimPrefix(version, "python") + "/lib/python/site-packages",
	})
}

// sitePackages goes by each package's RECORD, which holds the hashes of its files.
// An installer cannot change a package without changing the folder.
func (t *Toolchain) sitePackages(site string) install {
	return digests.Trace(t.Memo, "site-packages "+site, func(stat func(string) digests.Stamp) (found install) {
		stat(site)
		entries, _ := os.ReadDir(site)
		var facts []byte
		recorded := map[string]bool{"__pycache__": true}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".dist-info") {
				facts = fmt.Appendf(facts, "%s %s\n", entry.Name(), readRecord(filepath.Join(site, entry.Name()), recorded))
			}
		}
		for _, entry := range entries {
			switch name, path := entry.Name(), filepath.Join(site, entry.Name()); {
			case leadsElsewhere(name) && stat(path).IsFile():
				found.Pointers = append(found.Pointers, readPointers(path)...)
				facts = fmt.Appendf(facts, "%q\n", name)
			case name == "__pycache__" || strings.HasSuffix(name, ".dist-info"):
			case recorded[name]:
				facts = fmt.Appendf(facts, "%q\n", name)
			default:
				if entry.IsDir() {
					path += "/__init__.py"
				}
				stat(path)
				facts = fmt.Appendf(facts, "%q %s\n", name, t.Memo.File(path))
			}
		}
		found.Digests = []string{digests.Of(facts)}
		return found
	})
}

// readRecord leaves out the files that hold the environment's own path, and
// notes the package's top-level names.
func readRecord(distInfo string, recorded map[string]bool) string {
	content, _ := os.ReadFile(distInfo + "/RECORD")
	var kept []string
	for line := range strings.Lines(string(content)) {
		path, _, _ := strings.Cut(line, ",")
		top, _, _ := strings.Cut(path, "/")
		recorded[top] = true
		if top != ".." && !strings.HasSuffix(top, ".dist-info") && !strings.HasSuffix(path, ".pyc") && !leadsElsewhere(path) {
			kept = append(kept, strings.TrimSpace(line))
		}
	}
	slices.Sort(kept)
	return digests.Of([]byte(strings.Join(kept, "\n")))
}

// leadsElsewhere knows the files with which pip, uv, Poetry and Hatch make an install editable.
func leadsElsewhere(name string) bool {
	return strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") ||
		strings.HasPrefix(name, "__editable__") || strings.HasPrefix(name, "_editable_impl_")
}

var pointersInFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([/.][^\r\n]*)|['"](/[^/'"\n][^'"\n]*)['"]`) })

func readPointers(path string) (pointers []pointer) {
	content, _ := os.ReadFile(path)
	for _, match := range pointersInFile().FindAllStringSubmatch(string(content), -1) {
		target := match[1] + match[2]
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		if !strings.HasPrefix(target+"/", filepath.Dir(path)+"/") {
			pointers = append(pointers, pointer{From: path, To: filepath.Clean(target)})
		}
	}
	return pointers
}
