package infer

import (
	"path"
	"strconv"

	"github.com/git-discern/git-discern/internal/base/text"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/run"
)

// define encodes what the config says of a job, but for what has facts of its own
// (the timeout and the needs) and what only judges (a standard's limit).
func define(job *config.Job, invocation run.Invocation) (f fields) {
	f.text("name", job.ID.Name)
	f.text("package", job.ID.Package)
	f.textUnless("kind", string(job.Kind), string(config.PlainJob))
	f.text("stage", string(job.Stage))
	f.items("run", invocation.Commands)
	f.items("extract", invocation.Extract)
	f.text("dir", invocation.Dir)
	f.items("env", invocation.Own)
	f.list("inputs", job.Inputs)
	f.list("environment", sortedSet(job.Environment))
	f.list("toolchain", job.Toolchain)
	f.items("artifacts", job.Artifacts)
	f.items("paths", job.Paths)
	f.items("outputs", job.Outputs)
	f.items("files", job.Files)
	f.textUnless("per_file", strconv.FormatBool(job.PerFile), "false")
	f.items("report", job.Report)
	f.textUnless("retries", strconv.Itoa(job.Retries), "0")
	f.items("each", job.Each)
	f.items("if_exists", job.IfExists)
	f.textUnless("cache", job.Cache.String(), "true")
	f.textUnless("share", strconv.FormatBool(job.Share), "true")
	f.textUnless("portable", strconv.FormatBool(job.Portable), "false")
	if standard := job.Standard; standard != nil {
		f.textUnless("metric", standard.Metric, job.ShortName())
		f.text("producer", standard.Producer)
		f.textUnless("artifact", path.Clean(standard.Artifact), ".")
		f.text("per", standard.Per.Metric)
		f.text("per unit", string(standard.Per.Unit))
		f.items("per paths", standard.Per.Paths)
		f.textUnless("scale", text.Exact(standard.Scale), "1")
	}
	return f
}
