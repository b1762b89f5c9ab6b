#include "support/layered.h"

#include <fnmatch.h>

#include "base/buf.h"
#include "client/view.h"
#include "support/rows.h"

static struct layer *add_text(enum layer_kind kind, const char *id, const char *text,
			      struct layers *out)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct diag diag = { 0 };

	if (playground_load(text, &plan, &diag) < 0)
		fail_msg("%s", diag.message);
	return layers_add(out, kind, id, kind == LAYER_MODE ? &plan.mode : &plan.policy);
}

/* In this layer every default is allow unless the text sets it. */
static void add_project(const char *id, const char *text, struct layers *out)
{
	static const char *const closed[] = { "write", "exec", "connect", "listen" };
	_cleanup_(buf_clear) struct buf full = { 0 };

	buf_addf(&full, "%s\nextends: none\n", text);
	for (size_t i = 0; i < ARRAY_SIZE(closed); i++)
		if (!strstr(text, closed[i]))
			buf_addf(&full, "%s: {default: allow}\n", closed[i]);
	add_text(LAYER_PROJECT, id, full.at, out);
}

void layered_add(const struct layered_session *session, const char *id, struct layers *out)
{
	struct layer *mode;

	if (session->own)
		add_text(LAYER_OWN, id, session->own, out);
	if (session->project)
		add_project(id, session->project, out);
	if (session->mode == LAYERED_NORMAL)
		return;
	mode = add_text(LAYER_MODE, id, "{}", out);
	mode->pinned = session->mode == LAYERED_LAUNCHED_READ_ONLY;
}

char *layered_shorten(const char *text)
{
	const char *home = getenv("HOME") ?: "~";
	struct buf out = { 0 };

	while (*text) {
		const char *rest = startswith(text, home);

		buf_add_char(&out, (char)(rest ? '~' : *text));
		text = rest ?: text + 1;
	}
	return buf_take(&out);
}

char *layered_diag(const struct diag *diag)
{
	_cleanup_free_ char *text =
		xasprintf("%s%s%s", diag->message ?: "", diag->fix ? " | " : "", diag->fix ?: "");

	return layered_shorten(text);
}

void layered_assert(char *actual, const char *glob)
{
	if (fnmatch(glob, actual, FNM_NOESCAPE) != 0)
		fail_msg("expected: %s\n     got: %s", glob, actual);
	free(actual);
}
