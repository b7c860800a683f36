package config

import (
	"slices"

	"github.com/git-discern/git-discern/internal/base/placeholder"
)

func (j *Job) filesKey() field {
	return field{"files", "The files that the job is for. They take the place of {files}, and with none it is skipped.", patterns(&j.Files)}
}

func (j *Job) perFileKey() field {
	return field{"per_file",
		"Each file passes or fails on its own content and on inputs, so one that has passed is not " +
			"checked again.",
		boolean(&j.PerFile)}
}

// checkFiles refuses the uses of files and per_file under which a pass would not be true.
func (d *decoder) checkFiles(job *Job, n *node) {
	if job.Files != nil && len(job.Files) == 0 {
		d.add(n.find("files").start, "%s.files: expected a pattern, found an empty list", n.path())
	}
	for _, command := range job.Run {
		if job.Files == nil {
			break
		}
		if err := placeholder.Files.Check(command); err != nil {
			d.add(n.find("run").start, "%s.run: %v", n.path(), err)
			return
		}
	}
	if !job.PerFile {
		return
	}
	switch at := n.find("per_file").keyAt; {
	case job.Files == nil || !slices.ContainsFunc(job.Run, placeholder.Files.IsIn):
		d.add(at, `%s: per_file needs "files", and {files} in the command`, n.path())
	case job.Inputs == nil:
		d.add(at, `%s: per_file needs "inputs": what else decides a file's verdict, such as the tool's config, or [] if nothing does`, n.path())
	case job.Stage == Build || len(job.Outputs)+len(job.Artifacts) > 0:
		d.add(at, "%s: per_file hands over only some of the files, so it is not for a build, or a job with outputs or artifacts", n.path())
	}
}
