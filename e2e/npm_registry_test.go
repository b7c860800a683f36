package e2e

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["npm-registry"] = serveNPM }

// An npmVersion is what a registry tells of a package.json.
type npmVersion struct {
	Name     string            `json:"name"`
	Version  string            `json:"version"`
	Bin      map[string]string `json:"bin,omitempty"`
	OS       []string          `json:"os,omitempty"`
	CPU      []string          `json:"cpu,omitempty"`
	Optional map[string]string `json:"optionalDependencies,omitempty"`
	Dist     struct {
		Tarball   string `json:"tarball"`
		Integrity string `json:"integrity"`
	} `json:"dist"`
}

type npmPackage struct {
	Name     string                `json:"name"`
	Tags     map[string]string     `json:"dist-tags"`
	Versions map[string]npmVersion `json:"versions"`
}

// serveNPM is `npm-registry DIR`: make the tarballs in DIR the whole registry, on loopback.
func serveNPM(ts *testscript.TestScript, _ bool, args []string) {
	dir, packages := ts.MkAbs(args[0]), map[string]npmPackage{}
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if found, isPackage := packages[strings.TrimPrefix(r.URL.Path, "/")]; isPackage {
			_ = json.NewEncoder(w).Encode(found)
		} else {
			files.ServeHTTP(w, r)
		}
	}))
	address := "http://" + server.Listener.Addr().String() + "/"
	tarballs, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	for _, tarball := range tarballs {
		var v npmVersion
		ts.Check(ts.Exec("tar", "-xzOf", tarball, "package/package.json"))
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &v))
		sum := sha512.Sum512([]byte(ts.ReadFile(tarball)))
		v.Dist.Tarball = address + filepath.Base(tarball)
		v.Dist.Integrity = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
		packages[v.Name] = npmPackage{v.Name, map[string]string{"latest": v.Version}, map[string]npmVersion{v.Version: v}}
	}
	server.Start()
	ts.Defer(server.Close)
	ts.Setenv("npm_config_registry", address)
}
