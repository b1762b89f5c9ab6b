#include "bundle/minisign.h"

#include "base/strv.h"
#include "bundle/lines.h"
#include "config/parse/text.h"

#define UNTRUSTED "untrusted comment:"
#define TRUSTED "trusted comment: "
#define SECRET_KEY_BYTES 158

/* What the base64 of both a key and a signature starts with. */
struct header {
	char algorithm[2];
	unsigned char id[8];
};

struct packed_key {
	struct header header;
	unsigned char bytes[crypto_sign_PUBLICKEYBYTES];
};

struct packed_signature {
	struct header header;
	unsigned char bytes[crypto_sign_BYTES];
};

static bool decode(const char *text, void *out, size_t size)
{
	size_t length;

	return sodium_base642bin(out, size, text, strlen(text), NULL, &length, NULL,
				 sodium_base64_VARIANT_ORIGINAL) == 0 &&
	       length == size;
}

static bool has_algorithm(const struct header *header, const char *name)
{
	return memcmp(header->algorithm, name, sizeof(header->algorithm)) == 0;
}

static struct minisign_id format_id(const struct header *header)
{
	struct minisign_id id;

	for (size_t i = 0; i < sizeof(header->id); i++)
		snprintf(id.text + 2 * i, 3, "%02X", header->id[sizeof(header->id) - 1 - i]);
	return id;
}

static int take_key(char *line, struct position at, void *keys, struct diag *diag)
{
	unsigned char secret[SECRET_KEY_BYTES];
	struct packed_key packed;
	struct minisign_key key;

	if (startswith(line, UNTRUSTED))
		return 0;
	if (decode(line, secret, sizeof(secret)))
		return diag_fix(diag, diag_set_at(diag, at, "this is a secret key"),
				"remove it from this machine, and install the public key instead");
	if (!decode(line, &packed, sizeof(packed)) || !has_algorithm(&packed.header, "Ed"))
		return diag_fix(
			diag, diag_set_at(diag, at, "this line is not a minisign public key"),
			"copy the .pub file that 'minisign -G' wrote; its key is one line of 56 "
			"characters that starts with RW");
	key.id = format_id(&packed.header);
	memcpy(key.bytes, packed.bytes, sizeof(key.bytes));
	vec_push((struct minisign_keys *)keys, key);
	return 0;
}

int minisign_parse_keys(const char *file, const struct buf *bytes, struct minisign_keys *out,
			struct diag *diag)
{
	size_t before = out->count;
	int r = lines_each(file, bytes, take_key, out, diag);

	if (r < 0)
		out->count = before;
	if (r < 0 || out->count > before)
		return r;
	return diag_fix(diag, diag_set_at(diag, (struct position){ .file = file }, "it has no key"),
			"copy the .pub file that 'minisign -G' wrote");
}

static int refuse_signature(const char *file, unsigned int line, const char *expected,
			    struct diag *diag)
{
	diag_set_at(diag, (struct position){ .file = file, .line = line },
		    "not a whole minisign signature: expected %s", expected);
	return diag_fix(diag, -EBADMSG,
			"sign the bundle with 'minisign -Sm FILE', and publish FILE" MINISIGN_SUFFIX
			" unchanged");
}

int minisign_parse_signature(const char *file, const struct buf *bytes,
			     struct minisign_signature *ret, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct packed_signature packed;
	const char *line[4], *comment;
	char *rest;

	if (text_decode(file, bytes->at ?: "", bytes->count, &text, diag) < 0)
		return refuse_signature(file, 1, "text", diag);
	rest = text.at;
	for (size_t i = 0; i < ARRAY_SIZE(line); i++)
		line[i] = strsep(&rest, "\n") ?: "";

	if (!startswith(line[0], UNTRUSTED))
		return refuse_signature(file, 1, "'" UNTRUSTED "'", diag);
	if (!decode(line[1], &packed, sizeof(packed)) ||
	    !(has_algorithm(&packed.header, "Ed") || has_algorithm(&packed.header, "ED")))
		return refuse_signature(file, 2, "the signature of the file", diag);
	comment = startswith(line[2], TRUSTED);
	if (!comment)
		return refuse_signature(file, 3, "'" TRUSTED "'", diag);
	if (!decode(line[3], ret->of_comment, sizeof(ret->of_comment)))
		return refuse_signature(file, 4, "the signature of the comment", diag);
	if (rest && rest[strspn(rest, " \n")])
		return refuse_signature(file, 5, "the end of the file", diag);

	ret->id = format_id(&packed.header);
	ret->prehashed = has_algorithm(&packed.header, "ED");
	memcpy(ret->of_file, packed.bytes, sizeof(ret->of_file));
	ret->comment = xstrdup(comment);
	return 0;
}

static bool holds(const unsigned char *signature, const struct minisign_key *key,
		  const void *message, size_t length)
{
	return sodium_init() >= 0 &&
	       crypto_sign_verify_detached(signature, message, length, key->bytes) == 0;
}

bool minisign_signed_by(const struct minisign_signature *signature, const struct minisign_key *key)
{
	_cleanup_(buf_clear) struct buf message = { 0 };

	buf_add(&message, signature->of_file, sizeof(signature->of_file));
	buf_add_str(&message, signature->comment);
	return streq(signature->id.text, key->id.text) &&
	       holds(signature->of_comment, key, message.at, message.count);
}

bool minisign_verify(const struct minisign_signature *signature, const struct minisign_key *key,
		     const struct buf *contents)
{
	unsigned char hash[crypto_generichash_BYTES_MAX];
	const void *bytes = contents->at ?: "";

	if (!minisign_signed_by(signature, key))
		return false;
	if (!signature->prehashed)
		return holds(signature->of_file, key, bytes, contents->count);
	crypto_generichash(hash, sizeof(hash), bytes, contents->count, NULL, 0);
	return holds(signature->of_file, key, hash, sizeof(hash));
}

void minisign_signature_clear(struct minisign_signature *signature)
{
	free(signature->comment);
	*signature = (struct minisign_signature){ 0 };
}
