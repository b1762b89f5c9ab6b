/* A session's certificate authority, which can vouch only for the hosts of its credentials. */
#pragma once

#include <openssl/types.h>
#include <pthread.h>

#include "base/diag.h"
#include "base/strv.h"

struct authority {
	EVP_PKEY *key;
	X509 *certificate;
	EVP_PKEY *site_key;
	/* The certificates that were made lately are kept, each at the index of its name. */
	pthread_mutex_t lock;
	struct strv names;
	VEC(X509 *) issued;
};

/* Prints the key and the certificate of a new one in PEM. The names end with NULL. */
int authority_make(char *const *names, FILE *out);
int authority_load(const char *pem, struct authority *ret, struct diag *diag);
/* Gives a connection a certificate for a name or an address. */
int authority_vouch(struct authority *authority, const char *name, SSL *tls);
