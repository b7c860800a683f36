package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Each of these serves on loopback until the script ends, and sets DISCERN_SHARE_URL.
func init() {
	commands["bazel-remote"], commands["nginx"], commands["faulty"] = startBazelRemote, startNginx, startFaulty
}

// startBazelRemote is `bazel-remote`. Its files lie in $WORK/cache.
func startBazelRemote(ts *testscript.TestScript, _ bool, _ []string) {
	program := findServer(ts, "bazel-remote", filepath.Join(sourceDir, ".cache/bin/bazel-remote"))
	address := freeAddress(ts)
	startServer(ts, address, exec.Command(program,
		"--dir", filepath.Join(ts.Getenv("WORK"), "cache"), "--max_size", "1", "--http_address", address, "--grpc_address", "none"))
}

// nginxConfig lets anybody read, and only the user ci write, with the password s3cret.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	server {
		listen %s;
		location /app/ {
			root .;
			dav_methods PUT;
			create_full_put_path on;
			client_max_body_size 1g;
			limit_except GET { auth_basic cache; auth_basic_user_file users; }
		}
	}
}`

// startNginx is `nginx`. Its files lie in $WORK/cache/app.
func startNginx(ts *testscript.TestScript, _ bool, _ []string) {
	program, dir := findServer(ts, "nginx", "/usr/sbin/nginx"), filepath.Join(ts.Getenv("WORK"), "cache")
	address := freeAddress(ts)
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, address), 0o644))
	ts.Check(os.WriteFile(filepath.Join(dir, "users"), []byte("ci:{PLAIN}s3cret\n"), 0o644))
	startServer(ts, address, exec.Command(program, "-e", "stderr", "-p", dir, "-c", "nginx.conf"))
}

func findServer(ts *testscript.TestScript, name, usualPath string) string {
	for _, candidate := range []string{usualPath, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	lacking(scriptT(ts), name)
	return ""
}

func freeAddress(ts *testscript.TestScript) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// startServer returns once the server listens.
func startServer(ts *testscript.TestScript, address string, server *exec.Cmd) {
	log, err := os.Create(filepath.Join(ts.Getenv("WORK"), "server.log"))
	ts.Check(err)
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	ts.Check(server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	ts.Defer(func() {
		_ = server.Process.Kill()
		<-ended
	})
	ts.Setenv("CACHE_URL", "http://"+address+"/app")
	ts.Setenv("DISCERN_SHARE_URL", ts.Getenv("CACHE_URL"))
	for {
		select {
		case <-ended:
			ts.Fatalf("%s ended:\n%s", server.Path, ts.ReadFile(log.Name()))
		case <-time.After(10 * time.Millisecond):
		}
		if connection, err := net.Dial("tcp", address); err == nil {
			ts.Check(connection.Close())
			return
		}
	}
}

// startFaulty is `faulty FAULT TEXT`: stand in front of the real server, and
// spoil each request whose path has TEXT. FAULT is a status, silent, stalled or endless.
func startFaulty(ts *testscript.TestScript, _ bool, args []string) {
	behind, err := url.Parse(strings.TrimSuffix(ts.Getenv("CACHE_URL"), "/app"))
	ts.Check(err)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch status, _ := strconv.Atoi(args[0]); {
		case !strings.Contains(r.URL.Path, args[1]):
			proxy.ServeHTTP(w, r)
		case status != 0:
			http.Error(w, "You sent "+r.Header.Get("Authorization"), status)
		case args[0] == "endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		case args[0] == "stalled":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		default:
			<-r.Context().Done()
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv("DISCERN_SHARE_URL", server.URL+"/app")
}
