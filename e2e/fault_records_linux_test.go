package e2e

// These cases write the records that later commands trust:
// results, installs, saved files, and where a task's work begins.

// faultGate has an install, a build that declares no outputs, and a test that is red unless both are up to date.
const faultGate = `[repository]
ensure = "cp notes installed.log"

[jobs]
build = "cat installed.log edited >built.log"
test  = "cat notes edited | cmp - built.log"
`

// faultGateFollows edits what each job reads, so that a record which a fault left incomplete would show.
const faultGateFollows = `git discern done --json | grep -q '"gate_ran":false'
	for file in edited notes; do
		echo more >>$file; git commit -qam more; git discern done; cat notes edited | cmp - built.log
	done`

// faultLandChild lands the task child, after which the trunk must have just these of the stack's files.
func faultLandChild(files string) string {
	return `git reset -q --hard; test ! -d ../repo.worktrees/child || git discern accept child
		test "$(echo $(git ls-tree --name-only main child parent withdrawn))" = '` + files + `'`
}

var recordFaultCases = []faultCase{
	{
		name: "done", config: faultGate, command: "done", ends: []string{""},
		safe: "grep -q secret .env", then: faultGateFollows,
	},
	{
		name: "start_child", config: faultConfig, command: "start child --from parent", ends: []string{"", "name_taken"},
		prepare: func(s *faultSite) { s.task("parent", "echo >withdrawn") },
		safe:    faultHolds("parent"),
		then: `(cd ../repo.worktrees/child; echo >child; git add child; git commit -qm child)
			(cd ../repo.worktrees/parent; git mv withdrawn parent; git commit -q --amend -m parent)
			(cd ../repo.worktrees/child; git discern update); ` + faultLandChild("child parent"),
	},
	{
		name: "update_child", config: faultConfig, command: "update -C ../repo.worktrees/child", ends: []string{""},
		prepare: faultStack, safe: faultHolds("parent child"), then: faultLandChild("child parent"),
	},
	{
		name: "accept_parent", config: faultConfig, command: "accept parent --squash", ends: []string{"", "unknown_name"},
		prepare: func(s *faultSite) {
			faultStack(s)
			s.sh("repo.worktrees/parent", "echo one >.env; git discern done")
		},
		safe: faultHolds("parent child") + `
			cat ../repo.worktrees/parent/.env .git/discern/saved/*/.env 2>/dev/null | grep -q one`,
		then: faultLandChild("child parent"),
	},
	{
		name: "drop_parent", config: faultConfig, command: "worktree drop --force parent", ends: []string{"", "unknown_name"},
		prepare: faultStack, safe: faultHolds("child"), then: faultLandChild("child"),
	},
	{
		name: "prune", config: faultConfig, command: "worktree prune", ends: []string{""},
		prepare: func(s *faultSite) {
			s.sh(s.task("deleted", "echo >deleted"), `echo one >staged; git add staged; rm -rf "$PWD"`)
			s.sh(s.task("moved", "echo >moved"), `echo one >.env; mv "$PWD" ../../elsewhere`)
			s.sh("repo", `for day in 20200101 29990101; do
				folder=.git/discern/saved/old-$day-000000.000-for-30-days; mkdir -p $folder; echo one >$folder/.env
			done`)
		},
		safe: faultHolds("deleted moved") + `; grep -q one ../elsewhere/.env; grep -q one .git/discern/saved/old-2999*/.env
			test -d .git/worktrees/moved`,
		then: `git show "$(git for-each-ref --count=1 --format='%(refname)' refs/discern/dropped):staged" | grep -q one`,
	},
}
