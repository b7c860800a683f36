package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/git-discern/git-discern/internal/base/result"
)

func TestAReviewDoesNotHandOverTheApproval(t *testing.T) {
	const line = "git discern accept api@0123abcd"
	data := json.RawMessage(`{"commit":"0123abcd","approval":"` + line + `"}`)
	r := withoutApproval(result.Result{NextAction: line, Text: "1 flag\nnext: " + line, Data: &data})
	if told := r.NextAction + r.Text + string(data); strings.Contains(told, "accept") {
		t.Errorf("the approval is still told: %s", told)
	}
	if string(data) != `{"commit":"0123abcd"}` {
		t.Errorf("the rest of the data is %s", data)
	}
}
