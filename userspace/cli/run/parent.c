/* What the enclosing session means for a nested one. */
#include "cli/run/run.h"

#include "base/io.h"
#include "client/client.h"
#include "client/session.h"
#include "explain/voided.h"

/* The environment may have been emptied. Asking the daemon would cost every launch a call. */
static bool seems_nested(void)
{
	_cleanup_(buf_clear) struct buf cgroups = { 0 };

	return client_in_session() ||
	       (io_read_file(AT_FDCWD, "/proc/self/cgroup", 1 << 20, &cgroups) == 0 && cgroups.at &&
		strstr(cgroups.at, "0::/cordon"));
}

void run_parent_find(struct run_parent *ret)
{
	_cleanup_(envelope_clear) struct envelope parent = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	int ask;

	*ret = (struct run_parent){ .ask = ASK_WAIT };
	/* Whatever is wrong with the daemon, opening the session will report it. */
	if (!seems_nested() || envelope_load(NULL, &parent, &ignored) < 0)
		return;
	ret->tmp = json_to_bytes(json_object_get(parent.json, "tmp"));
	ask = name_index(ask_mode_names, json_member_text(parent.json, "ask"));
	if (ask >= 0)
		ret->ask = ask;
	ret->own = parent.layers.at[0].policy;
	parent.layers.at[0].policy = (struct policy){ 0 };
}

void run_parent_clear(struct run_parent *parent)
{
	free(TAKE_PTR(parent->tmp));
	policy_clear(&parent->own);
}

int run_parent_layers(const struct run_session *session, struct layers *out, struct diag *diag)
{
	_cleanup_(envelope_clear) struct envelope parent = { 0 };
	int r = session->nested ? envelope_load(NULL, &parent, diag) : 0;

	if (!session->nested)
		mandate_add_layers(&session->managed, out);
	if (r == 0)
		envelope_enclose(&parent, out);
	return r;
}

void run_parent_note_void(const struct policy *own, const struct run_session *session)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	_cleanup_(jury_clear) struct jury parent = { 0 };
	_cleanup_(voided_clear) struct voided voided = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (!session->nested)
		return;
	if (run_parent_layers(session, &layers, &diag) < 0 ||
	    jury_init(&layers, &parent, &diag) < 0) {
		diag_set(&diag, 0, "cannot tell which allows the parent voids: %s", diag.message);
		diag_print(&diag, "warning", stderr);
		return;
	}
	voided_find(own, &parent, &voided);
	vec_foreach(note, &voided.notes)
		diag_print(note, "note", stderr);
}
