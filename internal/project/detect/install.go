package detect

// Install lists the commands that give a fresh checkout its packages. None of
// them changes a lockfile or makes one. Go and Cargo fetch their own.
func Install(files Files) (commands []string) {
	if root, err := readPackage(files, "."); err == nil && (len(root.manifest.Dependencies)+len(root.manifest.DevDependencies) > 0 || root.isWorkspace(files)) {
		commands = append(commands, nodeInstall(files, root.manager(files)))
	}
	if files.has("uv.lock") {
		commands = append(commands, "uv sync --frozen"+uvFlags(files))
	} else if files.has("poetry.lock") {
		commands = append(commands, "poetry install --no-interaction")
	}
	if files.has("Gemfile.lock") {
		commands = append(commands, "BUNDLE_FROZEN=true bundle install")
	}
	ignoresLock := files.has(composerJSON) && files.mention("composer.lock", ".gitignore")
	if ignoresLock || files.has("composer.lock") {
		commands = append(commands, "composer install --no-interaction")
	}
	return commands
}

func nodeInstall(files Files, manager string) string {
	switch {
	case manager == "npm" && files.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm ci"
	case manager == "npm":
		return "npm install --no-package-lock"
	case manager == "yarn" && files.mention("__metadata:", "yarn.lock"):
		return "yarn install --immutable"
	case files.has(nodeLockfiles[manager]...):
		return manager + " install --frozen-lockfile"
	case manager == "bun":
		return "bun install --no-save"
	}
	return manager + " install --no-lockfile"
}
