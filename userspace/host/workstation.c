#include "host/workstation.h"

#include <dlfcn.h>

#include "base/io.h"
#include "base/strv.h"
#include "host/machine.h"

#define NSSWITCH "/etc/nsswitch.conf"
#define BLANKS " \t\r"
#define OOMD_PROCESSES "/sys/fs/cgroup/system.slice/systemd-oomd.service/cgroup.procs"

/* These read files, and so work in a session as they do outside. */
static const char *const file_sources[] = { "altfiles", "cache",      "compat",	 "db",
					    "files",	"extrausers", "usrfiles" };

static const char *line_find_directory(char *line, bool *lists_systemd)
{
	const char *directory = NULL;
	bool has_systemd = false;
	char *rest, *word;

	/* An action, such as [NOTFOUND=return], may hold blanks. */
	while ((word = strchr(line, '[')))
		memset(word, ' ', strcspn(word, "]") + !!strchr(word, ']'));
	word = strtok_r(line, BLANKS ":", &rest);
	if (!word || !(streq(word, "passwd") || streq(word, "group")))
		return NULL;
	while ((word = strtok_r(NULL, BLANKS ":", &rest))) {
		if (streq(word, "systemd"))
			has_systemd = true;
		else if (!directory && name_index(file_sources, word) < 0)
			directory = word;
	}
	*lists_systemd &= has_systemd || !directory;
	return directory;
}

const char *workstation_find_directory(char *nsswitch, bool *lists_systemd)
{
	const char *first = NULL;

	*lists_systemd = true;
	for (char *line; (line = strsep(&nsswitch, "\n"));) {
		const char *directory;

		line[strcspn(line, "#")] = '\0';
		directory = line_find_directory(line, lists_systemd);
		first = first ?: directory;
	}
	return first;
}

bool workstation_check_accounts(struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *directory;
	bool lists_systemd;

	io_read_file(AT_FDCWD, NSSWITCH, 1 << 20, &text);
	directory = workstation_find_directory(text.at, &lists_systemd);
	if (!directory ||
	    (machine_runs_systemd() && lists_systemd && dlopen("libnss_systemd.so.2", RTLD_LAZY)))
		return false;
	diag_set(diag, 0, "users and groups from '%s' have no name in a session", directory);
	diag_fix(diag, 0, "%s",
		 machine_runs_systemd() ?
			 "install libnss-systemd, and add 'systemd' to the lines for passwd and "
			 "group in " NSSWITCH :
			 "boot with systemd, or add those who run sessions to /etc/passwd");
	return true;
}

bool workstation_check_oomd(struct diag *diag)
{
	_cleanup_(buf_clear) struct buf pids = { 0 };

	io_read_file(AT_FDCWD, OOMD_PROCESSES, 1 << 20, &pids);
	if (!pids.count)
		return false;
	diag_set(
		diag, 0,
		"sessions run outside their users' slices, so the ManagedOOM settings there do not "
		"cover them, and systemd-oomd may end another program when a session takes the memory");
	diag_fix(diag, 0,
		 "set limits.memory in a policy, or MemoryMax= on the user's slice or on "
		 "cordon-sessions.service");
	return true;
}
