package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestGettingStarted runs the page's commands in one shell, and holds each to
// the output that the page shows.
func TestGettingStarted(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(sourceDir, "docs", "getting-started.md"))
	if err != nil {
		t.Fatal(err)
	}
	var script, shown strings.Builder
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(block[1]) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				script.WriteString("echo '$'\n" + command)
				line = "$\n"
			}
			shown.WriteString(line)
		}
	}
	dir := t.TempDir()
	shell := exec.Command("sh", "-ec", script.String())
	if shell.Env, err = isolatedEnv(dir); err != nil {
		t.Fatal(err)
	}
	shell.Dir = dir
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got, want := byCommand(strings.ReplaceAll(string(out), dir, "/home/you")), byCommand(shown.String())
	if len(want) < 10 || !slices.Equal(got, want) {
		t.Errorf("the commands printed:\n%s\nbut the page shows:\n%s", out, shown.String())
	}
}

// byCommand splits a transcript, without what varies: ids, times, ports, and
// the order in which parallel jobs end.
func byCommand(transcript string) []string {
	varying := regexp.MustCompile(`, [0-9.]+m?s saved|\b([0-9a-f]{10}|[0-9.]+m?s|[0-9]{5})\b`)
	outputs := strings.Split(varying.ReplaceAllString(transcript, ""), "$\n")
	for i, output := range outputs {
		outputs[i] = strings.Join(slices.Sorted(strings.Lines(output)), "")
	}
	return outputs
}
