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

/*
 * Whether the path lies in a place or, with above, is a directory above it. A file in the home
 * directory may be a link into a repository of dotfiles, so the real place counts too.
 */
static bool meets(const char *path, bool above, const char *directory, const char *rest)
{
	_cleanup_free_ char *place = path_extend(directory, rest), *real = realpath(place, NULL);

	return path_below(path, place) || path_below(path, real ?: place) ||
	       (above && (path_below(place, path) || path_below(real ?: place, path)));
}

static bool meets_setting(const char *path, bool above, const char *home)
{
	_cleanup_free_ char *usual = path_extend(home, "/.config");
	const char *settings = getenv("XDG_CONFIG_HOME");

	for (size_t i = 0; i < ARRAY_SIZE(in_home); i++)
		if (meets(path, above, home, in_home[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(in_settings); i++)
		if (meets(path, above, usual, in_settings[i]) ||
		    (settings && *settings == '/' && meets(path, above, settings, in_settings[i])))
			return true;
	return false;
}

bool autorun_is_setting(const char *home, const char *path)
{
	return meets_setting(path, false, home);
}

bool autorun_reaches(const char *home, const char *path)
{
	_cleanup_free_ char *searched = xstrdup(getenv("PATH") ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(programs_in_home); i++)
		if (meets(path, true, home, programs_in_home[i]))
			return true;
	for (char *rest = searched, *directory; (directory = strsep(&rest, ":"));)
		if (*directory == '/' && meets(path, true, directory, ""))
			return true;
	return meets_setting(path, true, home);
}
