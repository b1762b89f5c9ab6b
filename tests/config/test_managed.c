/* Managed files: their three keys, what they may not have, and how a workspace counts. */
#include "config/layers/managed.h"
#include "rules/pattern.h"
#include "support/rows.h"

#define BUNDLE(members) "bundle: {" members "}"
#define DAY_2030 UINT64_C(1893456000000000)

static const struct form_case {
	const char *name, *text, *error;
	bool monitor;
	uint64_t serial, expires;
} form_cases[] = {
	{ "empty", "", .error = NULL },
	{ "monitor", "monitor: True", .monitor = true },
	{ "not monitor", "monitor: false", .monitor = false },
	{ "monitor with no value", "monitor:", .error = "neither true nor false" },
	{ "monitor by another word", "monitor: yes", .error = "neither true nor false" },
	{ "a mistyped key", "monitr: true", .error = "unknown key" },
	{ "a day is UTC", BUNDLE("name: a, serial: 7, expires: 2030-01-01"), .serial = 7,
	  .expires = DAY_2030 },
	{ "a zone", BUNDLE("name: a, serial: 010, expires: '2030-01-01T02:00:00+02:00'"),
	  .serial = 10, .expires = DAY_2030 },
	{ "a span", BUNDLE("name: a, serial: 1, expires: 30d"), .error = "not a date" },
	{ "no such day", BUNDLE("name: a, serial: 1, expires: 2030-02-30"), .error = "not a date" },
	{ "no expiry", BUNDLE("name: a, serial: 1"), .error = "no 'expires'" },
	{ "a version", BUNDLE("name: a, serial: 1.2, expires: 2030-01-01"),
	  .error = "whole number" },
	{ "below zero", BUNDLE("name: a, serial: -1, expires: 2030-01-01"),
	  .error = "whole number" },
	{ "a name with a space", BUNDLE("name: a b, serial: 1, expires: 2030-01-01"),
	  .error = "not a name" },
	{ "require", "require: [/opt/agent, ~/bin/agent, '**/agent']", .error = NULL },
	{ "a bare program", "require: [claude]", .error = "full path" },
	{ "a bad path", "require: [/opt/../agent]", .error = "'..'" },
	{ "a variable", "read: {deny: ['${HOME:-/x}']}", .error = "no such variable" },
	{ "one in a hole", "read: {deny: [{match: a, except: ['${git}']}]}",
	  .error = "no such variable" },
	{ "one in a value", "env: {set: {A: '${B}'}}", .error = "no such variable" },
	{ "an escaped one", "read: {deny: ['\\${HOME}']}", .error = NULL },
	{ "a grant", "read: {grant: [a]}", .error = "no 'grant'" },
	{ "a rule for the agent", "read: {allow: {match: a, for: agent}}",
	  .error = "no 'for: agent'" },
	{ "extends", "extends: [node]", .error = "extends nothing" },
	{ "a bad rule", "connect: {deny: ['https://example.org']}", .error = "URL" },
};

static void test_form(void **state)
{
	const struct form_case *row = *state;
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = managed_parse("m.yaml", row->text, strlen(row->text), &managed, &diag);

	r = r ?: managed_layer_try(&managed, &plan, &diag);
	if (row->error) {
		assert_int_equal(r, -EINVAL);
		assert_contains(diag.message, row->error);
		assert_int_equal(diag.line, 1);
		assert_non_null(diag.fix);
		return;
	}
	assert_int_equal(r, 0);
	assert_int_equal(managed.monitor, row->monitor);
	assert_int_equal(managed.bundle.serial, row->serial);
	assert_int_equal(managed.bundle.expires, row->expires);
}

static const struct scope_case {
	const char *name, *workspace, *tmp;
	bool opens_workspace, opens_tmp;
} scope_cases[] = {
	{ "a project", "/srv/u/p", "/srv/t/cordon-session.1", true, true },
	{ "a sibling with home's prefix", "/srv/user", "/srv/t/cordon-session.1", true, true },
	{ "home", "/srv/u", "/srv/t/cordon-session.1", false, true },
	{ "above home", "/srv", "/srv/t/cordon-session.1", false, true },
	{ "any directory as tmp", "/srv/u/p", "/srv/u/keys", true, false },
};

static void test_scope(void **state)
{
	static const char text[] =
		"write: {allow: [., '${tmp}'], deny: [{match: '${workspace}', except: [.]}]}";
	const struct scope_case *row = *state;
	const struct managed_scope scope = { "/srv/u", row->workspace, row->tmp };
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct rule *rules;

	assert_int_equal(managed_parse("m.yaml", text, strlen(text), &managed, &diag), 0);
	assert_int_equal(managed_layer_resolve(&managed, &scope, &plan, &diag), 0);
	rules = plan.project.rules.at;
	assert_int_equal(patterns_cover(&rules[0].match, row->workspace), row->opens_workspace);
	assert_int_equal(patterns_cover(&rules[1].match, row->tmp), row->opens_tmp);
	assert_true(patterns_cover(&rules[2].match, row->workspace));
	assert_int_equal(patterns_cover(&rules[2].except, row->workspace), row->opens_workspace);
}

int main(void)
{
	return rows_run(form_cases, test_form) + rows_run(scope_cases, test_scope);
}
