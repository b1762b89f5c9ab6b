#include "cli/setup/steps.h"

#include "base/shell.h"
#include "cli/common/print.h"
#include "cli/setup/system.h"

static volatile sig_atomic_t is_interrupted;

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

void setup_steps_add_file(struct setup_steps *steps, const char *why, const char *path,
			  const char *before, const char *after)
{
	vec_push(steps, (struct setup_step){ .why = copy_text(why),
					     .path = xstrdup(path),
					     .before = copy_text(before),
					     .after = copy_text(after) });
}

static void copy_words(const char *const *words, struct strv *ret)
{
	if (!words)
		return;
	for (; *words; words++)
		strv_add(ret, *words);
	vec_push(ret, NULL);
	ret->count--;
}

struct setup_step *setup_steps_add_command(struct setup_steps *steps, const char *why,
					   const char *const *command, const char *const *reverse)
{
	struct setup_step step = { .why = xstrdup(why) };

	copy_words(command, &step.command);
	copy_words(reverse, &step.reverse);
	vec_push(steps, step);
	return &vec_last(steps);
}

void setup_steps_clear(struct setup_steps *steps)
{
	vec_foreach(step, steps) {
		free(step->why);
		free(step->path);
		free(step->before);
		free(step->after);
		strv_clear(&step->command);
		strv_clear(&step->reverse);
	}
	vec_clear(steps);
}

static void split_lines(const char *text, struct strv *lines)
{
	while (text && *text) {
		size_t length = strcspn(text, "\n");

		vec_push(lines, xstrndup(text, length));
		text += length + (text[length] == '\n');
	}
}

static void drop_equal(struct strv *old, struct strv *new, bool at_start)
{
	while (old->count && new->count) {
		size_t i = at_start ? 0 : old->count - 1, j = at_start ? 0 : new->count - 1;

		if (!streq(old->at[i], new->at[j]))
			return;
		free(old->at[i]);
		free(new->at[j]);
		vec_remove(old, i);
		vec_remove(new, j);
	}
}

static void print_file(const struct setup_step *step, bool as_json)
{
	_cleanup_(strv_clear) struct strv removed = { 0 }, added = { 0 };
	const char *action = !step->before ? "create" : step->after ? "edit" : "remove";

	split_lines(step->before, &removed);
	split_lines(step->after, &added);
	drop_equal(&removed, &added, true);
	drop_equal(&removed, &added, false);
	if (as_json) {
		print_packed(stdout, "{ss so so so so}", "event", action, "why",
			     json_bytes(step->why), "path", json_bytes(step->path), "removed",
			     json_strv(&removed), "added", json_strv(&added));
		return;
	}
	print_field(8, action, "%s, %s", step->path, step->why);
	vec_foreach(line, &removed)
		print_field(0, "        - ", "%s", *line);
	vec_foreach(line, &added)
		print_field(0, "        + ", "%s", *line);
}

static void print_command(const struct setup_step *step, bool as_json)
{
	_cleanup_free_ char *line = shell_join(step->command.at, step->command.count);

	if (as_json)
		print_packed(stdout, "{ss so so}", "event", "run", "why", json_bytes(step->why),
			     "command", json_strv(&step->command));
	else
		print_field(8, "run", "%s, %s", line, step->why);
}

void setup_steps_print(const struct setup_steps *steps, bool as_json)
{
	vec_foreach(step, steps) {
		if (step->command.count)
			print_command(step, as_json);
		else if (step->why)
			print_file(step, as_json);
	}
}

static bool file_is_as_planned(const struct setup_step *step)
{
	_cleanup_free_ char *now = system_peek(step->path);

	return now && step->before ? streq(now, step->before) : now == step->before;
}

/* A copy of a boot loader's settings may hold the hash of its password. */
static int write_file(const struct setup_step *step, const char *text, struct diag *diag)
{
	return system_write(step->path, text, step->why ? 0644 : 0600, diag);
}

static int step_make(const struct setup_step *step, struct diag *diag)
{
	int r;

	if (!step->command.count)
		return write_file(step, step->after, diag);
	r = system_run((const char *const *)step->command.at, NULL, diag);
	if (r < 0)
		return diag_fix(diag, r, "correct what it says above, and try again");
	return step->verify ? step->verify(step->context, diag) : 0;
}

static int step_take_back(const struct setup_step *step, struct diag *diag)
{
	if (step->reverse.count)
		return system_run((const char *const *)step->reverse.at, NULL, diag);
	return step->path && !file_is_as_planned(step) ? write_file(step, step->before, diag) : 0;
}

/* While anything is left changed, the bookkeeping stays, so that --undo can finish the job. */
static void take_back(const struct setup_steps *steps, size_t count)
{
	bool is_clean = true;

	while (count--) {
		_cleanup_(diag_clear) struct diag diag = { 0 };
		const struct setup_step *step = &steps->at[count];

		if ((step->why || is_clean) && step_take_back(step, &diag) < 0) {
			diag_print(&diag, "warning", stderr);
			is_clean = false;
		}
	}
	if (is_clean)
		print_diag("note", NULL, "a step has failed, and everything is as it was before");
	else
		print_diag("warning", "run 'cordon setup --undo' before you reboot",
			   "a step has failed, and not everything could be taken back");
}

static void on_signal(int number)
{
	is_interrupted = true;
}

int setup_steps_apply(const struct setup_steps *steps, struct diag *diag)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	vec_foreach(step, steps)
		if (step->path && !file_is_as_planned(step))
			return diag_fix(
				diag,
				diag_set(diag, -EAGAIN, "%s has changed meanwhile", step->path),
				"run the command again");
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	for (size_t i = 0; i < steps->count; i++) {
		int r = step_make(&steps->at[i], diag);

		if (is_interrupted)
			r = diag_set(diag, -EINTR, "a signal has interrupted the changes");
		/* A command that fails may have done a part of its work. */
		if (r < 0) {
			take_back(steps, i + 1);
			return r;
		}
	}
	return 0;
}
