#include "host/machine.h"

#include <sys/utsname.h>

#include "base/io.h"
#include "host/lsm.h"
#include "host/mounts.h"

#define BTF_FILE "/sys/kernel/btf/vmlinux"

#ifdef __aarch64__
#define MACHINE "aarch64"
#define PROCESSOR "arm64"
/* Before this one, the kernel cannot attach a program to an LSM hook here. */
#define OLDEST_SERIES "6.4"
#define OLDEST_RELEASE OLDEST_SERIES
#else
#define MACHINE "x86_64"
#define PROCESSOR "x86-64"
#define OLDEST_SERIES "6.1"
#define OLDEST_RELEASE "6.1.54"
#endif

static int check_kernel(struct diag *diag)
{
	struct utsname system;

	if (uname(&system) < 0)
		return diag_set(diag, MACHINE_UNKNOWN, "cannot name the kernel: %m");
	if (!streq(system.machine, MACHINE)) {
		diag_set(diag, -ENOTSUP, "this machine is %s", system.machine);
		return diag_fix(diag, -ENOTSUP,
				"this build of Cordon is for " PROCESSOR
				". It supports x86-64 and arm64");
	}
	/* Distributions hide the point release: Debian calls every 6.1 kernel 6.1.0. */
	if (strverscmp(system.release, OLDEST_SERIES) < 0) {
		diag_set(diag, -ENOTSUP, "Linux %s is too old", system.release);
		return diag_fix(diag, -ENOTSUP, "boot Linux " OLDEST_RELEASE " or later");
	}
	return diag_set(diag, 0, "Linux %s on " PROCESSOR, system.release);
}

static int check_btf(struct diag *diag)
{
	if (access(BTF_FILE, F_OK) == 0)
		return diag_set(diag, 0, "the kernel describes its types");
	if (errno != ENOENT)
		return diag_set(diag, MACHINE_UNKNOWN, "cannot look for " BTF_FILE ": %m");
	diag_set(diag, -ENOTSUP, "the kernel has no BTF: " BTF_FILE " is missing");
	return diag_fix(diag, -ENOTSUP, "boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
}

static int check_cgroup(struct diag *diag)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	int r = mounts_load(MOUNTS_SELF, &mounts);

	if (r < 0)
		return diag_set(diag, MACHINE_UNKNOWN, "cannot read " MOUNTS_SELF ": %s",
				strerror(-r));
	vec_foreach(mount, &mounts)
		if (streq(mount->type, "cgroup2"))
			return diag_set(diag, 0, "cgroup v2 is mounted on %s", mount->point);
	diag_set(diag, -ENOTSUP, "cgroup v2 is not mounted");
	return diag_fix(diag, -ENOTSUP,
			"boot with systemd.unified_cgroup_hierarchy=1, or without systemd run "
			"'mount -t cgroup2 none /sys/fs/cgroup' as root");
}

static int read_line(const char *path, struct buf *line)
{
	int r = io_read_file(AT_FDCWD, path, 4096, line);

	if (r == 0)
		line->at[strcspn(line->at, "\n")] = '\0';
	return r;
}

/* Where bpf is not active, programs attach without an error and never run. */
static int check_lsm(struct diag *diag)
{
	_cleanup_free_ char *active = NULL, *kept = NULL;
	int r = lsm_read_active(&active);

	if (r < 0) {
		diag_set(diag, r, "cannot read the active security modules in %s: %s",
			 LSM_DIRECTORY "/lsm", strerror(-r));
		if (r == -ENOENT)
			diag_fix(diag, r, "run 'mount -t securityfs none %s' as root",
				 LSM_DIRECTORY);
		return MACHINE_UNKNOWN;
	}

	if (lsm_list_has(active, "bpf"))
		return diag_set(diag, 0, "bpf is among the active security modules");
	diag_set(diag, -ENOTSUP,
		 "bpf is not among the active security modules (%s), so the kernel would "
		 "enforce nothing",
		 active);
	kept = lsm_list_to_keep(active);
	return diag_fix(diag, -ENOTSUP,
			"run 'sudo cordon setup' and reboot, or boot with lsm=%s,bpf on a kernel "
			"that has CONFIG_BPF_LSM=y",
			kept);
}

static int check_lockdown(struct diag *diag)
{
	_cleanup_(buf_clear) struct buf modes = { 0 };
	int r = read_line(LSM_DIRECTORY "/lockdown", &modes);

	if (r == -ENOENT && access(LSM_DIRECTORY "/lsm", F_OK) == 0)
		return diag_set(diag, 0, "the kernel has no lockdown");
	if (r < 0)
		return diag_set(diag, MACHINE_UNKNOWN, "cannot read %s: %s",
				LSM_DIRECTORY "/lockdown", strerror(-r));
	if (!strstr(modes.at, "[confidentiality]"))
		return diag_set(diag, 0, "lockdown lets BPF programs read kernel memory");
	diag_set(diag, -ENOTSUP,
		 "lockdown=confidentiality stops BPF programs from reading the names of files");
	return diag_fix(diag, -ENOTSUP, "boot with lockdown=integrity instead");
}

const struct machine_requirement machine_requirements[] = {
	{ "kernel", check_kernel }, { "btf", check_btf },	    { "cgroup", check_cgroup },
	{ "lsm", check_lsm },	    { "lockdown", check_lockdown }, { 0 },
};

int machine_check(struct diag *diag)
{
	for (const struct machine_requirement *each = machine_requirements; each->name; each++) {
		int r = each->check(diag);

		if (r < 0)
			return r;
	}
	diag_clear(diag);
	return 0;
}

bool machine_runs_systemd(void)
{
	return access("/run/systemd/system", F_OK) == 0;
}

const char *machine_restart_advice(void)
{
	return machine_runs_systemd() ? "run 'sudo systemctl restart cordond'" :
					"restart cordond as root";
}
