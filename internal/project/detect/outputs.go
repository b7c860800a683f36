package detect

import (
	"path"
	"slices"
	"strings"
)

// WithOutputs gives each build of a Node project the ignored folders that it is
// seen to fill. That is a guess, so it is for a config that someone will read.
func WithOutputs(t Tree, jobs []Job) []Job {
	n, err := ReadNode(t)
	jobs = slices.Clone(jobs)
	for i, job := range jobs {
		isOwnBuild := job.Script == "build" && job.Source == ""
		isAtRoot := err == nil && job.Dir == ""
		if !isOwnBuild || !isAtRoot {
			continue
		}
		packages := []Package{n.Root}
		if job.Each != nil {
			packages = slices.DeleteFunc(slices.Clone(n.Members), func(p Package) bool { return !p.Scripts.Has("build") })
		} else if len(n.Members) > 0 {
			continue // It may write in any member.
		}
		if len(packages) == 0 || !packages[0].Scripts.Has("build") {
			continue
		}
		outputs := buildFolders(t, packages[0])
		// A replay that put back only some of a build would break the jobs that need it.
		if !slices.ContainsFunc(packages, func(p Package) bool { return !slices.Equal(buildFolders(t, p), outputs) }) {
			jobs[i].Outputs = outputs
		}
	}
	return jobs
}

func buildFolders(t Tree, p Package) (folders []string) {
	script := ""
	for _, c := range t.workOfScript(p, "build").calls() {
		script += " " + strings.Join(c.words, " ")
	}
	script += " " + p.Scripts["build"]
	// tsconfig.json also names folders to exclude, so only its outDir counts.
	_, outDir, _ := strings.Cut(t.text(path.Join(p.Dir, "tsconfig.json")), `"outDir"`)
	outDir, _, _ = strings.Cut(outDir, ",")
	manifest := t.text(path.Join(p.Dir, packageJSON))
	named := strings.FieldsFunc(script+outDir, func(r rune) bool { return strings.ContainsRune(" \n/=>\"';", r) })
	if hasAny(named, "next") {
		named = append(named, ".next")
	} else if hasAny(named, "vite tsup tsdown unbuild") {
		named = append(named, "dist")
	}
	for _, folder := range []string{"dist", "lib", "out", "build", ".next"} {
		// "build" is also the usual name of a subcommand.
		isNamed := folder != "build" && slices.Contains(named, folder) || strings.Contains(outDir, folder) ||
			strings.Contains(manifest, `"`+folder+"/") || strings.Contains(manifest, `"./`+folder+"/") || strings.Contains(script, " "+folder+"/")
		isIgnored := t.IsIgnored(p.Dir, folder+"/file")
		if isNamed && isIgnored && len(t.below(path.Join(p.Dir, folder)+"/")) == 0 {
			folders = append(folders, "/"+folder+"/")
		}
	}
	return folders
}
