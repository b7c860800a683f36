package gate

import (
	"strings"

	"github.com/git-discern/git-discern/internal/gate/view"
	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// describeDetection says what stands in for a config, and what that leaves out.
func (r *Report) describeDetection(s *view.Checkout, request Request) {
	for _, job := range s.Config.Jobs {
		r.Data.Detected = append(r.Data.Detected, DetectedJob{job.Name(), strings.Join(job.Run, " && ")})
	}
	if !request.IsWholeGate() {
		return
	}
	r.Data.Undetected = detect.LeftOut(detect.NewTree(s.Files, s.Tree.Paths), s.Config.Proposed)
	if len(r.Data.Undetected) > 0 {
		r.hint("The detected jobs leave these out, so a green gate says nothing of them:\n  " +
			strings.Join(detect.Lines(r.Data.Undetected), "\n  ") + "\nTo write a " + config.FileName + " that you can add them to: git discern setup")
	}
}
