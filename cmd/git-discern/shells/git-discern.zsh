#compdef git-discern
#description run the project's gate, and land what passes it

# Completion of `git discern` for zsh, whose own _git calls this function.
_git-discern() {
	local -a candidates
	candidates=(${(f)"$(git discern __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
	if (( $#candidates )); then
		compadd -a candidates
	else
		_default
	fi
}

if [[ $funcstack[1] == _git-discern ]]; then
	# Loaded from fpath, this file is the body of the first call.
	_git-discern "$@"
else
	# Sourced, it must itself add "discern" to the commands that git offers.
	() {
		local -a others
		zstyle -a ':completion:*:*:git:*' user-commands others
		zstyle ':completion:*:*:git:*' user-commands ${others:#discern:*} "discern:run the project's gate"
	}
fi
