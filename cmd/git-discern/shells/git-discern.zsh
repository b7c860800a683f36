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

# Loaded from fpath, this file is the body of the first call.
if [[ $funcstack[1] == _git-discern ]]; then
	_git-discern "$@"
fi
