/* Has systemd start cordond. */
#include "cli/setup/setup.h"
#include "client/client.h"
#include "host/machine.h"

#define UNIT "cordond.service"

static char *unit_property(const char *name)
{
	char *value = NULL;

	system_run(WORDS("systemctl", "show", "--value", "--property", name, UNIT), &value, NULL);
	value[strcspn(value, "\n")] = '\0';
	return value;
}

static void plan_without_systemd(struct setup *setup)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	if (client_call(&(struct call){ .method = METHOD_STATUS }, NULL, &ignored) == 0)
		return;
	if (setup->kernel.is_wsl)
		setup_task(
			setup,
			"Put these lines in /etc/wsl.conf, run 'wsl --shutdown' on Windows, and then this command again.\n"
			"  [boot]\n  systemd = true");
	else
		setup_task(setup, "Have this machine start 'cordond' as root before any login. "
				  "It does not run systemd.");
}

/* The programs stay in the kernel if the daemon stops, and 'require' would then refuse for good. */
static void plan_undo(struct setup *setup)
{
	_cleanup_free_ char *state = NULL;

	if (!setup->earlier.service)
		return;
	state = unit_property("UnitFileState");
	if (!streq(state, "enabled"))
		return;
	setup_steps_add_command(&setup->steps, "so that it does not start at the next boot",
				WORDS("systemctl", "--quiet", "disable", UNIT),
				WORDS("systemctl", "--quiet", "enable", UNIT));
	setup_note(setup, "a cordond that is running goes on until then, and so do its sessions");
}

static int plan_with_systemd(struct setup *setup, struct diag *diag)
{
	_cleanup_free_ char *state = unit_property("UnitFileState");
	_cleanup_free_ char *activity = unit_property("ActiveState");

	if (!*state)
		return diag_refuse(
			diag, "systemd does not know " UNIT,
			"install Cordon's package, or run 'make install' with a UNITDIR that systemd reads");
	if (startswith(state, "masked"))
		return diag_refuse(diag, UNIT " is masked",
				   "run 'systemctl unmask cordond', if it is to run");
	if (!streq(state, "enabled")) {
		setup->changes.service = true;
		setup_steps_add_command(&setup->steps,
					"so that it starts at each boot, before any login",
					WORDS("systemctl", "--quiet", "enable", UNIT),
					WORDS("systemctl", "--quiet", "disable", UNIT));
	}
	if (!setup->kernel.has_bpf || streq(activity, "active"))
		return 0;
	/* After many failures, systemd refuses to start a unit. */
	if (streq(activity, "failed"))
		setup_steps_add_command(&setup->steps, "so that it may start again",
					WORDS("systemctl", "reset-failed", UNIT), NULL);
	setup_steps_add_command(&setup->steps, "which loads the programs and tests them",
				WORDS("systemctl", "start", UNIT), NULL);
	return 0;
}

int service_plan(struct setup *setup, struct diag *diag)
{
	if (setup->is_undo)
		plan_undo(setup);
	else if (machine_runs_systemd())
		return plan_with_systemd(setup, diag);
	else
		plan_without_systemd(setup);
	return 0;
}
