package hosts

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// merge applies put, and checks what holds for every host file. It reports
// false if the file was refused, or already had something of the tools'.
func merge(t *testing.T, source string, put, remove edit) (merged, restored string, ok bool) {
	t.Helper()
	merged, f := put.apply(source)
	if f != nil {
		if f.line < 1 || f.column < 1 {
			t.Fatalf("refused with no position: %v", f)
		}
		return "", "", false
	}
	if again, f := put.apply(merged); f != nil || again != merged {
		t.Fatalf("a second merge changed\n%q to\n%q (%v)", merged, again, f)
	}
	if strings.HasPrefix(source, bom) != strings.HasPrefix(merged, bom) {
		t.Fatalf("the BOM changed: %q", merged)
	}
	if restored, f = remove.apply(merged); f != nil {
		t.Fatalf("cannot remove from %q: %v", merged, f)
	}
	before, _ := remove.apply(source)
	return merged, restored, before == source && source != bom
}

func FuzzMarkedBlock(f *testing.F) {
	for _, source := range []string{
		"", "\n", "Mine.", "Mine.\n", "Mine.\n\n\n", bom + "a\r\nb\r\n", "a\r\nb", "a\nb\r\n", "a\r", "\r\n",
		beginMark, endMark + "\n" + beginMark, "a\n" + beginMark + "\nold\n" + endMark + "\nb\n", "see `" + beginMark + "`\n",
	} {
		f.Add(source, "Never round.")
		f.Add(source, endMark+"\r\n"+guidanceMark+"\n"+beginMark)
	}
	f.Fuzz(func(t *testing.T, source, written string) {
		if strings.Contains(written, "\x00") {
			t.Skip("ReadSources refuses it")
		}
		guidance := withoutMarks(prose([]byte(written)))
		merged, restored, fresh := merge(t, source, putBlock("Built in.", guidance), removeBlock)
		if fresh && restored != source {
			t.Fatalf("%q came back as %q", source, restored)
		}
		if found, _ := findBlock(strings.TrimPrefix(merged, bom)); merged != "" && !sameProse(found.guidance, guidance) {
			t.Fatalf("the guidance %q reads back as %q", guidance, found.guidance)
		}
	})
}

func TestBlockIsReplacedWhereItStands(t *testing.T) {
	got, _ := putBlock("New.", "")("Before.\n" + beginMark + "\nOld.\n" + endMark + "\nAfter.\n")
	if want := "Before.\n" + beginMark + "\n\nNew.\n\n" + endMark + "\nAfter.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOwnersImportIsEnough(t *testing.T) {
	const source = "See @AGENTS.md for the rest.\n"
	if got, _ := putImport("@AGENTS.md")(source); got != source {
		t.Errorf("got %q", got)
	}
}

// meaning is a file's value without the empty containers that removal may take along.
func meaning(t *testing.T, source string) any {
	t.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(source, bom)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil && strings.Trim(source, jsonSpace+bom) != "" {
		t.Fatalf("%q: %v", source, err)
	}
	var prune func(any) any
	prune = func(value any) any {
		switch container := value.(type) {
		case map[string]any:
			for key, item := range container {
				if prune(item) == nil {
					delete(container, key)
				}
			}
			if len(container) == 0 {
				return nil
			}
		case []any:
			if len(container) == 0 {
				return nil
			}
		}
		return value
	}
	return prune(value)
}

func FuzzJSONMerge(f *testing.F) {
	for _, source := range []string{
		"", "{}", " \n", "[]", "{", `{"a":1,}`, `{"hooks":null}`, `{"hooks":{"SessionStart":[]},"mcpServers":{ }}`,
		bom + "{\r\n\t\"a\": [1e999, \"\\u00e9\"]\r\n}\r\n", `{"hooks":{"Stop":[1,{"hooks":3}]},"mcpServers":{"x":{}}}`,
		`{"hooks":{"SessionStart":[{"hooks":[{"command":"git discern worktree ensure","timeout":1},{"command":"mine"}]}]}}`,
		`{"mcpServers":{"discern":{"command":"mine"}}}`, "{ \"a\"\n:\n1\n, \"a\": 2 }",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, pair := range [][2]edit{{putHook(time.Hour), removeHook}, {claudeServer.put(day, nil), claudeServer.remove}} {
			merged, restored, fresh := merge(t, source, pair[0], pair[1])
			if !fresh || restored == source {
				continue
			}
			// Only an empty container can be lost, and Change.Original keeps that.
			if !reflect.DeepEqual(meaning(t, source), meaning(t, restored)) && !hasDuplicateKeys(source) {
				t.Fatalf("%q, merged to %q, came back as %q", source, merged, restored)
			}
			if compact := strings.Join(strings.Fields(source), ""); meaning(t, source) != nil && !strings.Contains(compact, "{}") && !strings.Contains(compact, "[]") {
				t.Fatalf("%q came back as %q", source, restored)
			}
		}
		if cleared, f := removeDevRites.apply(source); f == nil && len(devRitesCommands(cleared)) > 0 {
			t.Fatalf("hooks are left in %q", cleared)
		}
	})
}

func hasDuplicateKeys(source string) bool {
	return strings.Count(source, `"hooks"`) > 1 || strings.Count(source, `"mcpServers"`) > 1
}

func FuzzTOMLMerge(f *testing.F) {
	for _, source := range []string{
		"", "a = 1", "# Mine\n", bom + "a = 1\r\n", "[mcp_servers.x]\ncommand = 'x'\n", "mcp_servers = {}\n", "mcp_servers.x.command = 'x'\n",
		"a = '''\n[mcp_servers.discern]\n'''\n", "[mcp_servers.discern]\ncommand = 'mine'\n", "a = 1\na = 2\n", "[[mcp_servers]]\n", "a = ",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, restored, fresh := merge(t, source, codexServer.put(day, []string{"CC"}), codexServer.remove); fresh && restored != source {
			t.Fatalf("%q came back as %q", source, restored)
		}
	})
}

func TestServerIsRemovedFromAmongLaterTables(t *testing.T) {
	got, f := removeTOMLServer("a = 1\n\n[mcp_servers.discern]\ncommand = 'git'\nargs = [\n  'discern', 'mcp',\n] # Ours.\n\n" +
		"# Mine.\n[mine]\nb = 2\n\n[mcp_servers.discern.tools.discern_done]\napproval_mode = 'approve'\n")
	if want := "a = 1\n\n# Mine.\n[mine]\nb = 2\n"; got != want || f != nil {
		t.Errorf("got %q (%v), want %q", got, f, want)
	}
}

func TestImportInCodeOrACommentIsNone(t *testing.T) {
	for source, want := range map[string]bool{
		"```\n@AGENTS.md\n```\n":              false,
		"~~~md\r\n@AGENTS.md\r\n~~~\r\n":      false,
		"````\n```\n@AGENTS.md\n```\n````\n":  false,
		"Write `see @AGENTS.md here`.\n":      false,
		"<!--\n@AGENTS.md\n-->\n":             false,
		"```sh\nmake\n```\n@AGENTS.md\n":      true,
		"```make``` first.\n\n@./AGENTS.md\n": true,
	} {
		merged, _ := putImport("@AGENTS.md")(source)
		if importsAgents(source) != want || !importsAgents(merged) {
			t.Errorf("%q became %q", source, merged)
		}
	}
}

func TestFirstReleasesHookIsUpgradedOnlyIfUnedited(t *testing.T) {
	const group = `{"hooks":{"SessionStart":[{%s"hooks":[{"type":"command","command":"git discern worktree ensure"%s}]}]}}`
	fresh, _ := putHook(time.Hour)("")
	if got, _ := putHook(time.Hour)(fmt.Sprintf(group, "", `,"timeout":3600`)); got != fresh {
		t.Errorf("got %s", got)
	}
	for _, mine := range []string{fmt.Sprintf(group, "", ""), fmt.Sprintf(group, `"matcher":"startup",`, `,"timeout":3600`)} {
		if got, _ := putHook(time.Hour)(mine); got != mine || originOfHooks(mine) == written {
			t.Errorf("%s became %s", mine, got)
		}
	}
}
