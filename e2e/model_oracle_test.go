package e2e

import (
	"archive/tar"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The oracle shares no code with the product. It puts a set of files in an
// empty folder, with no Git and no store, and runs each job there.

// A checkout is files by their paths.
type checkout map[string]checkedOutFile

type checkedOutFile struct {
	text       string
	executable bool
	// isLink makes text a symlink's target.
	isLink bool
}

// A finding is what one job does on a checkout.
type finding struct {
	// passes is false for a fixer that has something to fix.
	passes bool
	// witness is all that the job saw.
	witness string
}

// A ruling is what the whole gate should make of a checkout.
type ruling struct {
	jobs         map[string]finding
	score, limit float64
}

const modelStandard = "standards.score"

// Fixers come last, so that every other job sees the files as they were given.
var (
	modelJobs    = []string{"build", "lint", "test", "scopes.web", "format", "generated.copy"}
	modelFixers  = modelJobs[4:]
	modelCommand = regexp.MustCompile(`(?m)^(?:jobs\.)?(\S+) = .*(?:run|gate) = '(.*)'`)
	modelLimit   = regexp.MustCompile(`limit = (\d+)`)
)

// onDisk reads a worktree without asking Git, so no index flag can hide a file.
func (h *history) onDisk(dir string) checkout {
	files := checkout{}
	h.check(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".git" && entry.IsDir():
			return fs.SkipDir
		case path == ".git" || path == "out" || entry.IsDir() || slices.Contains(worldIgnored, path):
			return nil
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(filepath.Join(dir, path))
			files[path] = checkedOutFile{text: target, isLink: true}
			return err
		}
		info, err := entry.Info()
		h.check(err)
		text, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = checkedOutFile{text: string(text), executable: info.Mode()&0o100 != 0}
		return err
	}))
	return files
}

func (h *history) inCommit(commit string) checkout {
	files, archive := checkout{}, tar.NewReader(strings.NewReader(h.git(h.main, "archive", commit)))
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return files
		}
		if h.check(err); header.Typeflag == tar.TypeReg {
			text, err := io.ReadAll(archive)
			h.check(err)
			files[header.Name] = checkedOutFile{text: string(text), executable: header.Mode&0o100 != 0}
		} else if header.Typeflag == tar.TypeSymlink {
			files[header.Name] = checkedOutFile{text: header.Linkname, isLink: true}
		}
	}
}

func (h *history) write(dir string, files checkout) {
	for path, file := range files {
		path, mode := filepath.Join(dir, path), fs.FileMode(0o644)
		if file.executable {
			mode = 0o755
		}
		h.check(os.MkdirAll(filepath.Dir(path), 0o755))
		if file.isLink {
			h.check(os.RemoveAll(path))
			h.check(os.Symlink(file.text, path))
			continue
		}
		h.check(os.WriteFile(path, []byte(file.text), mode))
		h.check(os.Chmod(path, mode))
	}
}

// rule runs the jobs, once for each distinct checkout and environment.
func (h *history) rule(files checkout) ruling {
	question := fmt.Sprint(h.flavour, files)
	if known, found := h.rulings[question]; found {
		return known
	}
	dir, log := filepath.Join(h.dir, "plain"), filepath.Join(h.dir, "plain-witness")
	h.check(os.RemoveAll(dir))
	h.write(dir, files)
	r, commands := ruling{jobs: map[string]finding{}, limit: h.limitIn(files)}, map[string]string{}
	for _, match := range modelCommand.FindAllStringSubmatch(files["discern.toml"].text, -1) {
		commands[match[1]] = match[2]
	}
	for _, name := range modelJobs {
		if commands[name] == "" {
			continue
		}
		h.check(os.WriteFile(log, nil, 0o644))
		job := exec.Command("sh", "-c", commands[name])
		job.Dir, job.Env = dir, append(h.environment(), "WITNESSES="+log)
		out, err := job.Output()
		witness, readErr := os.ReadFile(log)
		h.check(readErr)
		found := finding{passes: err == nil, witness: string(witness)}
		if isModelFixer(name) && !maps.Equal(h.onDisk(dir), files) {
			found.passes = false
			h.write(dir, files)
		}
		if r.jobs[name] = found; name == "test" {
			_, _ = fmt.Sscanf(string(out), "DISCERN_METRIC score %g", &r.score)
			r.jobs[modelStandard] = finding{passes: found.passes && r.score >= r.limit, witness: found.witness}
		}
	}
	h.rulings[question] = r
	return r
}

func isModelFixer(name string) bool { return name == modelFixers[0] || name == modelFixers[1] }

func (h *history) limitIn(files checkout) float64 {
	limit, err := strconv.ParseFloat(modelLimit.FindStringSubmatch(files["discern.toml"].text)[1], 64)
	h.check(err)
	return limit
}

// needPass holds the claim that a job passes on some files to the oracle. That
// it would pass is not enough: a real run must have seen the very same.
func (h *history) needPass(claim, name string, files checkout) {
	h.needWitness(claim, name, h.rule(files).jobs[name], files)
}

func (h *history) needWitness(claim, name string, found finding, files checkout) {
	if !found.passes {
		h.disagree("%s, but %s does not pass afresh on %v", claim, name, files)
	}
	witnesses, err := os.ReadFile(h.witnesses)
	if h.check(err); !strings.Contains(string(witnesses), "\n"+found.witness) {
		h.disagree("%s, but no run of %s ever saw: %s", claim, name, found.witness)
	}
}

// needGreen is needPass for every job, on a commit.
func (h *history) needGreen(claim, commit string) checkout {
	files := h.inCommit(commit)
	for name := range h.rule(files).jobs {
		h.needPass(claim+" "+commit, name, files)
	}
	return files
}

// checkSteps holds the steps of a command that worked on files to the oracle.
// If they were edited under the jobs, only the replays can be told in advance.
func (h *history) checkSteps(reply modelReply, files checkout, meddling []string) {
	want, meddled, tested := h.rule(files), meddling != nil, files
	for _, step := range reply.Steps {
		if step.Name == "build" && step.Outcome == "ok" {
			tested = asBuildSaw(files, meddling)
		}
		found, known := want.jobs[step.Name]
		readsTheBuild := step.Name == "test" || step.Name == modelStandard
		switch {
		case step.Name == worldJob:
		case step.Outcome == "replayed" && readsTheBuild:
			h.needPass("a pass was replayed", step.Name, tested)
			h.tally["replays"]++
		case step.Outcome == "replayed":
			h.needPass("a pass was replayed", step.Name, files)
			h.tally["replays"]++
		case meddled || !known:
		case step.Outcome == "ok":
			if !found.passes {
				h.disagree("%s passed, but does not afresh on %v", step.Name, files)
			}
		case step.Outcome == "failed":
			if h.tally["failures"]++; found.passes {
				h.disagree("%s failed, but passes afresh on %v", step.Name, files)
			}
		}
	}
	for _, standard := range reply.Data.Standards {
		if !meddled && standard.Value != want.score {
			h.disagree("the score is given as %v, but is %v", standard.Value, want.score)
		}
	}
}

// checkReceipt holds a worktree's current receipt to its files and its commit.
func (h *history) checkReceipt(dir string) {
	committed := h.needGreen("there is a receipt for", h.head(dir))
	if files := h.onDisk(dir); !maps.Equal(files, committed) {
		h.disagree("there is a current receipt for %v, but the worktree holds %v", committed, files)
	}
	h.tally["receipts"]++
}

// checkTrunk goes through the reflog, so that it misses no value in between.
func (h *history) checkTrunk() {
	values := strings.Fields(h.git(h.main, "log", "--walk-reflogs", "--format=%H", "main", "--"))
	for ; h.trunkValues < len(values); h.trunkValues++ {
		files := h.needGreen("the trunk moved to", values[len(values)-1-h.trunkValues])
		h.needFreshWorld("the trunk moved", files)
		if h.limitIn(files) < h.trunkLimit {
			h.disagree("the trunk's limit slid from %v to %v", h.trunkLimit, h.limitIn(files))
		}
		h.trunkLimit = h.limitIn(files)
		h.tally["trunk values"]++
	}
	if files := h.onDisk(h.main); !maps.Equal(files, h.inCommit(values[0])) {
		h.disagree("the trunk's checkout is not its commit, but %v", files)
	}
}
