package plan

// NoFilesReason is why a job with `files` is skipped.
const NoFilesReason = "no file to run on"

// HasNoFiles reports whether the job is for files, and there is none. It is
// skipped, and holds up no job that needs it.
func (n *Node) HasNoFiles() bool { return n.Job.Files != nil && len(n.Invocation.Handed) == 0 }
