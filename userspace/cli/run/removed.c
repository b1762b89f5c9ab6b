#include "cli/run/removed.h"

#include "base/buf.h"
#include "base/escape.h"
#include "cli/common/print.h"
#include "config/patterns/environment.h"

#define SHOWN_NAMES 8

void run_removed_print(const struct run_options *options, const struct plan *plan)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	_cleanup_free_ char *shown = NULL, *first = NULL;
	json_auto_t *line = NULL;

	environment_list_secrets(&plan->policy, environ, &names);
	if (!names.count)
		return;
	if (options->json) {
		line = json_pack("{ss so}", "event", "removed-variables", "names",
				 json_strv(&names));
		print_json(line, stderr);
		return;
	}
	for (size_t i = 0; i < names.count && i < SHOWN_NAMES; i++)
		buf_addf(&text, "%s%s", i ? ", " : "", names.at[i]);
	if (names.count > SHOWN_NAMES)
		buf_addf(&text, " and %zu more", names.count - SHOWN_NAMES);
	shown = escape_terminal(text.at);
	first = escape_shell(names.count == 1 ? names.at[0] : "NAME");
	fprintf(stderr,
		"cordon: the session had no %s, as %s like a secret; if it needs %s, add --grant-env %s\n",
		shown, names.count == 1 ? "that looks" : "each looks",
		names.count == 1 ? "it" : "one", first);
}
