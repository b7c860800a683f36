package config

import "testing"

func TestAJobRunsAtCommitUnlessItSaysOtherwise(t *testing.T) {
	c, err := Parse([]byte("[jobs]\nlint = 'a'\ntypecheck = { run = 'b', at_commit = false }\n"))
	if err != nil {
		t.Fatal(err)
	}
	if !c.Job("lint").AtCommit || c.Job("typecheck").AtCommit {
		t.Errorf("got %+v and %+v", c.Job("lint"), c.Job("typecheck"))
	}
}
