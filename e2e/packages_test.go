package e2e

import (
	"cmp"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["go-modules"] = shareModules
	commands["release-clone"] = cloneRelease
	commands["portable"] = checkPortable
}

// shareModules is `go-modules`: let the script build this module, with the
// developer's module cache.
func shareModules(ts *testscript.TestScript, _ bool, _ []string) {
	for _, name := range []string{"GOMODCACHE", "GOPROXY", "GOSUMDB"} {
		value, err := exec.Command("go", "env", name).Output()
		ts.Check(err)
		ts.Setenv(name, strings.TrimSpace(string(value)))
	}
}

// cloneRelease is `release-clone DIR`: clone, from a Git URL, the source as it
// is on disk, tagged v1.2.3. What follows builds everything again, so it runs
// only when E2E_PACKAGES is set. PLATFORMS narrows it as it does make.
func cloneRelease(ts *testscript.TestScript, _ bool, args []string) {
	if os.Getenv("E2E_PACKAGES") == "" {
		scriptT(ts).Skip("set E2E_PACKAGES=1 to test packages and installs")
	}
	shareModules(ts, false, nil)
	ts.Setenv("PLATFORMS", cmp.Or(os.Getenv("PLATFORMS"), "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"))
	// Only what the script installs may be found.
	ts.Setenv("PATH", strings.Join(slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "git-discern"))
		return err == nil
	}), ":"))
	runShell(ts, false, []string{`
		origin=$WORK/origin.git
		if [ ! -d "$origin" ]; then
			git init --quiet --bare "$origin"
			git -C "$SOURCE" --git-dir="$origin" --work-tree=. add --all
			git -C "$SOURCE" --git-dir="$origin" --work-tree=. commit --quiet --message Release
			git -C "$origin" tag v1.2.3
		fi
		git clone --quiet "file://$origin" "$0"`, args[0]})
}

// checkPortable is `portable PATTERN`: each file is a static, stripped Linux
// executable that holds no path of the machine that built it.
func checkPortable(ts *testscript.TestScript, _ bool, args []string) {
	paths, _ := filepath.Glob(ts.MkAbs(args[0]))
	if len(paths) == 0 {
		ts.Fatalf("nothing matches %s", args[0])
	}
	for _, path := range paths {
		content := ts.ReadFile(path)
		file, err := elf.NewFile(strings.NewReader(content))
		ts.Check(err)
		for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
			if file.Section(section) != nil {
				ts.Fatalf("%s has the section %s", path, section)
			}
		}
		if strings.Contains(content, suiteDir) || strings.Contains(content, ts.Getenv("GOMODCACHE")) {
			ts.Fatalf("%s holds a path of this machine", path)
		}
	}
}
