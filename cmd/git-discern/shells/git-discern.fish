# Completion of `git discern` for fish. It adds rules to git's, so it belongs
# in conf.d: not every fish looks for the completions of a Git extension.
function __git_discern_candidates
    set -l words (commandline -opc)
    set -l at (contains -i -- discern $words); or return
    set -l typed (commandline -ct | string unescape)
    command git $words[2..$at] __complete $words[(math $at + 1)..] "$typed" 2>/dev/null
end

complete -c git -f -n __fish_git_needs_command -a discern -d "Run the project's gate"
complete -c git -f -n '__fish_git_using_command discern' -a '(__git_discern_candidates)'
