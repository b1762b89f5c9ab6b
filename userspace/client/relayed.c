#include "client/relayed.h"

int client_record_relayed(const char *session, const struct relayed *relayed, struct diag *diag)
{
	struct call call = { METHOD_RELAYED, (char *)session, .relayed = *relayed };
	_cleanup_free_ char *path = relayed_cut_path(relayed);

	call.relayed.path = path;
	return client_call(&call, NULL, diag);
}

int client_ask_relayed(struct client_stream *stream, const char *session,
		       const struct relayed *relayed, struct diag *diag)
{
	struct call call = { METHOD_RELAY_ASK, (char *)session, .relayed = *relayed };
	_cleanup_free_ char *path = relayed_cut_path(relayed);

	call.relayed.path = path;
	return client_send(stream, &call, diag);
}

int client_receive_answer(struct client_stream *stream, struct relayed_answer *ret,
			  struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply;
	int r = client_receive_reply(stream, METHOD_RELAY_ASK, &reply, diag);

	*ret = r == 0 ? reply.relayed : (struct relayed_answer){ false, REASON_NO_APPROVER };
	return r;
}
