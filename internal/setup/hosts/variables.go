package hosts

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/config"
	"github.com/git-discern/git-discern/internal/project/detect"
)

// jobVariables lists what the jobs take from the environment: what they declare,
// what their commands spell out, and what the tree's stacks go by. Without them,
// a server that Codex starts would run other jobs than a shell does.
func jobVariables(c *config.Config, paths []string) (names []string) {
	// Codex or the shell gives these to every server.
	given := strings.Fields("HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ PWD")
	reference := regexp.MustCompile(`\$\{?([A-Z][A-Z0-9_]+)`)
	names = slices.Clone(c.Gate.PassEnv)
	for _, job := range c.Jobs {
		names = append(names, job.Environment...)
		for _, match := range reference.FindAllStringSubmatch(strings.Join(job.Run, "\n"), -1) {
			if !slices.ContainsFunc(job.Env, func(v config.Variable) bool { return v.Name == match[1] }) {
				names = append(names, match[1])
			}
		}
	}
	for _, stack := range detect.Stacks() {
		if slices.ContainsFunc(paths, func(name string) bool { return slices.Contains(stack.Markers, path.Base(name)) }) {
			names = append(names, stack.Variables...)
		}
	}
	// Codex takes whole names, and no wildcard.
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(given, name) || strings.HasPrefix(name, "DISCERN_") || strings.Contains(name, "*")
	})
	names = append(names, sharingVariables(c.Share)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// sharingVariables lists what the tools need to sign a pass and to reach the team's stores.
func sharingVariables(share config.Share) []string {
	if !share.IsSet {
		return nil
	}
	names := strings.Fields(`DISCERN_OFFLINE DISCERN_SHARE_KEY DISCERN_SHARE_TOKEN DISCERN_SHARE_URL
		SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS XDG_CONFIG_HOME
		HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_DIR SSL_CERT_FILE`)
	if strings.HasPrefix(share.URL, "s3://") {
		names = append(names, strings.Fields(`AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_PROFILE
			AWS_REGION AWS_DEFAULT_REGION AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_SHARED_CREDENTIALS_FILE`)...)
	}
	return names
}
