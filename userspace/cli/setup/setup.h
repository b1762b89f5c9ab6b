/* What the parts of cordon setup share. Each part only plans: it adds steps, notes and tasks. */
#pragma once

#include "cli/setup/changes.h"
#include "cli/setup/kernel.h"
#include "cli/setup/steps.h"
#include "cli/setup/system.h"

struct setup {
	bool is_undo;
	struct running_kernel kernel;
	struct setup_changes earlier;
	struct setup_changes changes; /* These are the earlier ones, and those of this run. */
	struct setup_steps steps;
	struct strv notes;
	struct strv tasks; /* The user has to do these. A task may have several lines. */
	bool changes_boot;
};

#define setup_note(setup, ...) strv_take_unique(&(setup)->notes, xasprintf(__VA_ARGS__))
#define setup_task(setup, ...) strv_take_unique(&(setup)->tasks, xasprintf(__VA_ARGS__))

/* Each of these plans for --undo too. */
int boot_plan(struct setup *setup, struct diag *diag);
int grub_plan(struct setup *setup, struct diag *diag);
int grubby_plan(struct setup *setup, struct diag *diag);
int systemd_boot_plan(struct setup *setup, struct diag *diag);
int service_plan(struct setup *setup, struct diag *diag);

bool grub_is_installed(void);
