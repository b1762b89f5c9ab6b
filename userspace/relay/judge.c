#include "relay/judge.h"

#include <poll.h>

#include "client/relayed.h"
#include "relay/recorder.h"
#include "relay/swap.h"
#include "rules/http_rule.h"

/* Frameworks let these stand for the method, or for the path. */
static const char *const method_fields[] = { "X-HTTP-Method-Override", "X-HTTP-Method",
					     "X-Method-Override" };
static const char *const path_fields[] = { "X-Original-URL", "X-Rewrite-URL", "X-Original-URI" };

/* Each thing that a server could take a request for. */
struct readings {
	struct strv methods;
	char *path;
	const char *flaw; /* If this is set, no rule can judge the request. */
};

struct judgement {
	const struct credential *credential;
	enum verdict verdict;
	const struct credential_rule *rule; /* or NULL */
	const char *method;
};

static void readings_clear(struct readings *readings)
{
	strv_clear(&readings->methods);
	free(readings->path);
}

static void readings_add_method(struct readings *readings, const char *text)
{
	char *method = xstrdup(text);

	for (char *at = method; *at; at++) {
		*at = (char)toupper((unsigned char)*at);
		if (!isupper((unsigned char)*at) && *at != '-')
			readings->flaw = "it overrides its method with something that is no method";
	}
	if (*method)
		strv_take_unique(&readings->methods, method);
	else
		free(method);
}

/* PHP takes a '.' in a parameter's name for '_', and drops leading spaces. */
static void readings_add_query(struct readings *readings, const char *query)
{
	for (size_t length; *query; query += length) {
		_cleanup_free_ char *parameter = NULL;
		const char *name;

		length = strcspn(++query, "&;");
		parameter = http_decode(query, length);
		name = parameter + strspn(parameter, " +");
		if ((*name == '_' || *name == '.') &&
		    strncasecmp(name + 1, "method=", strlen("method=")) == 0)
			readings_add_method(readings, strchr(name, '=') + 1);
	}
}

static void readings_find(const struct message *request, struct readings *ret)
{
	const char *target = request->target.at, *query = strchrnul(target, '?');

	ret->path = xstrndup(target, query - target);
	ret->flaw = http_path_flaw(ret->path);
	strv_add(&ret->methods, request->method);
	readings_add_query(ret, query);
	vec_foreach(field, &request->fields) {
		for (size_t i = 0; i < ARRAY_SIZE(method_fields); i++)
			if (field_is(field, method_fields[i]))
				readings_add_method(ret, field->value.at);
		for (size_t i = 0; i < ARRAY_SIZE(path_fields); i++)
			if (field_is(field, path_fields[i]))
				ret->flaw = "a header overrides its path";
	}
	if (ret->methods.count > 2)
		ret->flaw = "it overrides its method in several ways";
}

static struct judgement judge_method(const struct credential *credential, const char *method,
				     const char *path)
{
	struct judgement result = { credential,
				    credential->has_allow ? VERDICT_DENY : VERDICT_ALLOW,
				    .method = method };

	vec_foreach(rule, &credential->rules) {
		if ((!result.rule || rule->verdict < result.verdict) &&
		    http_rule_matches(rule->text, method, path, rule->verdict == VERDICT_ALLOW)) {
			result.verdict = rule->verdict;
			result.rule = rule;
		}
	}
	return result;
}

static struct judgement judge_by(const struct credential *credential, struct readings *readings)
{
	struct judgement result = { credential, VERDICT_ALLOW, .method = readings->methods.at[0] };

	if (!credential->has_allow && !credential->rules.count)
		return result;
	if (readings->flaw) {
		result.verdict = VERDICT_DENY;
		return result;
	}
	vec_foreach(method, &readings->methods) {
		struct judgement next = judge_method(credential, *method, readings->path);

		/* A person is shown one method, and the server may take the other. */
		if (next.verdict == VERDICT_ASK && result.verdict == VERDICT_ASK) {
			readings->flaw =
				"both its method and the one that overrides it need approval";
			return (struct judgement){ credential, .method = result.method };
		}
		if (next.verdict <= result.verdict)
			result = next;
	}
	return result;
}

credential_set judge_find_credentials(const struct connection *connection, const struct site *site)
{
	const struct credentials *credentials = &connection->relay->setup.credentials;
	credential_set set = 0;

	for (size_t i = 0; i < credentials->count; i++) {
		if (credentials->at[i].for_agent && !connection->is_agent)
			continue;
		vec_foreach(host, &credentials->at[i].hosts)
			if (site_is_host(site, host) && (site->tls ? host->tls : host->plain))
				set |= 1ULL << i;
	}
	return set;
}

static struct relayed describe(const struct connection *connection, const struct site *site,
			       const struct message *request, const char *credential)
{
	return (struct relayed){ (char *)credential,
				 request ? (char *)request->method : NULL,
				 (char *)site->name,
				 site->port,
				 request && *request->target.at == '/' ? request->target.at : NULL,
				 .cgroup = connection->cgroup };
}

/* The request ends with its client, who may have given up. */
static struct relayed_answer ask(const struct connection *connection, const struct relayed *relayed)
{
	_cleanup_(client_stream_close) struct client_stream daemon = { .fd = -1 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct relayed_answer answer = { false, REASON_NO_APPROVER };

	if (client_ask_relayed(&daemon, connection->relay->setup.session, relayed, &ignored) < 0)
		return answer;
	while (client_receive_answer(&daemon, &answer, &ignored) == -EAGAIN) {
		struct pollfd fds[] = { { daemon.fd, .events = POLLIN },
					{ stream_fd(connection->client), .events = POLLRDHUP } };

		if (poll(fds, ARRAY_SIZE(fds), -1) > 0 && !fds[0].revents)
			return (struct relayed_answer){ false, REASON_CANCELLED };
	}
	return answer;
}

static int enforce(const struct connection *connection, const struct site *site,
		   const struct message *request, const struct readings *readings,
		   const struct judgement *judgement, struct diag *diag)
{
	const struct credential_rule *rule = judgement->rule;
	const char *name = judgement->credential->name;
	struct relayed relayed = describe(connection, site, request, name);

	if (judgement->verdict == VERDICT_ALLOW)
		return 0;
	relayed.method = (char *)judgement->method;
	relayed.rule = rule ? rule->text : NULL;
	relayed.source = rule ? rule->source : NULL;
	if (rule && judgement->verdict == VERDICT_ASK) {
		struct relayed_answer answer = ask(connection, &relayed);

		if (answer.is_allowed)
			return 0;
		relayed.reason = answer.reason;
		diag_set(diag, 0, "the credential %s asks for '%s', and it was not approved (%s)",
			 name, rule->text, reason_names[answer.reason]);
	} else if (rule) {
		diag_set(diag, 0, "the credential %s denies '%s' (%s)", name, rule->text,
			 rule->source);
	} else if (readings->flaw) {
		relayed.reason = REASON_FAULT;
		diag_set(diag, 0, "the rules of the credential %s cannot judge this request: %s",
			 name, readings->flaw);
		relayed.why = diag->message;
	} else {
		relayed.reason = REASON_DEFAULT;
		diag_set(diag, 0, "no rule of the credential %s allows %s %s", name,
			 judgement->method, readings->path);
	}
	recorder_add(&relayed);
	return -EACCES;
}

int judge_request(const struct connection *connection, const struct site *site,
		  const struct message *request, credential_set *carried, struct diag *diag)
{
	const struct relay_setup *setup = &connection->relay->setup;
	credential_set usable = judge_find_credentials(connection, site);
	_cleanup_(readings_clear) struct readings readings = { 0 };
	struct judgement judgements[CREDENTIALS_MAX], loosest = { 0 };
	size_t count = 0;
	int r = 0;

	*carried = 0;
	readings_find(request, &readings);
	for (size_t i = 0; i < setup->credentials.count; i++) {
		if (!credential_set_has(usable, i))
			continue;
		judgements[count] = judge_by(&setup->credentials.at[i], &readings);
		if (!loosest.credential || judgements[count].verdict > loosest.verdict)
			loosest = judgements[count];
		if (swap_finds(&request->fields, &setup->keys.at[i],
			       setup->credentials.at[i].header)) {
			*carried |= 1ULL << i;
			count++;
		}
	}
	if (!count && loosest.credential)
		judgements[count++] = loosest;
	/* Nobody is asked about what is denied anyway. */
	for (enum verdict verdict = VERDICT_DENY; verdict < VERDICT_ALLOW; verdict++)
		for (size_t i = 0; i < count && r == 0; i++)
			if (judgements[i].verdict == verdict)
				r = enforce(connection, site, request, &readings, &judgements[i],
					    diag);
	return r;
}

void judge_log_sent(const struct connection *connection, const struct site *site,
		    const struct message *request, credential_set carried)
{
	const struct credentials *credentials = &connection->relay->setup.credentials;

	for (size_t i = 0; i < credentials->count; i++) {
		struct relayed relayed =
			describe(connection, site, request, credentials->at[i].name);

		relayed.is_allowed = true;
		if (credential_set_has(carried, i))
			recorder_add(&relayed);
	}
}

/* A record needs a name. This is the variable because of which the connection came here. */
static const char *find_blame(const struct connection *connection, const struct site *site)
{
	const struct relay_setup *setup = &connection->relay->setup;
	credential_set usable = judge_find_credentials(connection, site);

	if (usable)
		return setup->credentials.at[__builtin_ctzll(usable)].name;
	return relay_setup_blame(setup, connection->port);
}

void judge_log_fault(const struct connection *connection, const struct site *site,
		     const struct message *request, const char *cause)
{
	struct relayed relayed = describe(connection, site, request, find_blame(connection, site));

	if (!*site->name)
		relayed.host = "*";
	relayed.reason = REASON_FAULT;
	relayed.why = (char *)cause;
	recorder_add(&relayed);
}
