#include "relay/authority.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/buf.h"
#include "relay/site.h"

#define SECONDS_A_DAY 86400L
/* No session should outlast its certificates, and some clients refuse more than 398 days. */
#define VALID_DAYS 390
#define SERIAL_BITS 120
#define ISSUED_MAX 256
#define NO_ADDRESS ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::"
#define ONLY_LOOPBACK                             \
	",permitted;IP:127.0.0.1/255.255.255.255" \
	",permitted;IP:::1/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"

DEFINE_CLEANUP(X509 *, X509_free)
DEFINE_CLEANUP(EVP_PKEY *, EVP_PKEY_free)
DEFINE_CLEANUP(BIGNUM *, BN_free)
DEFINE_CLEANUP(BIO *, BIO_free_all)

struct extension {
	int id;
	const char *value;
};

/* Every client takes this curve. BoringSSL, for one, takes no Ed25519 by default. */
static EVP_PKEY *key_make(void)
{
	return EVP_EC_gen("P-256");
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
	X509V3_CTX context = { 0 };
	bool ok = true;

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; ok && extensions->value; extensions++) {
		X509_EXTENSION *made =
			X509V3_EXT_nconf_nid(NULL, &context, extensions->id, extensions->value);

		ok = made && X509_add_ext(certificate, made, -1);
		X509_EXTENSION_free(made);
	}
	return ok;
}

static bool name_add(X509_NAME *name, const char *key, const char *text)
{
	return X509_NAME_add_entry_by_txt(name, key, MBSTRING_ASC, (const uint8_t *)text, -1, -1,
					  0);
}

/*
 * With no issuer it signs itself. A subject has no common name, which GnuTLS would hold against the
 * constraints on names. Its serial number tells one session's authority from another's.
 */
static X509 *certificate_make(EVP_PKEY *key, X509 *issuer, EVP_PKEY *signer,
			      const struct extension *extensions)
{
	_cleanup_(X509_freep) X509 *made = X509_new();
	_cleanup_(BN_freep) BIGNUM *serial = BN_new();
	X509_NAME *subject;
	char *digits;
	bool ok;

	if (!made || !serial || !BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY))
		return NULL;
	subject = X509_get_subject_name(made);
	digits = BN_bn2hex(serial);
	ok = digits &&
	     name_add(subject, "O", issuer ? "Cordon relay" : "Cordon session authority") &&
	     name_add(subject, "OU", digits) && X509_set_version(made, X509_VERSION_3) &&
	     BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(made)) &&
	     X509_set_issuer_name(made, X509_get_subject_name(issuer ?: made)) &&
	     X509_gmtime_adj(X509_getm_notBefore(made), -SECONDS_A_DAY) &&
	     X509_gmtime_adj(X509_getm_notAfter(made), VALID_DAYS * SECONDS_A_DAY) &&
	     X509_set_pubkey(made, key) && add_extensions(made, issuer ?: made, extensions) &&
	     X509_sign(made, signer, EVP_sha256());
	OPENSSL_free(digits);
	return ok ? TAKE_PTR(made) : NULL;
}

/*
 * A kind of name that no constraint mentions is free, so an unused kind is closed too. But
 * BoringSSL, which Bun has, refuses every certificate for an address whose issuer constrains
 * addresses. So those are left free if a host is one.
 */
static char *constraints_text(char *const *names)
{
	bool has_address = false, has_localhost = false;
	struct buf out = { 0 };

	buf_add_str(&out, "critical");
	for (; *names; names++) {
		has_address |= site_name_is_address(*names);
		has_localhost |= site_name_is_localhost(*names);
		if (!site_name_is_literal(*names))
			buf_addf(&out, ",permitted;DNS:%s", startswith(*names, "*.") ?: *names);
	}
	if (has_localhost || !strstr(out.at, ";DNS:"))
		buf_addf(&out, ",permitted;DNS:%s", has_localhost ? "localhost" : "invalid");
	if (!has_address)
		buf_add_str(&out, has_localhost ? ONLY_LOOPBACK : NO_ADDRESS);
	return buf_take(&out);
}

int authority_make(char *const *names, FILE *out)
{
	_cleanup_free_ char *constraints = constraints_text(names);
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_name_constraints, constraints },
		{ 0 },
	};
	_cleanup_(EVP_PKEY_freep) EVP_PKEY *key = key_make();
	_cleanup_(X509_freep) X509 *made =
		key ? certificate_make(key, NULL, key, extensions) : NULL;

	return made && PEM_write_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL) &&
			       PEM_write_X509(out, made) && fflush(out) == 0 ?
		       0 :
		       -EIO;
}

int authority_load(const char *pem, struct authority *ret, struct diag *diag)
{
	_cleanup_(BIO_free_allp) BIO *text = BIO_new_mem_buf(pem, -1);

	*ret = (struct authority){ .lock = PTHREAD_MUTEX_INITIALIZER, .site_key = key_make() };
	ret->key = PEM_read_bio_PrivateKey(text, NULL, NULL, NULL);
	ret->certificate = PEM_read_bio_X509(text, NULL, NULL, NULL);
	if (!ret->key || !ret->certificate || !ret->site_key)
		return diag_set(diag, -EINVAL, "cannot load the session's certificate authority");
	return 0;
}

static X509 *issue(const struct authority *authority, const char *name)
{
	bool is_address = site_name_is_address(name);
	/* A hello does not say which address of loopback was dialled. */
	_cleanup_free_ char *names = is_address && site_name_is_localhost(name) ?
					     xstrdup("IP:127.0.0.1,IP:::1") :
					     xasprintf("%s:%s", is_address ? "IP" : "DNS", name);
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_authority_key_identifier, "keyid:always" },
		{ NID_subject_alt_name, names },
		{ 0 },
	};

	return certificate_make(authority->site_key, authority->certificate, authority->key,
				extensions);
}

static X509 *find_or_issue(struct authority *authority, const char *name)
{
	int index =
		name_find((const char *const *)authority->names.at, authority->names.count, name);
	X509 *made = index < 0 ? issue(authority, name) : authority->issued.at[index];

	if (index >= 0 || !made)
		return made;
	if (authority->issued.count == ISSUED_MAX) {
		vec_foreach(issued, &authority->issued)
			X509_free(*issued);
		vec_clear(&authority->issued);
		strv_clear(&authority->names);
	}
	strv_add(&authority->names, name);
	vec_push(&authority->issued, made);
	return made;
}

int authority_vouch(struct authority *authority, const char *name, SSL *tls)
{
	X509 *certificate;
	bool ok;

	pthread_mutex_lock(&authority->lock);
	certificate = find_or_issue(authority, name);
	ok = certificate && SSL_use_cert_and_key(tls, certificate, authority->site_key, NULL, 1);
	pthread_mutex_unlock(&authority->lock);
	return ok ? 0 : -EIO;
}
