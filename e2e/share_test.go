package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["team"], commands["clone"], commands["forge"] = makeTeam, cloneAnew, forgeOutputs
}

// makeTeam is `team DIR`: make DIR a repository that enrols $WORK/ann as Ann, push it to $WORK/origin.git, and go there.
func makeTeam(ts *testscript.TestScript, _ bool, args []string) {
	commands["need"](ts, false, []string{"ssh-keygen"})
	makeRepo(ts, false, args)
	runShell(ts, false, []string{`ssh-keygen -q -t ed25519 -N '' -f "$WORK/ann"
		git init -q --bare "$WORK/origin.git"
		git remote add origin "$WORK/origin.git"
		git discern share init --key "$WORK/ann" --name Ann
		grep -q ^timeout discern.toml || echo 'timeout = "1m"' >>discern.toml
		git add --all; git commit -qm Share; git push -qu origin main`})
}

// cloneAnew is `clone [FLAG…]`: go to a fresh clone of $WORK/origin.git.
func cloneAnew(ts *testscript.TestScript, _ bool, flags []string) {
	dir, err := os.MkdirTemp(ts.Getenv("WORK"), "clone")
	ts.Check(err)
	ts.Check(ts.Exec("git", append([]string{"clone", "--quiet", "file://" + ts.Getenv("WORK") + "/origin.git", dir}, flags...)...))
	ts.Check(ts.Chdir(dir))
}

// forgeOutputs is `forge FILES`: as a signer gone bad, make nginx's only record
// name a manifest with this JSON list of files. It goes by the manual's
// description of the format, and uses none of the product's code.
func forgeOutputs(ts *testscript.TestScript, _ bool, args []string) {
	store := filepath.Join(ts.Getenv("WORK"), "cache/app")
	envelope := func(data []byte) []byte {
		return fmt.Appendf(nil, `{"format":1,"crc":%d,"data":%s}`+"\n", crc32.ChecksumIEEE(data), data)
	}
	put := func(blob []byte) []byte {
		digest := fmt.Appendf(nil, "%x", sha256.Sum256(blob))
		ts.Check(os.WriteFile(filepath.Join(store, "cas", string(digest)), blob, 0o644))
		return digest
	}
	entries, _ := filepath.Glob(filepath.Join(store, "ac/*"))
	old := regexp.MustCompile(`[0-9a-f]{64}`).FindAllString(ts.ReadFile(entries[0]), 2)[1]
	data := regexp.MustCompile(`"data":(.*)}\n`).FindSubmatch([]byte(ts.ReadFile(filepath.Join(store, "cas", old))))[1]
	manifest := put(envelope([]byte(`{"files":` + args[0] + `}`)))
	line := envelope(regexp.MustCompile(`"outputs":"\w+"`).ReplaceAll(data, fmt.Appendf(nil, `"outputs":%q`, manifest)))
	ts.Setenv("LINE", string(line))
	runShell(ts, false, []string{`printf %s "$LINE" | ssh-keygen -q -Y sign -n git-discern-share -f "$WORK/ann"`})
	forged := put(append(line, ts.ReadFile("stdout")...))
	for _, entry := range entries {
		ts.Check(os.WriteFile(entry, bytes.Replace([]byte(ts.ReadFile(entry)), []byte(old), forged, 1), 0o644))
	}
}
