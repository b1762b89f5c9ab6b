#include "cli/doctor/agents.h"

#include "base/json.h"
#include "base/path.h"
#include "config/agents/settings.h"
#include "config/load/store.h"
#include "config/parse/text.h"

/* A file that cannot be read is for Claude Code to report. */
static json_t *load_settings(const char *path)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 }, text = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	if (store_read(path, &bytes, &ignored) < 0 ||
	    text_decode(path, bytes.at, bytes.count, &text, &ignored) < 0)
		return NULL;
	return json_loadb(text.at, text.count, 0, NULL);
}

bool doctor_agents_warn(struct diag *finding)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(strv_clear) struct strv files = { 0 };

	if (workspace_find(NULL, &workspace, finding) < 0)
		return false;
	/* The first that has the setting decides. */
	vec_push(&files, path_extend(workspace.root, "/.claude/settings.local.json"));
	vec_push(&files, path_extend(workspace.root, "/.claude/settings.json"));
	vec_push(&files, agent_claude_file(workspace.home, "settings.json"));

	vec_foreach(path, &files) {
		json_auto_t *settings = load_settings(*path);
		json_t *enabled = json_object_get(json_object_get(settings, "sandbox"), "enabled");

		if (!json_is_boolean(enabled))
			continue;
		diag_set(
			finding, 0,
			"%s turns on Claude Code's own sandbox, which creates placeholders at names "
			"that a session may not write",
			*path);
		diag_fix(finding, 0,
			 "keep its rules with 'cordon import', and start claude with "
			 "--settings '{\"sandbox\": {\"enabled\": false}}'");
		return json_is_true(enabled);
	}
	return false;
}
