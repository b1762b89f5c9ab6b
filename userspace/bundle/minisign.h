/* Public keys and detached signatures as stock minisign writes them. Cordon only verifies. */
#pragma once

#include <sodium.h>

#include "base/buf.h"
#include "base/diag.h"

#define MINISIGN_SUFFIX ".minisig"
/* The limit for a key or a signature file. minisign's own comments take up to 9 KiB. */
#define MINISIGN_MAX_BYTES (32U << 10)

/* As minisign prints it. It only selects a key, and proves nothing. */
struct minisign_id {
	char text[17];
};

struct minisign_key {
	struct minisign_id id;
	unsigned char bytes[crypto_sign_PUBLICKEYBYTES];
};

struct minisign_keys {
	struct minisign_key *at;
	size_t count;
	size_t capacity;
};

struct minisign_signature {
	struct minisign_id id;
	bool prehashed;
	unsigned char of_file[crypto_sign_BYTES];
	unsigned char of_comment[crypto_sign_BYTES];
	char *comment; /* the trusted one */
};

/* Appends the keys of a file, which has at least one, or else appends none. */
int minisign_parse_keys(const char *file, const struct buf *bytes, struct minisign_keys *out,
			struct diag *diag);
int minisign_parse_signature(const char *file, const struct buf *bytes,
			     struct minisign_signature *ret, struct diag *diag);
/* Whether this key made the signature and its trusted comment, for whatever file. */
bool minisign_signed_by(const struct minisign_signature *signature, const struct minisign_key *key);
/* The same, and for these contents. */
bool minisign_verify(const struct minisign_signature *signature, const struct minisign_key *key,
		     const struct buf *contents);
void minisign_signature_clear(struct minisign_signature *signature);
