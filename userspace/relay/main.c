/*
 * cordon-relay puts a session's real keys into its requests, and stands between it and the user's
 * proxy. It runs outside the session, as the user, so that no other program needs a TLS library.
 */
#include <sys/prctl.h>
#include <sys/resource.h>

#include "relay/recorder.h"
#include "relay/server.h"

static int setup_read(struct relay_setup *ret, struct diag *diag)
{
	json_auto_t *json = json_loadf(stdin, 0, NULL);

	if (!json || codec_decode(&relay_setup_codec, json, ret) < 0 ||
	    ret->keys.count != ret->credentials.count || ret->keys.count > CREDENTIALS_MAX)
		return diag_set(diag, -EINVAL, "it is of another release than cordon");
	return 0;
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int main(int argc, char **argv)
{
	static struct relay relay;
	struct diag diag = { 0 };

	/* Neither a core file nor another process of the user's gets at the keys. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return EXIT_FAILURE;
	prctl(PR_SET_NAME, "cordon-relay");
	if (argc > 2 && streq(argv[1], RELAY_MAKE_AUTHORITY))
		return authority_make(argv + 2, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	if (argc != 1 || fcntl(RELAY_LINK_FD, F_GETFD) < 0) {
		fputs("cordon-relay is started by cordon, and has no use alone.\n", stderr);
		return 2;
	}
	/* The launcher puts what comes on the link into its record. */
	if (setup_read(&relay.setup, &diag) < 0 || tls_init(&relay.setup, &relay.tls, &diag) < 0 ||
	    recorder_start(relay.setup.session, &diag) < 0) {
		dprintf(RELAY_LINK_FD, "%s", diag.message);
		_exit(EXIT_FAILURE);
	}
	fclose(stdin);
	raise_descriptor_limit();
	server_run(&relay, RELAY_LISTENER_FD, RELAY_LINK_FD);
	recorder_flush();
	/* OpenSSL's clean-up at exit would pull its state away from under the threads. */
	_exit(EXIT_SUCCESS);
}
