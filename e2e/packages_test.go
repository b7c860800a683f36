package e2e

import (
	"bytes"
	"cmp"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func init() {
	commands["go-modules"] = shareModules
	commands["release-clone"] = cloneRelease
	commands["portable"] = checkPortable
	commands["module-proxy"] = makeModuleProxy
	commands["without-tools"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("PATH", pathWithoutTools(ts))
	}
}

func pathWithoutTools(ts *testscript.TestScript) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "git-discern"))
		return err == nil
	}), ":")
}

// makeModuleProxy is `module-proxy DIR VERSION`: have Go get this module from a folder, zipped as a
// proxy would, and the others from the developer's module cache. The script gets a cache of its own.
func makeModuleProxy(ts *testscript.TestScript, _ bool, args []string) {
	version := module.Version{Path: "github.com/git-discern/git-discern", Version: args[1]}
	proxy := filepath.Join(ts.Getenv("WORK"), "proxy")
	dir := filepath.Join(proxy, version.Path, "@v")
	ts.Check(os.MkdirAll(dir, 0o755))
	var zipped bytes.Buffer
	ts.Check(zip.CreateFromDir(&zipped, version, ts.MkAbs(args[0])))
	for name, content := range map[string]string{
		"list":            args[1] + "\n",
		args[1] + ".info": `{"Version": "` + args[1] + `"}`,
		args[1] + ".mod":  ts.ReadFile(filepath.Join(args[0], "go.mod")),
		args[1] + ".zip":  zipped.String(),
	} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	// The workspace may have chosen other versions than the module alone does.
	runShell(ts, false, []string{`cd "$0" && GOWORK=off go list -deps ./cmd/... >/dev/null`, args[0]})
	ts.Setenv("GOPROXY", "file://"+proxy+",file://"+ts.Getenv("GOMODCACHE")+"/cache/download")
	ts.Setenv("GOMODCACHE", filepath.Join(ts.Getenv("WORK"), "modules"))
	ts.Setenv("GOSUMDB", "off")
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
	ts.Setenv("PATH", pathWithoutTools(ts))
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
