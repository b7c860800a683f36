// Package e2e tests the built executables on real Git.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The suite's folders, set once by TestMain.
var (
	// sourceDir is the checkout.
	sourceDir string
	// suiteDir is a discern-test-* folder that holds all that the tests make.
	suiteDir string
	// binDir holds the executables under test.
	binDir string
)

// programs are run by scripts as executables of their own. Test files add to it.
var programs = map[string]func(){}

func TestMain(m *testing.M) { testscript.Main(suite{m}, programs) }

type suite struct{ *testing.M }

func (s suite) Run() int {
	err := makeSuiteDir()
	defer os.RemoveAll(suiteDir)
	if err == nil {
		err = selectSuite()
	}
	if err == nil {
		err = buildTools()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return s.M.Run()
}

func makeSuiteDir() (err error) {
	if sourceDir, err = filepath.Abs(".."); err != nil {
		return err
	}
	if suiteDir, err = os.MkdirTemp("", "discern-test-"); err != nil {
		return err
	}
	if suiteDir, err = filepath.EvalSymlinks(suiteDir); err != nil {
		return err
	}
	return os.Setenv("TMPDIR", suiteDir)
}

// buildTools fills binDir. E2E_COVERDIR asks for tools that write counters there.
func buildTools() error {
	binDir = filepath.Join(suiteDir, "bin")
	if os.Getenv("E2E_COVERDIR") != "" {
		return today().build("BUILDFLAGS=-cover")
	}
	// In the checkout's own folder, Go links only the tools that have changed.
	// The tests use a copy, so that a later build does not disturb them.
	shipped := edition{sourceDir, filepath.Join(sourceDir, "bin")}
	if err := shipped.build(); err != nil {
		return err
	}
	return os.CopyFS(binDir, os.DirFS(shipped.bin))
}

// build uses today's Makefile, so the tools are built as they are shipped.
func (e edition) build(variables ...string) error {
	args := []string{"-f", filepath.Join(sourceDir, "Makefile"), "build", "BIN=" + e.bin}
	build := exec.Command("make", append(args, variables...)...)
	build.Dir = e.source
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the tools: %w\n%s", err, out)
	}
	return nil
}

// isolatedEnv is the whole environment of a test that works in dir: nothing of
// the developer's Git settings, and a temp directory of its own.
func isolatedEnv(dir string) ([]string, error) {
	home, temp := filepath.Join(dir, ".home"), filepath.Join(dir, ".tmp")
	for _, folder := range []string{home, temp} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
	}
	const gitconfig = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" +
		"[protocol \"file\"]\nallow = always\n[advice]\ndetachedHead = false\n[maintenance]\nauto = false\n[gc]\nauto = 0\n"
	return []string{
		"PATH=" + binDir + ":" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + temp, "LC_ALL=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + suiteDir, "GOCOVERDIR=" + os.Getenv("E2E_COVERDIR"),
		"GOCACHE=" + goCache(), "GOTOOLCHAIN=local",
	}, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitconfig), 0o644)
}
