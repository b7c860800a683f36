package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/git-discern/git-discern/internal/project/ci"
)

// installers has, for each program, the subcommands that only install, configure or tell its version.
var installers = map[string]string{
	"npm": "install i ci config cache link", "pnpm": "install i ci config add store", "bun": "install i ci add",
	"yarn": "install config add set", "deno": "install", "playwright": "install install-deps",
	"git": "config fetch checkout submodule clone log status lfs", "corepack": "enable prepare install",
	"pip": "install list freeze", "pip3": "install", "pipx": "install", "uv": "sync venv python pip",
	"poetry": "install sync config", "pdm": "install sync", "pipenv": "install sync",
	"conda": "install", "mamba": "install", "micromamba": "install", "go": "install get version env",
	"cargo": "install binstall fetch update", "gem": "install update", "bundle": "install config update",
	"composer": "install i update require remove config", "dotnet": "restore --info", "mix": "deps.get",
	"mise": "install i", "asdf": "install", "rustup": "install toolchain component target default update show override",
}

const systemInstallers = "apt-get apt apk yum dnf pacman brew choco sudo systemctl service sysctl"

// readiesTools reports whether a command installs or configures something, in the project or on the machine.
func readiesTools(words []string) bool {
	name := program(words)
	switch {
	case isAmong(name, systemInstallers+" wget"), name == "yarn" && len(words) == 1:
		return true
	case len(words) == 1:
		return false
	case name == "yarn" && isAmong(words[1], "--frozen-lockfile --immutable"):
		return true
	case name == "go" && slices.Contains(words, "download"), name == "curl" && !sends(words):
		return true
	}
	return isAmong(words[1], "--version -version "+installers[name])
}

// changesMachine reports whether a command needs root, or installs for every project.
func changesMachine(words []string) bool {
	isGlobal := hasAny(words, "-g -fg --global global link")
	if isAmong(program(words), systemInstallers) {
		return true
	}
	return isGlobal && readiesTools(words)
}

// installsOutside knows the installs that CI may make, since its machine is thrown away.
func installsOutside(words []string) bool {
	isInstall := hasAny(words, "install binstall add")
	return isInstall && isAmong(program(words), "pip pip3 pipx go cargo gem rustup conda mise asdf playwright")
}

func sends(words []string) bool {
	return hasAny(words, "-d --data --data-binary --json -T --upload-file -F --form POST PUT DELETE -XPOST -XPUT")
}

// publishes reports whether a command changes something beyond this machine.
func publishes(words []string) bool {
	const programs = `aws gcloud gsutil az kubectl pulumi ansible-playbook ssh scp sftp vercel netlify flyctl heroku
		serverless semantic-release release-it gh-pages gh glab surge chromatic pkg-pr-new`
	const verbs = "publish deploy upload release push gh-deploy apply destroy login"
	name := program(words)
	switch {
	case hasAny(words, "--dry-run --snapshot"), isAmong(name, inertPrograms+" "+utilities):
		return false
	case isAmong(name, programs), slices.Contains(words, "--push"):
		return true
	case name == "curl":
		return sends(words)
	case name == "rsync":
		return strings.Contains(words[len(words)-1], ":")
	case name == "helm":
		return hasAny(words, "install upgrade push")
	case isAmong(name, "mvn mvnw gradle gradlew"):
		return slices.ContainsFunc(words[1:], isPublishingGoal)
	}
	if _, spelled := checkerOf(words); spelled > 0 {
		return false
	}
	for i, word := range words[:min(len(words), 3)] {
		if i > 0 && strings.HasPrefix(words[i-1], "-") {
			break
		}
		isScript := path.Ext(word) != "" || i == 0
		isReleaseScript := isScript && isReleaseName(path.Base(word))
		if isReleaseScript || isAmong(word, verbs) {
			return true
		}
	}
	return false
}

func isPublishingGoal(goal string) bool {
	for _, prefix := range []string{"deploy", "publish", "release", "upload", "jib", "sonar"} {
		if strings.HasPrefix(goal[strings.LastIndex(goal, ":")+1:], prefix) || strings.HasPrefix(goal, prefix+":") {
			return true
		}
	}
	return false
}

// isReleaseName reports whether a script of that name is likely to ship something.
func isReleaseName(name string) bool {
	parts := nameParts(name)
	if len(parts) > 0 && isAmong(parts[0], "test check lint verify validate build") {
		return ci.NameHas(name, "and deploy publish upload") && ci.NameHas(name, ci.ReleaseWords)
	}
	return ci.NameHas(name, ci.ReleaseWords+" push")
}

// startsServer reports whether a command leaves something running for the later steps.
func startsServer(words []string) bool {
	if !isAmong(program(words), "docker docker-compose podman") {
		return isAmong(program(words), "systemctl service")
	}
	return hasAny(words, "up -d --detach")
}

// effectOf says why a call must not run unasked, or is "".
func effectOf(c *call) string {
	switch {
	case publishes(c.words):
		return publishing
	case changesMachine(c.words):
		return changingMachine
	}
	return ""
}

const (
	publishing      = "it deploys or publishes"
	changingMachine = "it changes the machine"
	rewriting       = "it rewrites files"
)

// effectInCI is effectOf for a call that only CI is known to make, and so is stricter.
func (t Tree) effectInCI(c *call) string {
	name := program(c.words)
	switch {
	case effectOf(c) != "":
		return effectOf(c)
	case isAmong(name, "codecov coveralls"), name == "git" && hasAny(c.words, "commit tag"):
		return publishing
	case installsOutside(c.words), isAmong(name, "curl wget"), writesOutside(c.words):
		return changingMachine
	case isAmong(name, "docker docker-compose podman"):
		return "it needs a container"
	case name == "cargo" && strings.Contains(strings.Join(c.options, " "), "--target="):
		return "it needs the toolchain of another platform"
	}
	for _, variable := range c.variables {
		if ci.NameHas(variable, "token secret password credentials apikey") || strings.HasSuffix(variable, "_KEY") {
			return "it needs a secret"
		}
	}
	return t.effectOfSource(c)
}

func writesOutside(words []string) bool {
	if !isAmong(program(words), "cp mv rm ln mkdir touch tee install chmod") {
		return false
	}
	target := strings.Trim(words[len(words)-1], `"`)
	for _, prefix := range []string{"~", "$HOME", "${HOME}", "/usr", "/etc", "/opt", "/var"} {
		if strings.HasPrefix(target, prefix) {
			return true
		}
	}
	return false
}

// effectOfSource looks for command lines in a script that is no shell script.
func (t Tree) effectOfSource(c *call) string {
	file := t.scriptFileOf(c.command, c.dir)
	if file == "" || c.role != unknownRole {
		return ""
	}
	source := strings.Join(strings.FieldsFunc(t.text(file), func(r rune) bool {
		return strings.ContainsRune("\"'`,[]() \t\n", r)
	}), " ")
	for phrase := range strings.SplitSeq("npm publish,git push,docker push,twine upload,gem push,gh release", ",") {
		if strings.Contains(source, phrase) {
			return publishing
		}
	}
	return ""
}
