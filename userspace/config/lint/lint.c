#include "config/lint/lint.h"

#include "base/path.h"
#include "config/load/profile.h"
#include "config/patterns/environment.h"
#include "config/resolve/resolve.h"
#include "rules/pattern.h"

/* A kind of socket behind which something runs commands outside the session. */
struct way_out {
	const char *loss;
	/* Patterns. With each '*' read as the user's id, they are also the usual paths. */
	const char *sockets[8];
};

static const struct way_out ways_out[] = {
	{ "D-Bus, through which a session can start any program outside the sandbox",
	  { "/run/user/*/bus", "/run/dbus/system_bus_socket", "/tmp/dbus-*", "@/tmp/dbus-*" } },
	{ "systemd, which runs any command outside the sandbox",
	  { "/run/systemd/private", "/run/user/*/systemd/private" } },
	{ "a container engine, which can mount any file and run any command outside the sandbox",
	  { "/**/docker.sock", "/run/docker.sock", "/run/user/*/docker.sock", "/**/podman.sock",
	    "/run/podman/podman.sock", "/run/user/*/podman/podman.sock", "/**/containerd.sock",
	    "/run/containerd/containerd.sock" } },
	{ "tmux or screen, which runs any command in a window outside the sandbox",
	  { "/tmp/tmux-*", "/run/screen", "/tmp/screens" } },
	{ "a name service, which sends any name that a session looks up to the network",
	  { "/run/nscd/socket", "/run/systemd/resolve/io.systemd.Resolve",
	    "/run/avahi-daemon/socket" } },
	{ "a directory's client, which sends any name that a session gives it to a server",
	  { "/run/nslcd/socket", "/var/lib/sss/pipes/nss", "/run/samba/winbindd/pipe" } },
	{ "your GnuPG agent in full, which hands out private keys",
	  { "/**/S.gpg-agent", "/run/user/*/gnupg/S.gpg-agent" } },
	{ "X11, through which a session can read the screen and type into any window",
	  { "/tmp/.X11-unix", "@/tmp/.X11-unix" } },
};

void lint_warn(struct plan *plan, const struct rule *rule, const char *fix, const char *format, ...)
{
	struct diag warning = { .message = format_arguments(format), .fix = xstrdup(fix) };

	plan_warn(plan, rule, &warning);
}

void lint_workspace(struct plan *plan, bool may_hold_home)
{
	_cleanup_free_ char *directory = xstrdup(plan->workspace);

	if (!may_hold_home && path_below(plan->found.home, plan->workspace))
		lint_warn(plan, NULL, LINT_WORKSPACE_FIX,
			  "the workspace, %s, holds your home directory", plan->workspace);
	for (char *slash; (slash = strrchr(directory, '/')) && slash[1];) {
		_cleanup_free_ char *path = NULL;
		struct stat st;

		*slash = '\0';
		path = xasprintf("%s/" PROJECT_FILE, directory);
		if (lstat(path, &st) == 0)
			lint_warn(plan, NULL, "name the workspace that you mean with -w DIR",
				  "%s does not apply, because the workspace is %s", path,
				  plan->workspace);
	}
}

static bool covers(enum access_class class, const struct strv *patterns, const char *target)
{
	return class == CLASS_ENV ? environment_globs_cover(patterns, target) :
				    patterns_cover(patterns, target);
}

bool lint_rule_covers(const struct rule *rule, const char *target)
{
	struct stat st;

	if (!covers(rule->class, &rule->match, target))
		return false;
	if (!covers(rule->class, &rule->except, target))
		return true;
	/* The hole may be for a directory of this name only. */
	return *target == '/' && !glob_covers_file(&rule->except, target) &&
	       !(stat(target, &st) == 0 && S_ISDIR(st.st_mode));
}

static bool reaches_socket(const struct rule *rule, const char *socket)
{
	_cleanup_free_ char *pattern = xstrdup(socket), *usual = NULL;
	const char *star = strstr(socket, "**") ? NULL : strchr(socket, '*');

	usual = star ? xasprintf("%.*s%u%s", (int)(star - socket), socket, getuid(), star + 1) :
		       xstrdup(socket);
	if (lint_rule_covers(rule, usual))
		return true;
	vec_foreach(match, &rule->match)
		if (patterns_cover(&(struct strv){ &pattern, 1, 1 }, *match))
			return true;
	return false;
}

/* The next way out that the rule opens, or NULL. after is NULL for the first. */
static const struct way_out *next_way_out(const struct rule *rule, const struct way_out *after)
{
	if (rule->class != CLASS_CONNECT || !effect_opens(rule->effect) ||
	    rule->origin == ORIGIN_BUILTIN || !rule->match.count ||
	    (*rule->match.at[0] != '/' && *rule->match.at[0] != KEY_ABSTRACT))
		return NULL;
	for (const struct way_out *way = after ? after + 1 : ways_out;
	     way < ways_out + ARRAY_SIZE(ways_out); way++)
		for (size_t i = 0; i < ARRAY_SIZE(way->sockets) && way->sockets[i]; i++)
			if (reaches_socket(rule, way->sockets[i]))
				return way;
	return NULL;
}

bool lint_opens_way_out(const struct rule *rule)
{
	return next_way_out(rule, NULL);
}

char *lint_rule_loses(const struct rule *rule)
{
	const struct way_out *way = next_way_out(rule, NULL);
	struct buf line = { 0 };

	if (!way)
		return NULL;
	buf_addf(&line, "%s: opens %s", rule->text, way->loss);
	while ((way = next_way_out(rule, way)))
		buf_addf(&line, "; and %s", way->loss);
	return buf_take(&line);
}

static void lint_sockets(struct plan *plan, const struct rule *rule)
{
	for (const struct way_out *way = NULL; (way = next_way_out(rule, way));) {
		strv_take_unique(&plan->lost, xasprintf("%s: opens %s", rule->text, way->loss));
		lint_warn(plan, rule, "remove it, unless you accept that no other rule holds",
			  "this rule opens %s", way->loss);
	}
}

static bool grant_lifts(const struct rule *grant, const struct rule *deny)
{
	return grant->effect == EFFECT_GRANT && grant->class == deny->class &&
	       covers(deny->class, &deny->match, grant->match.at[0]);
}

/* The part of a rule that the deny overrides: all of it, all that is inside it, or NULL. */
static char *shadowed_part(const struct rule *rule, const struct rule *deny)
{
	const char *target = vec_last(&rule->match);

	if (lint_rule_covers(deny, target))
		return xstrdup(target);
	if (*target == '/' && rule->class == deny->class) {
		_cleanup_free_ char *inside =
			path_extend(target, target[strlen(target) - 1] == '/' ? "*" : "/*");

		if (!streq(target, "/") && lint_rule_covers(deny, inside))
			return TAKE_PTR(inside);
	}
	return NULL;
}

static void lint_shadows(struct plan *plan, const struct rule *deny)
{
	VEC(const struct rule *) lifting = { 0 };

	vec_foreach(rule, &plan->policy.rules)
		if (grant_lifts(rule, deny))
			vec_push(&lifting, rule);

	vec_foreach(rule, &plan->policy.rules) {
		bool needs_read = rule->class == CLASS_WRITE || rule->class == CLASS_EXEC;
		_cleanup_free_ char *part = NULL;
		struct diag warning = { 0 };
		const char *class = class_names[deny->class], *inside;
		bool lifted = false, whole;

		if (rule->origin != ORIGIN_USER || !effect_opens(rule->effect) ||
		    (rule->class != deny->class && !(needs_read && deny->class == CLASS_READ)) ||
		    grant_lifts(rule, deny))
			continue;
		part = shadowed_part(rule, deny);
		for (size_t i = 0; part && i < lifting.count && !lifted; i++)
			lifted = lint_rule_covers(lifting.at[i], part);
		if (!part || lifted)
			continue;

		whole = streq(part, vec_last(&rule->match));
		diag_set(&warning, 0, "this %s does not open %s, which %s denies ('%s')",
			 effect_names[rule->effect], whole ? "its target" : "what is in its target",
			 deny->source, deny->text);
		inside = rule->text[strlen(rule->text) - 1] == '/' ? "*" : "/*";
		diag_fix(&warning, 0, "grant it: --grant-%s '%s%s', or 'grant:' under '%s:'", class,
			 rule->text, whole ? "" : inside, class);
		plan_warn(plan, rule, &warning);
	}
	vec_clear(&lifting);
}

static void lint_profile(struct plan *plan)
{
	static const char *const losses[CLASS_COUNT] = {
		[CLASS_READ] = "keys, credentials and other secrets in your files can be read",
		[CLASS_WRITE] =
			"any file of yours can be changed, including those that later run outside the sandbox",
		[CLASS_CONNECT] = "any host, and any port of this machine, can be reached",
		[CLASS_LISTEN] = "other machines can reach the session's servers",
		[CLASS_ENV] = "secrets in the environment are passed on",
	};

	if (!streq(plan->profile, PROFILE_UNRESTRICTED))
		return;
	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (losses[i] && plan->policy.defaults[i] == VERDICT_ALLOW)
			vec_push(&plan->lost, xasprintf("%s: %s", plan->profile, losses[i]));
}

void lint_rules(struct plan *plan)
{
	bool user_opens = false;

	lint_profile(plan);
	vec_foreach(rule, &plan->policy.rules)
		user_opens |= rule->origin == ORIGIN_USER && effect_opens(rule->effect);
	vec_foreach(rule, &plan->policy.rules) {
		if (user_opens && rule->effect == EFFECT_DENY && rule->origin == ORIGIN_SHIPPED)
			lint_shadows(plan, rule);
		lint_sockets(plan, rule);
	}
}

void lint_anchors(struct plan *plan, enum layer_kind kind)
{
	vec_foreach(rule, &plan_policy(plan, kind)->rules) {
		struct diag note = { 0 };

		if (rule->class > CLASS_EXEC || effect_opens(rule->effect) ||
		    !startswith(rule->text, "*.") || strchr(rule->text, '/'))
			continue;
		diag_set(&note, 0, "this rule matches only at the workspace's root");
		diag_fix(&note, 0, "for every depth write '${workspace}/**/%s', or else './%s'",
			 rule->text, rule->text);
		plan_note(plan, rule, &note);
	}
}

void lint_list_losses(const struct policy *policy, struct strv *out)
{
	vec_foreach(rule, &policy->rules) {
		char *loss = lint_rule_loses(rule);

		if (loss)
			strv_take_unique(out, loss);
	}
}
