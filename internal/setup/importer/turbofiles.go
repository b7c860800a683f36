package importer

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// frameworkVariables are those that turbo counts, unasked, for a package with that dependency.
var frameworkVariables = map[string]string{
	"next": "NEXT_PUBLIC_*", "blitz": "NEXT_PUBLIC_*", "astro": "PUBLIC_*", "gatsby": "GATSBY_*", "nuxt": "NUXT_* NITRO_*",
	"nitropack": "NITRO_*", "react-scripts": "REACT_APP_*", "expo": "EXPO_PUBLIC_*", "vite": "VITE_*",
	"@sveltejs/kit": "VITE_* PUBLIC_*", "solid-start": "VITE_*", "@vue/cli-service": "VUE_APP_*",
	"@redwoodjs/core": "REDWOOD_ENV_*", "@sanity/cli": "SANITY_STUDIO_*",
}

func (r *turboReader) variables(t *turboTask) (names []string) {
	all := slices.Concat(r.config.GlobalEnv, t.Env)
	for _, framework := range slices.Sorted(maps.Keys(frameworkVariables)) {
		if slices.ContainsFunc(r.packages(t), func(p detect.Package) bool { return p.DependsOn(framework) }) {
			all = append(all, strings.Fields(frameworkVariables[framework])...)
		}
	}
	for _, name := range unique(all) {
		if strings.HasPrefix(name, "!") {
			r.omit("env "+name, "a variable cannot be taken out of a wildcard, so it counts too")
		} else {
			names = append(names, name)
		}
	}
	return names
}

const fromTurboRoot = "$TURBO_ROOT$/"

// turboPattern respells a pattern that is from a package's folder.
func turboPattern(glob string, isForEach bool) ([]string, bool) {
	prefix := ""
	if rest, isNegated := strings.CutPrefix(glob, "!"); isNegated {
		glob, prefix = rest, "!"
	}
	glob, isFromRoot := strings.CutPrefix(glob, fromTurboRoot)
	if isFromRoot && isForEach {
		prefix += "/"
	}
	expanded, ok := expand(glob)
	if !ok || regexp.MustCompile(`\$|\.\.`).MatchString(glob) {
		return nil, false
	}
	return mapped(expanded, func(each string) string { return prefix + anchored(each) }), true
}

// addPatterns writes no inputs. The default ones, with what a job is seen to read, hold a task's
// own files whatever its list says. What turbo counts beyond those goes into the toolchain.
func (r *turboReader) addPatterns(t *turboTask, job *detect.Job) {
	for _, glob := range t.Outputs {
		outputs, ok := turboPattern(glob, job.Each != nil)
		if !ok || t.stage != detect.Build {
			r.omit(t.name+": outputs", "only a build's, within its package, are put back")
			job.Outputs = nil
			break
		}
		job.Outputs = append(job.Outputs, outputs...)
	}
	global := slices.Concat(r.config.GlobalDependencies, r.config.GlobalDotEnv)
	global = mapped(global, func(glob string) string { return fromTurboRoot + glob })
	for _, glob := range slices.Concat(t.Inputs, global) {
		for _, beyond := range r.beyondDefault(t, glob) {
			more, ok := turboPattern(beyond, job.Each != nil)
			if !ok {
				r.omit(t.name+": inputs "+glob, noSuchPattern)
			}
			job.Toolchain = unique(append(job.Toolchain, more...))
		}
	}
}

// beyondDefault returns an input that lies outside the package, or that Git ignores, if there is
// such a file today. A job that reads one which comes later is seen to do so.
func (r *turboReader) beyondDefault(t *turboTask, glob string) (globs []string) {
	fromRoot, isFromRoot := strings.CutPrefix(glob, fromTurboRoot)
	switch {
	case strings.HasPrefix(fromRoot, "!"), glob == "$TURBO_DEFAULT$":
		return nil
	case isFromRoot:
		if r.hasFile(fromRoot) {
			return []string{glob}
		}
		return nil
	}
	for _, p := range r.packages(t) {
		name := path.Join(p.Dir, glob)
		isBeyond := strings.HasPrefix(glob, "../") || r.tree.IsIgnored(p.Dir, strings.ReplaceAll(glob, "*", ""))
		if isBeyond && r.hasFile(name) {
			globs = append(globs, fromTurboRoot+name)
		}
	}
	return globs
}

// hasFile reports whether a pattern selects a tracked file, or names an ignored one but for its stars.
func (r *turboReader) hasFile(glob string) bool {
	if _, found := r.tree.Files(strings.NewReplacer("**/", "", "*", "").Replace(glob)); found {
		return true
	}
	globs, ok := expand(glob)
	return !ok || slices.ContainsFunc(r.tree.Paths(), pattern.Compile(mapped(globs, anchored)).Matches)
}
