#include "daemon/managed/kept_worker.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "proto/wire.h"

struct kept_worker {
	struct managed_files *files;
	uid_t uid;
	gid_t gid;
	char digest[MANAGED_DIGEST_LENGTH + 1];
	struct job *job;
	int its_socket;
	sd_event_source *io;
	struct buf result;
	/* Unless this is NULL the worker is busy, though its session may have gone. */
	kept_worker_done_fn *done;
	struct session *session;
};

static void worker_dismiss(struct kept_worker *worker)
{
	struct kept_worker last = *worker;

	vec_forget(&worker->files->kept_workers, worker);
	if (worker->job)
		job_cancel(worker->job);
	closep(&worker->its_socket);
	sd_event_source_disable_unref(worker->io);
	buf_clear(&worker->result);
	free(worker);
	if (last.session)
		last.done(last.session, NULL);
}

static void on_gone(void *context, int error, struct buf *output, struct diag *diag)
{
	struct kept_worker *worker = context;

	worker->job = NULL;
	worker_dismiss(worker);
}

static int on_result(sd_event_source *source, int fd, uint32_t events, void *context)
{
	_cleanup_(buf_clear) struct buf result = { 0 };
	struct kept_worker *worker = context;
	kept_worker_done_fn *done = worker->done;
	char block[16384];
	ssize_t got = recv(fd, block, sizeof(block), MSG_DONTWAIT);

	if (got < 0 && errno == EAGAIN)
		return 0;
	if (got <= 0 || !done || worker->result.count > WIRE_MAX_MESSAGE) {
		worker_dismiss(worker);
		return 0;
	}
	buf_add(&worker->result, block, got);
	if (block[got - 1] != '\n')
		return 0;
	result = worker->result;
	worker->result = (struct buf){ 0 };
	worker->done = NULL;
	if (worker->session)
		done(TAKE_PTR(worker->session), &result);
	return 0;
}

static struct kept_worker *worker_start(struct managed_files *files, uid_t uid, gid_t gid)
{
	struct kept_worker *worker;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return NULL;
	worker = xcalloc(1, sizeof(*worker));
	*worker = (struct kept_worker){ files, uid, gid, .its_socket = ends[1] };
	memcpy(worker->digest, files->digest, sizeof(worker->digest));
	vec_push(&files->kept_workers, worker);
	if (loop_watch(&worker->io, ends[0], EPOLLIN, on_result, worker) < 0) {
		worker_dismiss(worker);
		return NULL;
	}

	worker->job = managed_files_resolve(files, (struct managed_job){ .socket = ends[1] },
					    (struct job_order){ .queue = { uid, LANE_KEPT },
								.gid = &worker->gid,
								.done = on_gone,
								.context = worker,
								.lent = &worker->its_socket });
	return worker;
}

bool kept_worker_ask(struct managed_files *files, struct session *session,
		     kept_worker_done_fn *done)
{
	_cleanup_free_ char *line = managed_job_line(&(struct managed_job){
		.workspace = session->description.workspace, .tmp = session->description.tmp });
	struct kept_worker *worker = NULL;

	vec_foreach(each, &files->kept_workers)
		if ((*each)->uid == session->uid)
			worker = *each;
	if (worker && worker->done)
		return false;
	if (worker &&
	    (worker->gid != session->launcher.gid || !streq(worker->digest, files->digest)))
		worker_dismiss(TAKE_PTR(worker));
	worker = worker ?: worker_start(files, session->uid, session->launcher.gid);
	if (!worker)
		return false;

	if (send(sd_event_source_get_io_fd(worker->io), line, strlen(line),
		 MSG_DONTWAIT | MSG_NOSIGNAL) != (ssize_t)strlen(line)) {
		worker_dismiss(worker);
		return false;
	}
	worker->done = done;
	worker->session = session;
	return true;
}

bool kept_worker_is_asked(const struct managed_files *files, const struct session *session)
{
	vec_foreach(worker, &files->kept_workers)
		if ((*worker)->session == session)
			return true;
	return false;
}

void kept_worker_forget(const struct managed_files *files, const struct session *session)
{
	vec_foreach(worker, &files->kept_workers)
		if ((*worker)->session == session)
			(*worker)->session = NULL;
}
