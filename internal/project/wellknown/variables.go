package wellknown

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// session has the variables that only describe the terminal, the shell, the editor, the agent
// host or the program that started the gate. A * stands for any text.
var session = strings.Fields(`
	_ __* PWD OLDPWD PATH TMPDIR TMP TEMP TMPPREFIX SHLVL SHELL RANDOM SECONDS LINENO PPID IFS PS? PROMPT PROMPT[2-4]
	RPROMPT PROMPT_COMMAND PROMPT_DIRTRIM PROMPT_EOL_MARK HISTFILE HISTSIZE HISTFILESIZE HISTCONTROL HISTIGNORE
	HISTTIMEFORMAT SAVEHIST MAIL MANPATH INFOPATH FPATH ZSH* ZDOTDIR BASH_SILENCE_* STARSHIP_* P9K_* _P9K_* POSH_* ATUIN_*
	FZF_* DIRENV_* VIRTUAL_ENV_PROMPT CONDA_PROMPT_MODIFIER CONDA_SHLVL COMMAND_MODE MOTD_SHOWN SHELL_SESSION_*
	NVM_CD_FLAGS FNM_MULTISHELL_PATH
	TERM TERM_* TERMINFO* TERMCAP TERMINAL* COLORTERM COLORFGBG COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* LS_COLORS
	LSCOLORS LC_TERMINAL* TMUX* STY WINDOW WINDOWID ZELLIJ* ITERM_* KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* KONSOLE_* VTE_*
	GNOME_* TILIX_* WARP_* WT_* WSLENV WSL_INTEROP SSH_* GPG_TTY GPG_AGENT_INFO SECURITYSESSIONID XPC_* LaunchInstanceID
	DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS DESKTOP_* SESSION_MANAGER XDG_SESSION_* XDG_CURRENT_DESKTOP
	XDG_RUNTIME_DIR XDG_SEAT* XDG_VTNR XDG_MENU_PREFIX XDG_ACTIVATION_TOKEN GDMSESSION GIO_LAUNCHED_* INVOCATION_ID
	JOURNAL_STREAM SYSTEMD_EXEC_PID MANAGERPID ORIGINAL_XDG_CURRENT_DESKTOP
	EDITOR VISUAL PAGER MANPAGER GH_PAGER VIM VIMRUNTIME VIM_* NVIM* MYVIMRC INSIDE_EMACS VSCODE_* CURSOR_* ZED_* IDEA_*
	LESS LESS_* LESSOPEN LESSCLOSE LESSHISTFILE LESSCHARSET LESSKEY
	JETBRAINS_* INTELLIJ_* ELECTRON_* CHROME_DESKTOP
	CLAUDECODE CLAUDE_* CODEX_* GEMINI_CLI* COPILOT_* AI_AGENT AGENT COREPACK_ENABLE_AUTO_PIN
	NoDefaultCurrentDirectoryInExePath GIT_TERMINAL_PROMPT
	GIT_EXEC_PATH GIT_AUTHOR_* GIT_COMMITTER_* GIT_REFLOG_ACTION GIT_ASKPASS GIT_PAGER GIT_SEQUENCE_EDITOR
	GIT_OPTIONAL_LOCKS GIT_TRACE* GITHEAD_* GIT_PUSH_OPTION_* HUSKY* LEFTHOOK* PRE_COMMIT* DISCERN_*
	INIT_CWD COLOR NODE npm_command npm_execpath npm_node_execpath npm_lifecycle_* npm_package_* npm_config_user_agent
	npm_config_local_prefix npm_config_global_prefix npm_config_npm_version npm_config_node_gyp npm_config_init_module
	npm_config_noproxy npm_config_prefix npm_config_globalconfig npm_config_userconfig PNPM_SCRIPT_SRC_DIR`)

// Machine has the variables that say who runs a job, and where their tools keep their files.
var Machine = strings.Fields(`
	HOME USER LOGNAME USERNAME HOSTNAME XDG_* GIT_CONFIG_* GOROOT GOPATH GOCACHE GOMODCACHE CARGO_HOME
	RUSTUP_HOME VIRTUAL_ENV PYENV_ROOT RBENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR VOLTA_HOME`)

// IsSession reports whether a variable only describes where the gate was started from.
func IsSession(name, value string) bool {
	// An editor points it at a program of its own. Test suites take a plain name.
	if name == "BROWSER" {
		return path.IsAbs(value)
	}
	return IsAmong(session, name)
}

// IsOfTerminal knows the variables by which scripts choose how to talk to whoever started them. Any other of a
// session's counts where a job's command or script names it, since a project may have its own SSH_HOST or AGENT.
func IsOfTerminal(name string) bool { return slices.Contains(terminal, name) }

var terminal = strings.Fields(`
	TERM TERM_PROGRAM TERM_PROGRAM_VERSION COLORTERM COLUMNS NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TMUX TMUX_PANE
	SSH_TTY SSH_CONNECTION SSH_AUTH_SOCK GPG_TTY SHELL EDITOR VISUAL PAGER CLAUDECODE`)

// IsAmong takes names in which * stands for any text.
func IsAmong(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool {
		if beginsOtherwise(each, name) {
			return false
		}
		matches, _ := path.Match(each, name)
		return matches
	})
}

// beginsOtherwise rules out most patterns by their first letter.
func beginsOtherwise(pattern, name string) bool {
	if pattern == "" || name == "" {
		return false
	}
	return pattern[0] != name[0] && unicode.IsLetter(rune(pattern[0]))
}

var secretSigns = strings.Fields(
	"SECRET TOKEN PASSWORD PASSWD PASSPHRASE CREDENTIAL KEY AUTH PRIVATE DSN COOKIE WEBHOOK")

// LooksSecret reports whether a variable's name says that it holds a credential.
func LooksSecret(name string) bool {
	upper := strings.ToUpper(name)
	if strings.HasSuffix(upper, "_PASS") || strings.HasSuffix(upper, "_PAT") {
		return true
	}
	return slices.ContainsFunc(secretSigns, func(sign string) bool { return strings.Contains(upper, sign) })
}
