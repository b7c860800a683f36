package main

import (
	"fmt"
	"go/token"
	"strings"
)

// errorReference takes each code's meaning from its comment, and refuses a code that has none.
func errorReference(s *source) string {
	var p page
	p.begin("Exit statuses and error codes", "A failure's code is the field `error` of its [JSON](json.md).")
	p.heading("Exit statuses")
	p.definitions("Status", exitStatuses())
	for _, group := range s.groups("internal/base/result", token.CONST) {
		codes := group.constants("Code")
		if len(codes) == 0 {
			continue
		}
		for _, code := range codes {
			if code.meaning == "" {
				s.fail(fmt.Errorf("the error code %s needs a comment that says what it means", code.term))
			}
		}
		p.heading(strings.TrimSuffix(group.comment, "."))
		p.definitions("Code", codes)
	}
	return p.String()
}
