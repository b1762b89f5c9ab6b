#include "config/workspace/autorun.h"

#include "base/path.h"
#include "base/strv.h"

static const char *const in_home[] = {
	"/.bash_aliases",
	"/.bash_completion",
	"/.bash_login",
	"/.bash_logout",
	"/.bash_profile",
	"/.bashrc",
	"/.bashrc.d",
	"/.cshrc",
	"/.kshrc",
	"/.login",
	"/.oh-my-zsh",
	"/.pam_environment",
	"/.profile",
	"/.tcshrc",
	"/.zlogin",
	"/.zlogout",
	"/.zprofile",
	"/.zshenv",
	"/.zshrc",
	"/.xinitrc",
	"/.xprofile",
	"/.xsession",
	"/.xsessionrc",
	"/.emacs",
	"/.emacs.d",
	"/.gdbinit",
	"/.gitconfig",
	"/.tmux.conf",
	"/.vim",
	"/.vimrc",
	"/.vscode/extensions",
	"/.ssh/authorized_keys",
	"/.ssh/authorized_keys2",
	"/.ssh/config",
	"/.ssh/config.d",
	"/.ssh/rc",
	"/.cargo/config",
	"/.cargo/config.toml",
	"/.cargo/env",
	"/.local/share/applications",
	"/.local/share/bash-completion",
	"/.local/share/dbus-1",
	"/.local/share/gnome-shell/extensions",
	"/.local/share/systemd",
};
static const char *const programs_in_home[] = { "/.cargo/bin", "/.local/bin", "/bin", "/go/bin" };
static const char *const in_settings[] = {
	"/autostart",
	"/Code/User",
	"/containers/systemd",
	"/direnv",
	"/emacs",
	"/environment.d",
	"/fish",
	"/git",
	"/hypr",
	"/i3",
	"/mise",
	"/nushell",
	"/nvim",
	"/plasma-workspace",
	"/sway",
	"/systemd",
	"/tmux",
	"/zsh",
};

struct question {
	const char *path;
	bool counts_below;
};

static bool place_meets(const struct question *question, const char *place)
{
	return place && (path_below(question->path, place) ||
			 (question->counts_below && path_below(place, question->path)));
}

/* A file in the home directory may be a link into a repository of dotfiles. */
static bool entry_meets(const struct question *question, const char *directory, const char *rest)
{
	_cleanup_free_ char *place = path_extend(directory, rest), *real = realpath(place, NULL);

	return place_meets(question, place) || place_meets(question, real);
}

static bool programs_meet(const struct question *question, const char *home)
{
	_cleanup_free_ char *searched = xstrdup(getenv("PATH") ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(programs_in_home); i++)
		if (entry_meets(question, home, programs_in_home[i]))
			return true;
	for (char *rest = searched, *directory; (directory = strsep(&rest, ":"));)
		if (*directory == '/' && entry_meets(question, directory, ""))
			return true;
	return false;
}

static bool settings_meet(const struct question *question, const char *home)
{
	_cleanup_free_ char *usual = path_extend(home, "/.config");
	const char *settings = getenv("XDG_CONFIG_HOME");

	for (size_t i = 0; i < ARRAY_SIZE(in_home); i++)
		if (entry_meets(question, home, in_home[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(in_settings); i++)
		if (entry_meets(question, usual, in_settings[i]) ||
		    (settings && *settings == '/' &&
		     entry_meets(question, settings, in_settings[i])))
			return true;
	return false;
}

bool autorun_is_setting(const char *home, const char *path)
{
	return settings_meet(&(struct question){ path, false }, home);
}

bool autorun_reaches(const char *home, const char *path)
{
	const struct question question = { path, true };

	return settings_meet(&question, home) || programs_meet(&question, home);
}
