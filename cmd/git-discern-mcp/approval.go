package main

import (
	"encoding/json"
	"strings"

	"github.com/git-discern/git-discern/internal/base/result"
)

// withoutApproval keeps the owner's approval out of a review, since an agent does what a result says to do next.
func withoutApproval(r result.Result) result.Result {
	raw, hasData := r.Data.(*json.RawMessage)
	var fields map[string]json.RawMessage
	if !hasData || json.Unmarshal(*raw, &fields) != nil {
		return r
	}
	var approval string
	if json.Unmarshal(fields["approval"], &approval) != nil || approval == "" {
		return r
	}
	r.NextAction = "Tell the owner that the task can be reviewed. Only the owner approves it."
	r.Text = strings.ReplaceAll(r.Text, approval, r.NextAction)
	delete(fields, "approval")
	*raw, _ = json.Marshal(fields)
	return r
}
