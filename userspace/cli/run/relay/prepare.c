#include "cli/run/relay/prepare.h"

#include <netinet/in.h>
#include <sys/prctl.h>

#include "base/path.h"
#include "base/program.h"
#include "cli/run/relay/inherit.h"
#include "cli/run/relay/proxies.h"
#include "cli/run/relay/roots.h"
#include "config/patterns/address.h"
#include "config/patterns/environment.h"
#include "secrets/capture.h"
#include "secrets/source.h"
#include "config/resolve/stand_in.h"

/* A shorter key could be part of any variable by chance. */
#define COPY_MIN_BYTES 16

static int read_keys(const struct plan *plan, struct relay_plan *relay, struct diag *diag)
{
	struct relay_setup *setup = &relay->setup;

	codec_copy(&credentials_codec, &plan->credentials, &setup->credentials);
	for (size_t i = 0; i < setup->credentials.count; i++) {
		const struct credential *credential = &setup->credentials.at[i];
		struct key key = { 0 };
		int r = source_read(plan, i, &key.value, diag);

		if (r < 0)
			return r;
		key.stand_in = stand_in_make(credential, key.value);
		vec_push(&setup->keys, key);
		vec_push(&relay->stand_ins, xasprintf("%s=%s", credential->name, key.stand_in));
	}
	return 0;
}

/* Clients read their certificates when they start, so this cannot wait for a connection. */
static int make_authority(struct relay_setup *setup, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 }, names = { 0 };
	_cleanup_(buf_clear) struct buf output = { 0 };
	_cleanup_close_ int program = -1;
	_cleanup_free_ char *path = NULL;

	vec_foreach(credential, &setup->credentials)
		vec_foreach(host, &credential->hosts)
			if (host->tls)
				strv_take_unique(&names, xstrdup(host->name));
	if (!names.count)
		return 0;
	program = program_open("cordon-relay", diag);
	if (program < 0)
		return program;
	path = xasprintf("/proc/self/fd/%d", program);
	strv_add(&words, "cordon-relay");
	strv_add(&words, RELAY_MAKE_AUTHORITY);
	strv_add_all(&words, &names);
	vec_push(&words, NULL);
	if (capture_output(path, words.at, (char *[]){ NULL }, &output) != 0) {
		diag_set(diag, -EIO,
			 "cordon-relay cannot make the session's certificate authority");
		return diag_fix(diag, -EIO, "install all of Cordon anew, with OpenSSL 3");
	}
	setup->authority = buf_take(&output);
	return 0;
}

/* The kernel sends the session to many addresses of loopback, and no other machine gets in. */
static int start_listening(struct relay_plan *relay, struct diag *diag)
{
	_cleanup_close_ int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = { .sin_family = AF_INET };

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof("lo")) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) < 0)
		return diag_fix(diag,
				diag_set_errno(diag, -errno, "the relay cannot listen on loopback"),
				"check that the interface 'lo' exists, and that a port is free");
	relay->listener = TAKE_FD(fd);
	relay->port = ntohs(address.sin_port);
	return 0;
}

/*
 * The kernel redirects only in the machine's own network namespace. Each namespace has other inodes
 * in /proc/PID/net, which unlike /proc/PID/ns anyone may look at.
 */
static bool has_other_network(void)
{
	struct stat own, first;

	return stat("/proc/self/net/unix", &own) == 0 && stat("/proc/1/net/unix", &first) == 0 &&
	       own.st_ino != first.st_ino;
}

static int refuse_other_network(const struct credential *credential, struct diag *diag)
{
	diag_set(diag, -EOPNOTSUPP, "the credential %s cannot be relayed in this network namespace",
		 credential->name);
	if (credential->for_agent)
		return diag_fix(diag, -EOPNOTSUPP, "pass the key as it is, with --grant-env %s",
				credential->name);
	return diag_fix(diag, -EOPNOTSUPP,
			"launch in the machine's own, or without the credential");
}

static int make_own(const struct plan *plan, const char *tmp, struct relay_plan *ret,
		    struct diag *diag)
{
	struct relay_setup *setup = &ret->setup;
	int r;

	if (!proxies_find(plan, setup) && !plan->credentials.count)
		return 0;
	if (has_other_network())
		return plan->credentials.count ? refuse_other_network(plan->credentials.at, diag) :
						 0;
	/* A core file would land in the workspace. An exec makes the command dumpable again. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	r = read_keys(plan, ret, diag);
	r = r ?: make_authority(setup, diag);
	ret->roots = setup->authority ? path_extend(tmp, ROOTS_DIRECTORY) : NULL;
	return r ?: start_listening(ret, diag);
}

int relay_plan_make(struct plan *plan, const struct run_parent *parent, const char *tmp,
		    struct relay_plan *ret, struct diag *diag)
{
	int r;

	*ret = (struct relay_plan){ 0 };
	if (parent->tmp) {
		r = inherit_credentials(plan, &parent->credentials, &ret->setup.credentials,
					&ret->stand_ins, diag);
		ret->roots = parent->roots ? xstrdup(parent->roots) : NULL;
	} else {
		r = make_own(plan, tmp, ret, diag);
	}
	if (ret->roots)
		roots_add_rules(plan, ret->roots);
	return r;
}

static void add_relayed(const struct credential_host *host, struct policy *policy)
{
	_cleanup_free_ char *text = credential_host_text(host);
	struct rule rule = { CLASS_CONNECT, EFFECT_ALLOW, ORIGIN_BUILTIN,
			     .text = xasprintf("%s/tcp", text), .source = xstrdup("built-in") };
	struct address_ranges ranges;

	if (address_parse(rule.text, &ranges, NULL) == 0)
		address_add_patterns(&rule.match, &ranges);
	vec_push(&policy->rules, rule);
}

void relay_plan_describe(const struct relay_plan *relay, struct call *call)
{
	call->open.description.credentials = relay->setup.credentials;
	call->open.description.roots = relay->roots;
	if (!relay->port)
		return;
	call->open.relay.port = relay->port;
	for (enum proxy_use use = 0; use < PROXY_USES; use++)
		call->open.relay.proxy_ports[use] = relay->setup.proxies[use].port;
	vec_foreach(credential, &relay->setup.credentials)
		vec_foreach(host, &credential->hosts)
			add_relayed(host, &call->policies.relayed);
}

int relay_plan_finish(struct relay_plan *relay, struct plan *plan,
		      const struct managed_policy *managed, struct diag *diag)
{
	struct relay_setup *setup = &relay->setup;
	_cleanup_free_ char *own = NULL;

	if (!relay->port)
		return 0;
	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (managed_part_refuses(&managed->files[i]))
			strv_add_all(&plan->env_set, &managed->files[i].env_set);
	proxies_find(plan, setup);
	proxies_list_variables(plan, relay->port, &relay->proxy_variables);
	if (setup->authority || setup->proxies[PROXY_FOR_HTTP].tls ||
	    setup->proxies[PROXY_FOR_HTTPS].tls)
		setup->roots = roots_read_own(plan, true);
	setup->root_directories = roots_find_directories(plan);
	if (!setup->authority)
		return 0;
	own = roots_read_own(plan, false);
	return roots_write(relay->roots, own, setup->authority, diag);
}

static bool is_granted_by_person(const struct plan *plan, const char *variable)
{
	_cleanup_free_ char *name = xstrndup(variable, strcspn(variable, "="));
	const struct rule *rule = policy_rule_of(
		&plan->policy, environment_decide(&plan->policy, name, strchr(variable, '=')));

	return rule && rule->effect == EFFECT_GRANT && rule->origin == ORIGIN_USER;
}

/* The same key is often in a second variable, or within one, such as a header or a URL. */
static void replace_copies(const struct key *key, const struct plan *plan, char **variable)
{
	for (size_t from = strcspn(*variable, "="); strlen(key->value) >= COPY_MIN_BYTES;) {
		const char *at = strstr(*variable + from, key->value);
		char *changed;

		if (!at || is_granted_by_person(plan, *variable))
			return;
		changed = xasprintf("%.*s%s%s", (int)(at - *variable), *variable, key->stand_in,
				    at + strlen(key->value));
		from = at - *variable + strlen(key->stand_in);
		free(*variable);
		*variable = changed;
	}
}

void relay_plan_set_variables(const struct relay_plan *relay, const struct plan *plan,
			      struct strv *environment)
{
	vec_foreach(key, &relay->setup.keys)
		vec_foreach(variable, environment)
			replace_copies(key, plan, variable);
	if (relay->stand_ins.count)
		environment_override(environment, &relay->stand_ins);
	if (relay->proxy_variables.count)
		environment_override(environment, &relay->proxy_variables);
}

void relay_plan_restore_variables(const struct relay_plan *relay, struct strv *environment)
{
	vec_foreach(variable, &relay->proxy_variables) {
		_cleanup_free_ char *name = xstrndup(*variable, strcspn(*variable, "="));

		if (environment_find(environment, name))
			environment_override(environment, &(struct strv){ variable, 1, 1 });
	}
	if (relay->roots)
		roots_set_variables(relay->roots, &relay->setup.credentials, environment);
}

static void unset_all(const struct strv *variables)
{
	vec_foreach(variable, variables) {
		_cleanup_free_ char *name = xstrndup(*variable, strcspn(*variable, "="));

		unsetenv(name);
	}
}

void relay_plan_unset_replaced(const struct relay_plan *relay)
{
	_cleanup_(strv_clear) struct strv copies = { 0 };

	/* The advice to grant one of these would hand the session the key. */
	vec_foreach(key, &relay->setup.keys)
		for (char **variable = environ; *variable; variable++)
			if (streq(startswith(strchrnul(*variable, '='), "=") ?: "", key->value))
				strv_add(&copies, *variable);
	unset_all(&copies);
	unset_all(&relay->stand_ins);
	unset_all(&relay->proxy_variables);
}

void relay_plan_clear(struct relay_plan *relay)
{
	if (relay->port)
		close(relay->listener);
	relay_setup_clear(&relay->setup);
	strv_clear(&relay->stand_ins);
	strv_clear(&relay->proxy_variables);
	free(relay->roots);
	*relay = (struct relay_plan){ 0 };
}
