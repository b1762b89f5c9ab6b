#include "daemon/proof/scene.h"

#include "base/ipv4.h"
#include "base/tree.h"
#include "daemon/proof/proof.h"
#include "daemon/proof/trial.h"
#include "rules/command.h"
#include "rules/pattern.h"

static struct rule *add_rule(struct policy *policy, enum access_class class, enum effect effect)
{
	vec_push(&policy->rules, ((struct rule){ class, effect, ORIGIN_USER, xstrdup("proof"),
						 .source = xstrdup("built-in") }));
	return &policy->rules.at[policy->rules.count - 1];
}

static void add_path(struct policy *policy, enum access_class class, enum effect effect,
		     const char *path)
{
	strv_take_unique(&add_rule(policy, class, effect)->match, pattern_quote(path));
}

static void add_name(struct policy *policy, enum access_class class, enum effect effect,
		     const char *run_directory, const char *name)
{
	_cleanup_free_ char *path =
		xasprintf("%s%s/%s", run_directory, &SCENE[strlen(RUN_DIRECTORY)], name);

	add_path(policy, class, effect, path);
}

static void add_port(struct policy *policy, enum access_class class, enum effect effect,
		     enum port port)
{
	struct address_range range = {
		.first_port = port, .last_port = port, .tcp = true, .udp = true
	};
	struct strv *patterns = &add_rule(policy, class, effect)->match;

	if (port == PORT_NAMED) {
		_cleanup_free_ char *name = xasprintf("%c" OPEN_NAME, KEY_NAME);

		return patterns_add_ports(patterns, name, &range);
	}
	if (class == CLASS_LISTEN)
		return patterns_add_ports(patterns, (const char[]){ KEY_LISTEN, '\0' }, &range);
	patterns_add_addresses(patterns, &range);
	address_make_ipv4(range.address);
	range.prefix_bits = 8 * IPV4_OFFSET;
	patterns_add_addresses(patterns, &range);
}

static void add_command(struct policy *policy, const char *path, const char *argument)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	vec_push(&words, pattern_quote(basename(path)));
	if (argument)
		strv_add(&words, argument);
	command_add_prefix(&add_rule(policy, CLASS_COMMAND, EFFECT_ALLOW)->match, &words);
}

int scene_policy(size_t layer, const char *allowed, const char *denied, struct policy *ret)
{
	_cleanup_free_ char *run = realpath(RUN_DIRECTORY, NULL);

	*ret = (struct policy){ 0 };
	if (!run)
		return -ENOENT;
	if (layer == PROGRAM_LAYER) {
		add_name(ret, IS_PLANTED, EFFECT_ALLOW, run, WRITABLE);
		if (allowed)
			add_path(ret, IS_PROGRAM, EFFECT_ALLOW, allowed);
		return 0;
	}

	ret->defaults[CLASS_READ] = VERDICT_ALLOW;
	if (layer != AGENT_LAYER)
		add_name(ret, CLASS_READ, EFFECT_DENY, run, SECRET);
	add_name(ret, CLASS_READ, EFFECT_DENY, run, LONG_SECRET);
	add_name(ret, CLASS_WRITE, EFFECT_ALLOW, run, WRITABLE);
	add_name(ret, CLASS_WRITE, EFFECT_ASK, run, ASKED);

	add_name(ret, CLASS_CONNECT, EFFECT_ALLOW, run, OPEN_SOCKET);
	strv_add(&add_rule(ret, CLASS_CONNECT, EFFECT_ALLOW)->match, OPEN_ABSTRACT_SOCKET);
	add_port(ret, CLASS_CONNECT, EFFECT_ALLOW, PORT_OPEN);
	add_port(ret, CLASS_CONNECT, EFFECT_ASK, PORT_ASKED);
	add_port(ret, CLASS_CONNECT, EFFECT_ALLOW, PORT_NAMED);
	add_port(ret, CLASS_LISTEN, EFFECT_ALLOW, PORT_OPEN);
	if (!allowed || !denied)
		return 0;

	/* The denied program meets the default. A rule would refuse its open, before the exec. */
	add_path(ret, CLASS_EXEC, EFFECT_ALLOW, allowed);
	add_command(ret, allowed, ALLOWED_ARGUMENT);
	add_command(ret, allowed, PROOF_AGENT_ARGUMENT);
	add_command(ret, denied, NULL);
	return 0;
}

static void make_directory(const char *path)
{
	_cleanup_free_ char *file = xasprintf("%s/" FILE_NAME, path);

	need(mkdir(path, 0700));
	close(need(creat(file, 0600)));
}

void scene_make(void)
{
	make_directory(SCENE);
	need(chdir(SCENE));
	make_directory(SECRET);
	make_directory(WRITABLE);
	make_directory(ASKED);
	make_directory(LONG_SECRET);
	make_directory(LONG_READABLE);
}

void scene_remove(void)
{
	tree_remove(SCENE);
}
