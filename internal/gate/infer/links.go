package infer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/base/pattern"
	"github.com/git-discern/git-discern/internal/git/snapshot"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/state/digests"
)

// linkTargets follows the symlinks among a job's inputs and its implied ones.
// It returns the files of the tree that they lead to, and the links that leave it.
func (in *Inputs) linkTargets(job *config.Job, implied []string) (inside []string, outside []snapshot.Link) {
	if len(in.tree.Links) == 0 {
		return nil, nil
	}
	all := make([]string, len(in.tree.Links))
	for i, link := range in.tree.Links {
		all[i] = link.Path
	}
	queue, reached := in.Among(job, all), append(pattern.Compile(job.Inputs).Roots(), implied...)
	for _, link := range all {
		// A pattern such as src/lib/*.c reaches through the link src/lib.
		if slices.ContainsFunc(reached, func(path string) bool { return strings.HasPrefix(path+"/", link+"/") }) {
			queue = append(queue, link)
		}
	}
	for followed := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		link, target := queue[0], in.tree.Resolve(queue[0])
		switch {
		case followed[link]:
			continue
		case !filepath.IsLocal(target):
			outside = append(outside, snapshot.Link{Path: link, Target: target})
		default:
			files := in.filesAt(target)
			// A target that is gone is a change too.
			if inside = append(inside, files...); len(files) == 0 {
				inside = append(inside, target)
			}
			queue = append(queue, slices.DeleteFunc(slices.Clone(all), func(other string) bool {
				_, isBelow := slices.BinarySearch(files, other)
				return !isBelow
			})...)
		}
		followed[link] = true
	}
	return sortedSet(inside), outside
}

// filesAt lists the file at a path, the submodule that holds it, or the files below it.
func (in *Inputs) filesAt(path string) (paths []string) {
	for at := path; at != "."; at = filepath.Dir(at) {
		if _, found := in.tree.Find(at); found {
			return []string{at}
		}
	}
	for _, file := range in.tree.Below(strings.TrimPrefix(path+"/", "./")) {
		paths = append(paths, file.Path)
	}
	return paths
}

// digestPaths digests some of the tree's files. Many jobs ask for the same ones.
func (in *Inputs) digestPaths(paths []string) string {
	question := selection{members: strings.Join(paths, "\x00"), folder: "/"}
	sum, known := in.digests[question]
	if !known {
		var entries []byte
		for _, path := range paths {
			file, _ := in.tree.Find(path)
			entries = file.AppendTo(entries)
		}
		sum = digests.Of(entries)
		in.digests[question] = sum
	}
	return sum
}
