package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An mcpRig is a repository, and the official client connected to one server.
type mcpRig struct {
	*testing.T
	dir, repo string
	env       []string
	server    *exec.Cmd
	stdin     io.WriteCloser
	session   *mcp.ClientSession
	progress  chan *mcp.ProgressNotificationParams
}

type mcpArguments = map[string]any

func newMCPRig(t *testing.T, config string) *mcpRig {
	t.Parallel()
	r := &mcpRig{T: t, dir: t.TempDir(), progress: make(chan *mcp.ProgressNotificationParams, 100)}
	r.repo = filepath.Join(r.dir, "my app")
	var err error
	r.env, err = isolatedEnv(r.dir)
	r.must(errors.Join(err, os.Mkdir(r.repo, 0o755), os.WriteFile(filepath.Join(r.repo, "discern.toml"), []byte(config), 0o644)))
	r.sh(r.repo, "git init -q && git add . && git commit -qm Start")
	return r
}

func (r *mcpRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *mcpRig) sh(dir, script string) {
	r.Helper()
	shell := exec.Command("sh", "-ec", script)
	shell.Dir, shell.Env = dir, r.env
	if out, err := shell.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// connect starts the server in bin, outside any repository.
func (r *mcpRig) connect(bin string, env ...string) *mcpRig {
	r.server = exec.Command(filepath.Join(bin, "git-discern-mcp"))
	r.server.Dir, r.server.Env = r.dir, slices.Concat(r.env, env)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) { r.progress <- request.Params },
	})
	stdout, err := r.server.StdoutPipe()
	r.must(err)
	r.stdin, err = r.server.StdinPipe()
	r.must(errors.Join(err, r.server.Start()))
	r.Cleanup(func() { _ = errors.Join(r.stdin.Close(), r.server.Wait()) })
	r.session, err = client.Connect(r.Context(), &mcp.IOTransport{Reader: stdout, Writer: r.stdin}, nil)
	r.must(err)
	return r
}

// call checks PATH=VALUE in a tool's structured result, and returns that and its text.
func (r *mcpRig) call(verb string, arguments mcpArguments, wanted ...string) (structured any, text string) {
	r.Helper()
	got, err := r.session.CallTool(r.Context(), &mcp.CallToolParams{Name: "discern_" + verb, Arguments: arguments})
	if err != nil {
		r.Error(err)
		return nil, ""
	}
	text = got.Content[0].(*mcp.TextContent).Text
	for _, want := range wanted {
		if path, value, _ := strings.Cut(want, "="); jsonAt(got.StructuredContent, path) != value {
			r.Errorf("%s: want %s in %s", verb, want, jsonAt(got.StructuredContent, ""))
		}
	}
	if got.IsError == (jsonAt(got.StructuredContent, "ok") == "true") {
		r.Errorf("%s: isError is %v for: %s", verb, got.IsError, text)
	}
	return got.StructuredContent, text
}

func (r *mcpRig) fifo(name string) string {
	path := filepath.Join(r.dir, ".tmp", name)
	r.must(syscall.Mkfifo(path, 0o600))
	return path
}

func TestMCPListsItsTools(t *testing.T) {
	r := newMCPRig(t, "").connect(binDir)
	listed, err := r.session.ListTools(t.Context(), nil)
	r.must(err)
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "discern_"))
		if required := jsonAt(tool.InputSchema, "required"); required != `["path"]` && tool.Name != "discern_await" {
			t.Errorf("%s requires %s", tool.Name, required)
		}
		if schema := jsonAt(tool.InputSchema, ""); strings.Contains(schema, `"type":[`) {
			t.Errorf("%s has a list for a type: %s", tool.Name, schema)
		}
		hints, verb := tool.Annotations, names[len(names)-1]
		onlyReads := slices.Contains([]string{"status", "doctor", "review", "await"}, verb)
		if hints.ReadOnlyHint != onlyReads || *hints.DestructiveHint != (!onlyReads && verb != "start") || *hints.OpenWorldHint {
			t.Errorf("%s has the hints %s", tool.Name, jsonAt(hints, ""))
		}
	}
	if got := strings.Join(names, " "); got != "accept await doctor done prepare review standards start status test update" {
		t.Errorf("the tools are: %s", got)
	}
	r.must(errors.Join(r.stdin.Close(), r.server.Wait()))
}

func TestMCPTextHoldsTheAnswer(t *testing.T) {
	r := newMCPRig(t, "[jobs]\nlint = 'true'\n").connect(binDir)
	long := strings.Repeat("long-", 15) + "name"
	r.sh(r.repo, "git worktree add -q ../"+long)
	holds := func(verb string, arguments mcpArguments, wanted string) {
		if _, text := r.call(verb, arguments, "text=null"); !regexp.MustCompile(wanted).MatchString(text) {
			t.Errorf("no %s in the text of %s:\n%s", wanted, verb, text)
		}
	}
	holds("status", mcpArguments{"path": r.repo}, long+" .* nothing new\n(?s).* is at /.*"+long+"\nnext: [^\n]*$")
	holds("done", mcpArguments{"path": r.repo, "dry_run": true}, `\nrun +lint +\w`)
	holds("start", mcpArguments{"path": r.repo, "name": "task", "dry_run": true}, `\nwould .*task`)
	holds("doctor", mcpArguments{"path": r.repo}, `\nok +trunk +main`)
}

func TestMCPGatesTwoWorktreesAtOnce(t *testing.T) {
	// Each job waits for the other, so a server that took turns would time out.
	r := newMCPRig(t, "[gate]\ntimeout = 60\n[jobs]\ntest = 'sh check'\n")
	r.fifo("meet")
	r.sh(r.repo, `git worktree add -q ../green; git worktree add -q ../red; mkdir ../green/sub
		cd ../green; echo 'echo > "$TMPDIR/meet"' > check; git add .; git commit -qm Green
		cd ../red; echo 'cat "$TMPDIR/meet"; echo it broke; exit 3' > check; git add .; git commit -qm Red`)
	r.connect(binDir, "GIT_DIR="+filepath.Join(r.repo, ".git"))
	var calls sync.WaitGroup
	calls.Go(func() {
		r.call("done", mcpArguments{"path": r.dir + "/green/sub"}, "verb=done", "ok=true", "data.receipt.status=recorded")
	})
	calls.Go(func() {
		_, text := r.call("done", mcpArguments{"path": r.dir + "/red"}, "error=gate_failed", "steps.test.outcome=failed")
		if !strings.Contains(text, "it broke") || !strings.Contains(text, "\nnext: ") {
			t.Errorf("the text is not enough to act on: %s", text)
		}
	})
	calls.Wait()
	r.call("status", mcpArguments{"path": r.dir + "/green"}, "data.receipt.status=current")
	r.call("status", mcpArguments{"path": r.dir + "/red"}, "data.receipt.status=missing")
}

func TestMCPCarriesATaskFromStartToAccept(t *testing.T) {
	r := newMCPRig(t, "[jobs]\nlint = 'true'\ntest = 'true'\n").connect(binDir)
	r.call("doctor", mcpArguments{"path": r.repo}, "ok=true", "data.checks.jobs.status=ok")
	started, text := r.call("start", mcpArguments{"path": r.repo, "name": "task", "from": "main"}, "ok=true")
	task := jsonAt(started, "data.path")
	if !strings.Contains(text, task) {
		t.Errorf("the text does not say where to work: %s", text)
	}
	r.sh(task, "touch feature; git add .; git commit -qm Feature")
	r.sh(r.repo, "touch other; git add .; git commit -qm Other")
	r.call("update", mcpArguments{"path": task}, "ok=true")
	r.call("prepare", mcpArguments{"path": task, "keep_going": true}, "steps.lint.outcome=ok", "steps.len=1")
	r.call("test", mcpArguments{"path": task, "rerun": true}, "steps.test.outcome=ok", "steps.len=1")
	r.call("done", mcpArguments{"path": task, "only": []string{"lint"}}, "steps.lint.outcome=replayed", "steps.len=1")
	r.call("done", mcpArguments{"path": task, "only": nil, "dry_run": true}, "ok=true")
	r.call("done", mcpArguments{"path": task}, "data.receipt.status=recorded")
	r.call("status", mcpArguments{"path": task, "all": true}, "data.worktrees.len=2")
	r.call("accept", mcpArguments{"path": r.repo, "all": true, "keep": true, "squash": true, "dry_run": true}, "ok=true")
	r.sh(r.repo, "test ! -e feature")
	r.call("accept", mcpArguments{"path": task}, "ok=true", "data.landed.len=1")
	r.sh(r.repo, "test -e feature")
}

func TestMCPSendsProgressWhileTheGateRuns(t *testing.T) {
	r := newMCPRig(t, "[jobs]\nbuild = 'true'\ntest = 'cat \"$TMPDIR/go-on\"'\n").connect(binDir)
	goOn := r.fifo("go-on")
	params := &mcp.CallToolParams{Name: "discern_done", Arguments: mcpArguments{"path": r.repo}}
	params.SetProgressToken("mine")
	ended := make(chan error, 1)
	go func() {
		_, err := r.session.CallTool(t.Context(), params)
		ended <- err
	}()
	count := 0.0
	await := func(job string) {
		for note := range r.progress {
			if count++; note.ProgressToken != "mine" || note.Progress != count {
				t.Errorf("notification %v is %+v", count, note)
			}
			if strings.HasPrefix(note.Message, "ok ") && strings.Contains(note.Message, job) {
				return
			}
		}
	}
	await("build")
	r.must(os.WriteFile(goOn, nil, 0o600))
	await("test")
	r.must(<-ended)
}

func TestMCPLeavesNoProcess(t *testing.T) {
	for name, end := range map[string]func(r *mcpRig, cancel func()){
		"cancel":  func(_ *mcpRig, cancel func()) { cancel() },
		"hang-up": func(r *mcpRig, _ func()) { r.must(r.stdin.Close()) },
		"SIGTERM": func(r *mcpRig, _ func()) { r.must(r.server.Process.Signal(syscall.SIGTERM)) },
		"SIGKILL": func(r *mcpRig, _ func()) { r.must(r.server.Process.Kill()) },
	} {
		t.Run(name, func(t *testing.T) {
			// The job and its deaf child hold the pipe open for as long as either lives.
			r := newMCPRig(t, `[jobs]
lint = 'true'
test = '''exec > "$TMPDIR/alive"; (trap "" TERM; echo started; sleep 60; echo survived) & wait'''`).connect(binDir)
			alive := r.fifo("alive")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				_, _ = r.session.CallTool(ctx, &mcp.CallToolParams{Name: "discern_test", Arguments: mcpArguments{"path": r.repo}})
			}()
			pipe, err := os.Open(alive)
			r.must(err)
			defer pipe.Close()
			_, err = fmt.Fscanln(pipe, new(string))
			r.must(err)
			end(r, cancel)
			if rest, err := io.ReadAll(pipe); err != nil || len(rest) > 0 {
				t.Fatalf("the job went on: %s %v", rest, err)
			}
			if name == "cancel" {
				// This needs the lock that the cancelled tool held.
				r.call("prepare", mcpArguments{"path": r.repo}, "steps.lint.outcome=ok")
			}
		})
	}
}

func TestMCPCannotLoosenAStandard(t *testing.T) {
	r := newMCPRig(t, "[jobs]\ntest = 'true'\n[standards.size]\ndirection = 'down'\nlimit = 5\nrun = 'echo DISCERN_METRIC size 4'\n").connect(binDir)
	r.call("standards", mcpArguments{"path": r.repo, "names": []string{"size"}, "pin": true, "dry_run": true}, "ok=true")
	r.sh(r.repo, "git worktree add -q ../loose; cd ../loose; sed -i.old s/5/9/ discern.toml; rm *.old; git commit -qam Loosen")
	loose := r.dir + "/loose"
	r.call("done", mcpArguments{"path": loose}, "error=limit_loosened")
	for _, names := range [][]string{{"--allow-looser=size"}, {"--allow-looser", "size"}, {"--", "--allow-looser=size"}} {
		r.call("standards", mcpArguments{"path": loose, "names": names}, "error=unknown_job")
		r.call("done", mcpArguments{"path": loose, "only": names}, "error=unknown_job")
		r.call("accept", mcpArguments{"path": loose, "names": names}, "error=unknown_name")
	}
	for _, verb := range []string{"done", "standards", "accept"} {
		for key, value := range (mcpArguments{"allow_looser": []string{"size"}, "base": "HEAD"}) {
			if _, text := r.call(verb, mcpArguments{"path": loose, key: value}); !strings.Contains(text, "unknown argument") {
				t.Errorf("%s took %s: %s", verb, key, text)
			}
		}
	}
	r.sh(r.repo, "grep -q 'limit = 5' discern.toml")
}

func TestMCPRefusesBadArguments(t *testing.T) {
	r := newMCPRig(t, "").connect(binDir)
	for path, code := range map[string]string{
		"my app": "usage", "": "usage", "/\x00": "usage",
		r.dir: "no_repository", r.dir + "/gone": "no_repository", r.repo + "/discern.toml": "no_repository",
	} {
		r.call("done", mcpArguments{"path": path}, "verb=done", "error="+code)
	}
	for message, arguments := range map[string]mcpArguments{
		"the argument path is missing":                        {"only": nil},
		"the argument rerun must be true or false":            {"path": r.repo, "rerun": "yes"},
		`unknown argument "dry-run"; did you mean "dry_run"?`: {"path": r.repo, "dry-run": true},
	} {
		r.call("done", arguments, "error=usage", "message="+message)
	}
}

func TestMCPKeepsTheCauseInALargeResult(t *testing.T) {
	config := "[gate]\nfail_fast = false\n"
	for job := range 8 {
		config += fmt.Sprintf("[jobs.j%d]\nstage = 'check'\nrun = 'seq 1500; echo Error: the cause; seq 1500; false'\n", job)
	}
	r := newMCPRig(t, config).connect(binDir)
	structured, text := r.call("done", mcpArguments{"path": r.repo, "keep_going": true}, "error=gate_failed")
	if all := jsonAt(structured, ""); len(all) > 32_000 || !strings.Contains(all, "This result was cut") {
		t.Errorf("the result has %d bytes: %.200s", len(all), all)
	}
	for _, wanted := range []string{"Error: the cause", `log of j7: /.*\.log`, `next: .*discern_done {.*"path":`} {
		if !regexp.MustCompile(wanted).MatchString(text) {
			t.Errorf("no %s in:\n%s", wanted, text)
		}
	}
}

func TestMCPNamesAMissingOrBrokenTool(t *testing.T) {
	r := newMCPRig(t, "")
	alone := filepath.Join(r.dir, "alone")
	r.sh(r.dir, `mkdir alone; ln "$(command -v git-discern-mcp)" alone; cd alone
		printf '#!/bin/sh\necho no JSON\n' > git-discern-status; chmod +x git-discern-status`)
	r.connect(alone, "PATH="+alone)
	if _, text := r.call("done", mcpArguments{"path": r.repo}, "error=tool_missing"); !strings.Contains(text, "Install the package git-discern-done") {
		t.Errorf("the package is not named: %s", text)
	}
	r.call("status", mcpArguments{"path": r.repo}, "error=internal_error")
}
