package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["seaweedfs"] = startSeaweedFS }

// s3Users has ci, who may write, and anybody else, who may do nothing.
const s3Users = `{"identities": [{
	"name": "ci", "credentials": [{"accessKey": "CIKEY", "secretKey": "s3cret"}], "actions": ["Read", "Write", "List"]
}]}`

// startSeaweedFS is `seaweedfs`: serve S3 on loopback, with a bucket called cache, and set the AWS variables for ci.
func startSeaweedFS(ts *testscript.TestScript, _ bool, _ []string) {
	program := findServer(ts, "weed", filepath.Join(sourceDir, ".cache/seaweedfs/bin/weed"))
	dir := filepath.Join(ts.Getenv("WORK"), "cache")
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(os.WriteFile(filepath.Join(dir, "users.json"), []byte(s3Users), 0o644))
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.raftHashicorp", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=64", "-volume.max=32",
		"-s3", "-s3.config=users.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}
	addresses := map[string]string{}
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{service + ".port", service + ".port.grpc"} {
			addresses[flag] = freeAddress(ts)
			_, port, _ := net.SplitHostPort(addresses[flag])
			args = append(args, "-"+flag+"="+port)
		}
	}
	server := exec.Command(program, args...)
	server.Dir, server.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}
	startServer(ts, addresses["s3.port"], server)

	filer := "http://" + addresses["filer.port"]
	for name, value := range map[string]string{
		"DISCERN_SHARE_URL": "s3://cache/app", "AWS_ENDPOINT_URL": "http://" + addresses["s3.port"],
		"AWS_ACCESS_KEY_ID": "CIKEY", "AWS_SECRET_ACCESS_KEY": "s3cret",
	} {
		ts.Setenv(name, value)
	}
	// To the filer, a bucket is a folder.
	answer, err := (&http.Client{Timeout: time.Minute}).Post(filer+"/buckets/cache/", "", nil)
	ts.Check(err)
	ts.Check(answer.Body.Close())
}
