#include "model/credential.h"

#include <arpa/inet.h>

#include "base/buf.h"

static const struct codec host_codec = OBJECT_CODEC(credential_host,
	{ "host", FIELD(credential_host, name), &codec_text, REQUIRED },
	{ "port", FIELD(credential_host, port), &codec_u32, REQUIRED },
	{ "https", FIELD(credential_host, tls), &codec_flag, OPTIONAL },
	{ "http", FIELD(credential_host, plain), &codec_flag, OPTIONAL },
);
static const struct codec hosts_codec = LIST_CODEC(host_codec);

static const struct codec rule_verdict_codec = NAME_CODEC(verdict_names);
static const struct codec http_rule_codec =
	OBJECT_CODEC(credential_rule,
	{ "effect", FIELD(credential_rule, verdict), &rule_verdict_codec, REQUIRED },
	{ "rule", FIELD(credential_rule, text), &codec_text, REQUIRED },
	{ "source", FIELD(credential_rule, source), &codec_text, ALWAYS },
);
static const struct codec http_rules_codec = LIST_CODEC(http_rule_codec);

const struct codec credential_codec = OBJECT_CODEC(credential,
	{ "name", FIELD(credential, name), &codec_text, REQUIRED },
	{ "from", FIELD(credential, from), &codec_text, ALWAYS },
	{ "for_agent", FIELD(credential, for_agent), &codec_flag, OPTIONAL },
	{ "header", FIELD(credential, header), &codec_text, OPTIONAL },
	{ "hosts", FIELD(credential, hosts), &hosts_codec, ALWAYS },
	{ "has_allow", FIELD(credential, has_allow), &codec_flag, OPTIONAL },
	{ "rules", FIELD(credential, rules), &http_rules_codec, OPTIONAL },
);
const struct codec credentials_codec = LIST_CODEC(credential_codec);

char *credential_host_text(const struct credential_host *host)
{
	return xasprintf(strchr(host->name, ':') ? "[%s]:%u" : "%s:%u", host->name, host->port);
}

bool credential_name_is_loopback(const char *name)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, name, &ipv4) == 1)
		return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return streq(name, "localhost") || streq(name, "::1");
}

char *credential_hosts_text(const struct credential *credential)
{
	struct buf out = { 0 };

	vec_foreach(host, &credential->hosts) {
		_cleanup_free_ char *text = credential_host_text(host);

		buf_addf(&out, "%s%s%s", out.count ? ", " : "", host->tls ? "" : "http://", text);
	}
	return buf_take(&out);
}

const struct credential *credentials_find(const struct credentials *credentials, const char *name)
{
	vec_foreach(credential, credentials)
		if (streq(credential->name, name))
			return credential;
	return NULL;
}
