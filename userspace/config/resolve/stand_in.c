#include "config/resolve/stand_in.h"

#include <sodium.h>

#include "base/buf.h"

#define MARK "cordon"
#define RANDOM_BYTES 17

/* Clients tell kinds of keys by these, and some refuse any other. A longer one comes first. */
static const char *const prefixes[] = {
	"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-admin01-",
	"sk-ant-",	 "sk-proj-",	  "sk-svcacct-",
	"sk-or-v1-",	 "sk-sp-",	  "sk-",
	"ghp_",		 "gho_",	  "ghu_",
	"ghs_",		 "github_pat_",	  "glpat-",
	"AIza",		 "ya29.",	  "gsk_",
	"xai-",		 "hf_",		  "npm_",
	"pypi-",	 "xoxb-",	  "xoxp-",
	"at-",
};

/* Claude Code asks once about each new key. An agent's stand-in works for no other process. */
char *stand_in_make(const struct credential *credential, const char *key)
{
	uint8_t bytes[crypto_hash_sha256_BYTES];
	struct buf out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !out.count; i++)
		if (startswith(key, prefixes[i]))
			buf_add_str(&out, prefixes[i]);
	if (credential->for_agent)
		crypto_hash_sha256(bytes, (const uint8_t *)credential->name,
				   strlen(credential->name));
	else
		randombytes_buf(bytes, RANDOM_BYTES);
	buf_add_str(&out, MARK);
	for (size_t i = 0; i < RANDOM_BYTES; i++)
		buf_addf(&out, "%02x", bytes[i]);
	return buf_take(&out);
}
