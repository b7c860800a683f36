package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
	"github.com/git-discern/git-discern/internal/project/document"
)

func huskyFiles(tree detect.Tree) (files []string) {
	for _, name := range unique(append([]string{atCommit}, config.HookNames()...)) {
		if _, found := slices.BinarySearch(tree.Paths(), ".husky/"+name); found {
			files = append(files, ".husky/"+name)
		}
	}
	return files
}

func readHusky(im *Import) error {
	content, _ := im.tree.Files(im.Path)
	if len(content) > document.MaxBytes {
		return &document.Flaw{Line: 1, Problem: "the file is past the limit of 1 MiB"}
	}
	// Before version 9, each script began by loading husky.
	preamble := regexp.MustCompile(`(?m)^(#!.*|\. .*husky\.sh"?)\n`)
	script := preamble.ReplaceAllString(string(document.PlainText(content)), "")
	im.placeScript(path.Base(im.Path), strings.TrimSpace(script))
	return nil
}

// placeScript takes a hook that stops at the first command that fails. Unless it is a plain list
// of commands, it stays whole.
func (im *Import) placeScript(hook, script string) {
	commands, isList := detect.Commands(script)
	if !isList {
		const why = "it is more than a list of commands"
		im.place(hook, []*step{{label: hook, job: detect.Job{Run: script}, needsHook: why}})
		return
	}
	var steps []*step
	for _, command := range commands {
		steps = append(steps, &step{label: hook + ": " + command, job: detect.Job{Name: programOf(command), Run: command}})
	}
	im.place(hook, inSequence(steps))
}

func simpleGitFiles(tree detect.Tree) []string {
	files := configured(tree, simpleGit, ".simple-git-hooks.*", "simple-git-hooks.*")
	return slices.DeleteFunc(files, func(name string) bool { return strings.Contains(name, "/") })
}

func readSimpleGitHooks(im *Import) error {
	root, err := im.parseOwn()
	if err != nil {
		return err
	}
	other := settings{}
	for name, command := range document.Pairs(root) {
		if slices.Contains(config.HookNames(), name) {
			im.placeScript(name, withLastStatus(strings.TrimSpace(command.Value)))
		} else {
			other[name] = *command
		}
	}
	im.omitSettings("", other, "preserveUnused")
	return nil
}
