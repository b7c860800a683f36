# Completion of `git discern` for bash. Git's own completion calls this function,
# and provides words, cword, cur and __git, which honours `git -C DIR`.
# shellcheck shell=bash disable=SC2154
_git_discern() {
	local first=$((${__git_cmd_idx:-1} + 1)) candidate
	# Readline replaces only what follows the last = or : of the word.
	local kept=${cur%"${cur##*[=:]}"}
	COMPREPLY=()
	while IFS= read -r candidate; do
		printf -v candidate '%q ' "${candidate#"$kept"}"
		COMPREPLY+=("$candidate")
	done < <(__git discern __complete "${words[@]:first:cword-first}" "${cur//\\/}")
}
