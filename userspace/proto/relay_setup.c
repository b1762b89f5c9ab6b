#include "proto/relay_setup.h"

const struct codec proxy_codec =
	OBJECT_CODEC(proxy,
	{ "variable", FIELD(proxy, variable), &codec_text, OPTIONAL },
	{ "host", FIELD(proxy, host), &codec_text, OPTIONAL },
	{ "port", FIELD(proxy, port), &codec_u32, OPTIONAL },
	{ "tls", FIELD(proxy, tls), &codec_flag, OPTIONAL },
	{ "login", FIELD(proxy, login), &codec_text, OPTIONAL },
);

static const struct codec key_codec =
	OBJECT_CODEC(key,
	{ "value", FIELD(key, value), &codec_text, REQUIRED },
	{ "stand_in", FIELD(key, stand_in), &codec_text, REQUIRED },
);
static const struct codec keys_codec = LIST_CODEC(key_codec);

const struct codec relay_setup_codec = OBJECT_CODEC(relay_setup,
	{ "session", FIELD(relay_setup, session), &codec_text, REQUIRED },
	{ "cgroup", FIELD(relay_setup, cgroup), &codec_text, REQUIRED },
	{ "credentials", FIELD(relay_setup, credentials), &credentials_codec, ALWAYS },
	{ "keys", FIELD(relay_setup, keys), &keys_codec, ALWAYS },
	{ "authority", FIELD(relay_setup, authority), &codec_text, OPTIONAL },
	{ "roots", FIELD(relay_setup, roots), &codec_text, ALWAYS },
	{ "root_directories", FIELD(relay_setup, root_directories), &codec_text, OPTIONAL },
	{ "http_proxy", FIELD(relay_setup, proxies[PROXY_FOR_HTTP]), &proxy_codec, ALWAYS },
	{ "https_proxy", FIELD(relay_setup, proxies[PROXY_FOR_HTTPS]), &proxy_codec, ALWAYS },
	{ "no_proxy", FIELD(relay_setup, no_proxy), &codec_text, ALWAYS },
);

const char *relay_setup_blame(const struct relay_setup *setup, uint16_t port)
{
	vec_foreach(credential, &setup->credentials)
		vec_foreach(host, &credential->hosts)
			if (host->port == port)
				return credential->name;
	for (size_t use = PROXY_USES; use-- > 0;)
		if (setup->proxies[use].variable)
			return setup->proxies[use].variable;
	return setup->credentials.count ? setup->credentials.at[0].name : "relay";
}
