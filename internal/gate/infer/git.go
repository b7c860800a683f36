package infer

import (
	"slices"
	"strings"
)

// The parts of a repository that a job may ask about. A ref, or a folder of refs, goes by its own name.
const (
	GitHead    = "HEAD"
	GitBranch  = "branch"
	GitIndex   = "index"
	GitTracked = "tracked files"
	GitConfig  = "config"
	// GitClean is whether anything is uncommitted.
	GitClean = "status"
	GitRefs  = "refs"
	GitTags  = "refs/tags"
	// GitFile comes before the name of another file of the admin directory.
	GitFile = ".git/"
)

// IsGitFile knows the files that say what Git is in the middle of, and how this clone is set up.
func IsGitFile(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	if strings.HasSuffix(top, "_HEAD") {
		return true
	}
	return slices.Contains([]string{"rebase-merge", "rebase-apply", "shallow", "hooks"}, top) || name == "info/exclude"
}

// GitParts says which parts of the repository decide what Git answers to some arguments. It also says
// whether any other ref could. A command that it does not know may depend on everything.
func GitParts(args []string) (parts []string, readsRefs bool) {
	verb, rest := gitVerb(args)
	switch verb {
	case "", "version", "hash-object", "init", "var", "stripspace", "check-ref-format":
		return nil, false
	case "config", "remote":
		return []string{GitConfig}, false
	case "check-ignore", "check-attr":
		return []string{GitTracked}, false
	case "ls-files":
		return lsFilesParts(rest), false
	case "grep":
		if !hasOption(rest, "--cached") && len(operands(rest)) <= 1 {
			return []string{GitTracked}, false
		}
		return []string{GitIndex, GitHead}, true
	case "rev-parse":
		return revParseParts(rest)
	case "describe":
		if hasOption(rest, "--dirty") {
			return []string{GitHead, GitTags, GitClean}, hasOption(rest, "--all")
		}
		return []string{GitHead, GitTags}, hasOption(rest, "--all")
	case "diff", "diff-files":
		if !hasOption(rest, "--cached", "--staged") && len(operands(rest)) == 0 {
			return []string{GitIndex}, false
		}
		return []string{GitIndex, GitHead}, true
	case "clone", "log", "rev-list", "merge-base", "ls-tree", "diff-tree", "shortlog":
		return withBranchIfShown([]string{GitHead}, rest), true
	}
	return []string{GitHead, GitBranch, GitIndex}, true
}

// gitVerb passes over Git's own options.
func gitVerb(args []string) (verb string, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		width := 1
		if slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree", "--namespace"}, args[0]) {
			width = min(2, len(args))
		}
		args = args[width:]
	}
	if len(args) == 0 {
		return "", nil
	}
	return args[0], args[1:]
}

func lsFilesParts(args []string) []string {
	for _, arg := range args {
		option, _, _ := strings.Cut(arg, "=")
		isOfNames := strings.Trim(option, "-zcoi") == "" || slices.Contains([]string{
			"--cached", "--others", "--ignored", "--exclude", "--exclude-standard", "--full-name", "--directory",
			"--error-unmatch", "--deduplicate", "--recurse-submodules", "-x",
		}, option)
		if strings.HasPrefix(arg, "-") && !isOfNames {
			return []string{GitIndex}
		}
	}
	return []string{GitTracked}
}

func revParseParts(args []string) (parts []string, readsRefs bool) {
	asksForPlace := func(arg string) bool {
		isPlace := strings.HasPrefix(arg, "--show-") || strings.HasPrefix(arg, "--is-inside-")
		return isPlace || strings.HasSuffix(arg, "-dir")
	}
	if !slices.ContainsFunc(args, func(arg string) bool { return !asksForPlace(arg) }) {
		return nil, false
	}
	if hasOption(args, "--abbrev-ref", "--symbolic") {
		return []string{GitHead, GitBranch}, true
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, ":") }) {
		return []string{GitHead, GitIndex}, true
	}
	return withBranchIfShown([]string{GitHead}, args), true
}

// withBranchIfShown knows the ways in which a log names the branch, or goes by its upstream.
func withBranchIfShown(parts, args []string) []string {
	joined := strings.Join(args, " ")
	shows := func(sign string) bool { return strings.Contains(joined, sign) }
	if slices.ContainsFunc([]string{"decorate", "%d", "%D", "%S", "@{"}, shows) {
		return append(parts, GitBranch)
	}
	return parts
}

func hasOption(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(arg, option) })
	})
}

// operands are the words before any "--" that are no options, and so may name commits.
func operands(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// GitAskedBy lists the parts of the repository that a job's commands show it to ask about.
func (j *Job) GitAskedBy() (parts []string) {
	if j.Use.AsksWhatIsStaged {
		parts = append(parts, GitHead, GitIndex)
	}
	for _, args := range j.Use.GitCalls {
		own, readsRefs := GitParts(args)
		parts = append(parts, own...)
		if readsRefs && !KeepsToHead(args) {
			parts = append(parts, GitRefs)
		}
	}
	return sortedSet(parts)
}

// KeepsToHead reports whether a call names no commit but by HEAD.
func KeepsToHead(args []string) bool {
	verb, rest := gitVerb(args)
	if !slices.Contains([]string{"log", "show", "rev-parse", "rev-list", "diff", "status"}, verb) {
		return false
	}
	if hasOption(rest, "--all", "--branches", "--tags", "--remotes", "--decorate") {
		return false
	}
	return !slices.ContainsFunc(operands(rest), func(word string) bool {
		return strings.Trim(strings.ReplaceAll(word, "HEAD", ""), "~^.0123456789") != ""
	})
}
