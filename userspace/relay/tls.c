#include "relay/tls.h"

#include <glob.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/timestamp.h"
#include "host/roots.h"

#define HANDSHAKE_USEC (30 * USEC_PER_SEC)
#define HELLO_MAX_BYTES (256U << 10)
/* The extension starts with the list's length, the kind of its one name, and that name's length. */
#define SERVER_NAME_OFFSET 5

DEFINE_CLEANUP(SSL *, SSL_free)

static const uint8_t protocols[] = "\x08http/1.1\x08http/1.0";
#define HTTP_1_1_BYTES sizeof("http/1.1")

static SSL *ssl_new(SSL_CTX *context)
{
	SSL *ssl = SSL_new(context);

	if (!ssl)
		abort();
	return ssl;
}

static int on_hello(SSL *ssl, int *alert, void *unused)
{
	struct site *site = SSL_get_app_data(ssl);
	const uint8_t *bytes;
	size_t length;

	if (!SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &bytes, &length))
		return SSL_CLIENT_HELLO_RETRY;
	if (length <= SERVER_NAME_OFFSET)
		return SSL_CLIENT_HELLO_ERROR;
	length -= SERVER_NAME_OFFSET;
	if ((size_t)(bytes[0] << 8 | bytes[1]) != length + 3 ||
	    bytes[2] != TLSEXT_NAMETYPE_host_name || (size_t)(bytes[3] << 8 | bytes[4]) != length ||
	    memchr(bytes + SERVER_NAME_OFFSET, ':', length) ||
	    site_parse((const char *)bytes + SERVER_NAME_OFFSET, length, site) < 0)
		return SSL_CLIENT_HELLO_ERROR;
	return SSL_CLIENT_HELLO_RETRY;
}

static int on_protocols(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_length,
			const uint8_t *offered, unsigned int offered_length, void *unused)
{
	return SSL_select_next_proto((uint8_t **)chosen, chosen_length, protocols,
				     sizeof(protocols) - 1, offered,
				     offered_length) == OPENSSL_NPN_NEGOTIATED ?
		       SSL_TLSEXT_ERR_OK :
		       SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* People also append a root to the bundle by hand, which the index then lacks. */
static bool is_newer_than_index(const char *bundle)
{
	struct stat file, index;

	return stat(bundle, &file) == 0 && stat(X509_get_default_cert_dir(), &index) == 0 &&
	       file.st_mtime > index.st_mtime;
}

/* To parse a whole bundle takes far longer than a handshake, so an indexed directory is better. */
static void trust_system(X509_STORE *store)
{
	_cleanup_free_ char *pattern = xasprintf("%s/????????.0", X509_get_default_cert_dir());
	const char *bundle = roots_find_bundle();
	glob_t found = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
		X509_STORE_load_path(store, X509_get_default_cert_dir());
	if (bundle && (!found.gl_pathc || is_newer_than_index(bundle)))
		X509_STORE_load_file(store, bundle);
	globfree(&found);
}

/* A certificate that cannot be read does not hide those after it. */
static void trust_user(X509_STORE *store, const struct relay_setup *setup)
{
	for (const char *at = setup->roots; (at = strstr(at, "-----BEGIN ")); at++) {
		BIO *text = BIO_new_mem_buf(at, -1);
		X509 *root = PEM_read_bio_X509_AUX(text, NULL, NULL, NULL);

		if (root)
			X509_STORE_add_cert(store, root);
		X509_free(root);
		BIO_free(text);
	}
	if (setup->root_directories)
		X509_STORE_load_path(store, setup->root_directories);
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context)
		return NULL;
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	/* With no resumption, each connection shows a certificate for its own name. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_read_ahead(context, 1);
	SSL_CTX_set_default_read_buffer_len(context, STREAM_BLOCK_BYTES);
	return context;
}

int tls_init(const struct relay_setup *setup, struct tls *ret, struct diag *diag)
{
	X509_STORE *store;

	ret->for_hellos = SSL_CTX_new(TLS_server_method());
	ret->for_clients = context_new(TLS_server_method());
	ret->for_servers = context_new(TLS_client_method());
	if (!ret->for_hellos || !ret->for_clients || !ret->for_servers ||
	    SSL_CTX_set_alpn_protos(ret->for_servers, protocols, HTTP_1_1_BYTES) != 0)
		return diag_set(diag, -EIO, "cannot set up OpenSSL");
	SSL_CTX_set_client_hello_cb(ret->for_hellos, on_hello, NULL);
	SSL_CTX_set_alpn_select_cb(ret->for_clients, on_protocols, NULL);
	SSL_CTX_set_verify(ret->for_servers, SSL_VERIFY_PEER, NULL);
	store = SSL_CTX_get_cert_store(ret->for_servers);
	/* As curl does, this trusts an intermediate that the user has named. */
	X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	trust_system(store);
	trust_user(store, setup);
	return setup->authority ? authority_load(setup->authority, &ret->authority, diag) : 0;
}

/* Returns an SSL_ERROR_ code. That is SSL_ERROR_WANT_READ if the peer took too long. */
static int handshake(SSL *ssl, struct stream *stream)
{
	uint64_t deadline = timestamp_monotonic() + HANDSHAKE_USEC;

	for (;;) {
		int error;

		ERR_clear_error();
		error = SSL_get_error(ssl, SSL_do_handshake(ssl));
		if (error != SSL_ERROR_WANT_READ ||
		    (stream->copy && stream->copy->count > HELLO_MAX_BYTES) ||
		    stream_wait_input(stream, deadline) < 0)
			return error;
	}
}

int tls_peek_name(const struct tls *tls, struct stream *client, struct site *ret)
{
	_cleanup_(SSL_freep) SSL *ssl = ssl_new(tls->for_hellos);
	_cleanup_(buf_clear) struct buf hello = { 0 };
	int error;

	*ret->name = '\0';
	SSL_set_app_data(ssl, ret);
	SSL_set_bio(ssl, stream_bio(client), BIO_new(BIO_s_null()));
	SSL_set_accept_state(ssl);
	client->copy = &hello;
	error = handshake(ssl, client);
	client->copy = NULL;
	stream_unread(client, hello.at, hello.count);
	return error == SSL_ERROR_WANT_CLIENT_HELLO_CB ? 0 : -EPROTO;
}

static const char *error_text(int error)
{
	if (error == SSL_ERROR_WANT_READ)
		return "it took too long";
	return ERR_reason_error_string(ERR_peek_error()) ?: "the connection was closed";
}

int tls_accept(struct tls *tls, const char *name, struct stream **client, struct diag *diag)
{
	SSL *ssl = ssl_new(tls->for_clients);
	int error, reason;

	SSL_set_accept_state(ssl);
	*client = stream_new_tls(*client, ssl);
	if (authority_vouch(&tls->authority, name, ssl) < 0)
		return diag_set(diag, -EIO, "cannot make a certificate: %s", error_text(0));
	error = handshake(ssl, *client);
	reason = ERR_GET_REASON(ERR_peek_error());
	if (error == SSL_ERROR_NONE)
		return 0;
	if (error != SSL_ERROR_SSL || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING)
		return -ECONNRESET;
	if (reason == SSL_R_NO_APPLICATION_PROTOCOL)
		return diag_set(diag, -EPROTO,
				"the client does not offer HTTP/1.1, which the relay needs");
	return diag_set(diag, -EPROTO,
			"TLS with the client failed (%s); it must trust the certificates in "
			"$SSL_CERT_FILE",
			error_text(error));
}

int tls_connect(const struct tls *tls, const char *name, struct stream **server, struct diag *diag)
{
	SSL *ssl = ssl_new(tls->for_servers);
	X509_VERIFY_PARAM *wanted = SSL_get0_param(ssl);
	long result;
	int error;

	SSL_set_connect_state(ssl);
	*server = stream_new_tls(*server, ssl);
	X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
							X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
	if (!X509_VERIFY_PARAM_set1_ip_asc(wanted, name) &&
	    !(X509_VERIFY_PARAM_set1_host(wanted, name, 0) && SSL_set_tlsext_host_name(ssl, name)))
		return diag_set(diag, -EINVAL, "TLS cannot name %s", name);
	error = handshake(ssl, *server);
	result = SSL_get_verify_result(ssl);
	if (result != X509_V_OK)
		return diag_set(diag, -EKEYREJECTED,
				"the certificate of %s is not trusted (%s); for a private "
				"authority, launch with SSL_CERT_FILE naming it",
				name, X509_verify_cert_error_string(result));
	if (error != SSL_ERROR_NONE || !SSL_get0_peer_certificate(ssl))
		return diag_set(diag, -EPROTO, "TLS with %s failed (%s)", name, error_text(error));
	return 0;
}
