package config

import "strings"

// A Hook is an entry of [hooks]: commands that Git runs at an event, outside the gate.
type Hook struct {
	Name string
	Run  []string
}

// HookNames lists the hooks that Git runs in a worktree, as githooks(5) names them.
func HookNames() []string {
	return strings.Fields(`pre-push pre-commit post-checkout commit-msg prepare-commit-msg post-commit
		pre-merge-commit post-merge pre-rebase post-rewrite applypatch-msg pre-applypatch post-applypatch
		pre-auto-gc post-index-change reference-transaction sendemail-validate
		p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit`)
}

// HookCommands returns the commands that [hooks] has for a hook.
func (c *Config) HookCommands(name string) []string {
	for _, hook := range c.Hooks {
		if hook.Name == name {
			return hook.Run
		}
	}
	return nil
}

func (c *Config) hookKeys() value {
	var fields []field
	for _, name := range HookNames() {
		var run []string
		enrol := func(*decoder, *node) {
			if len(run) > 0 {
				c.Hooks = append(c.Hooks, Hook{name, run})
			}
		}
		fields = append(fields, field{name, "Commands for this Git hook.", commands(&run).then(enrol)})
	}
	return table(strict, fields...)
}
