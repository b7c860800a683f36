package config

import "testing"

func TestSetReplacesAList(t *testing.T) {
	for source, want := range map[string]string{
		"[project]\nagents = [] # Mine.\n":                      "[project]\nagents = [\"codex\"] # Mine.\n",
		"\ufeffproject.agents = [\r\n  'a]', # ]\r\n]\r\n":      "\ufeffproject.agents = [\"codex\"]\r\n",
		"project = { agents = ['cursor'], name = 'x' }\n":       "project = { agents = [\"codex\"], name = 'x' }\n",
		"[project]\nagents = 'cursor'\nsingle_writer = false\n": "[project]\nagents = [\"codex\"]\nsingle_writer = false\n",
	} {
		if got, err := Set([]byte(source), `["codex"]`, "project", "agents"); string(got) != want {
			t.Errorf("%q became %q (%v)", source, got, err)
		}
	}
}
