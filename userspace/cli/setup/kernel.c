#include "cli/setup/kernel.h"

#include "cli/setup/system.h"
#include "host/lsm.h"

#define BUILTIN_SETTING "CONFIG_LSM=\""

static char *read_config(const char *release)
{
	_cleanup_free_ char *beside = xasprintf("/boot/config-%s", release);
	_cleanup_free_ char *in_modules = xasprintf("/usr/lib/modules/%s/config", release);
	_cleanup_free_ char *text = NULL;

	if (system_has("/proc/config.gz") &&
	    system_run(WORDS("zgrep", "LSM", "/proc/config.gz"), &text, NULL) == 0)
		return TAKE_PTR(text);
	return system_peek(beside) ?: system_peek(in_modules);
}

/* The list becomes part of a shell script, so it may have nothing but names. */
static char *find_builtin(const char *config)
{
	const char *list = strstr(config, BUILTIN_SETTING);
	size_t length;

	if (!list)
		return NULL;
	list += strlen(BUILTIN_SETTING);
	length = strspn(list, "abcdefghijklmnopqrstuvwxyz0123456789_,");
	return list[length] == '"' ? xstrndup(list, length) : NULL;
}

/* Without the configuration, the active modules are the best guess at the kernel's own list. */
static char *guess_builtin(const struct running_kernel *kernel, char *active)
{
	_cleanup_free_ char *option = NULL;

	if (!kernel->cmdline.lsm)
		return lsm_list_to_keep(active);
	option = cmdline_without_bpf(&(struct cmdline){ .lsm = active });
	return lsm_list_to_keep(option + strlen("lsm="));
}

int running_kernel_read(struct running_kernel *ret, struct diag *diag)
{
	_cleanup_free_ char *release = system_peek("/proc/sys/kernel/osrelease") ?: xstrdup("");
	_cleanup_free_ char *config = NULL, *active = NULL;
	int r = system_read("/proc/cmdline", &ret->options, diag);

	if (r < 0)
		return r;
	cmdline_scan(&ret->cmdline, ret->options, 0, strlen(ret->options));
	release[strcspn(release, "\n")] = '\0';
	ret->is_wsl = strcasestr(release, "microsoft") || system_has("/run/WSL");

	config = read_config(release) ?: xstrdup("");
	ret->builtin = find_builtin(config);
	ret->is_built_without_bpf = ret->builtin && !strstr(config, "CONFIG_BPF_LSM=y");
	/* WSL may not have mounted securityfs. */
	if (lsm_read_active(&active) < 0) {
		ret->has_bpf = ret->builtin && !ret->is_built_without_bpf &&
			       cmdline_has_bpf(&ret->cmdline, ret->builtin);
		return 0;
	}
	ret->has_bpf = lsm_list_has(active, "bpf");
	if (!ret->builtin)
		ret->builtin = guess_builtin(ret, active);
	return 0;
}

int running_kernel_check(const struct running_kernel *kernel, struct diag *diag)
{
	if (!kernel->builtin)
		return diag_refuse(diag, "cannot tell which security modules are active",
				   "run 'mount -t securityfs none " LSM_DIRECTORY "' as root");
	if (kernel->is_built_without_bpf && !kernel->has_bpf)
		return diag_refuse(diag, "this kernel has no BPF security module to activate",
				   "boot a kernel built with CONFIG_BPF_LSM=y");
	return 0;
}

void running_kernel_clear(struct running_kernel *kernel)
{
	free(kernel->options);
	free(kernel->builtin);
	cmdline_clear(&kernel->cmdline);
}
