#include "daemon/loop/job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/program.h"
#include "base/timestamp.h"
#include "proto/call.h"

#define JOBS_PER_QUEUE 4
#define JOB_SECONDS 90
#define OUTPUT_MAX_BYTES ((TABLE_MAX_PAGES + 1) * sizeof(struct table_page))

struct job {
	struct daemon *daemon;
	uint64_t queue;
	struct strv arguments;
	struct buf input;
	job_done_fn *done;
	void *context;

	__u64 token;

	bool started;
	bool late;
	int error; /* why it could not start */
	int output;
	sd_event_source *child;
	sd_event_source *deadline;
};

int job_prepare(struct daemon *daemon, struct diag *diag)
{
	daemon->worker = program_open("cordon-worker", diag);
	return daemon->worker < 0 ? daemon->worker : 0;
}

static void job_free(struct job *job)
{
	vec_forget(&job->daemon->jobs, job);
	sd_event_source_disable_unref(job->child);
	sd_event_source_disable_unref(job->deadline);
	closep(&job->output);
	strv_clear(&job->arguments);
	buf_clear(&job->input);
	free(job);
}

static int job_collect(struct job *job, const siginfo_t *end, struct buf *output, struct diag *diag)
{
	json_auto_t *failure = NULL;
	int r;

	if (!end)
		return diag_set_errno(diag, job->error, "cannot start cordon-worker");
	if (job->late)
		return diag_fix(diag,
				diag_set(diag, -ETIMEDOUT, "cordon-worker took more than %d s",
					 JOB_SECONDS),
				"use fewer or simpler rules");
	r = lseek(job->output, 0, SEEK_SET) < 0 ? -errno :
						  io_read_fd(job->output, OUTPUT_MAX_BYTES, output);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot read cordon-worker's result");
	if (end->si_code == CLD_EXITED && end->si_status == 0)
		return 0;

	failure =
		end->si_code == CLD_EXITED ? json_loadb(output->at, output->count, 0, NULL) : NULL;
	if (failure)
		return failure_from_json(failure, diag);
	return diag_fix(diag, diag_set(diag, -EIO, "cordon-worker crashed or ran out of memory"),
			"see cordond's messages, and use fewer or simpler rules");
}

static void jobs_advance(struct daemon *daemon, uint64_t queue);

static void job_finish(struct job *job, const siginfo_t *end)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(buf_clear) struct buf output = { 0 };
	int r = job_collect(job, end, &output, &diag);
	struct job ended = *job;

	job_free(job);
	jobs_advance(ended.daemon, ended.queue);
	if (ended.done)
		ended.done(ended.context, r, &output, &diag);
}

static int on_exit_of_child(sd_event_source *source, const siginfo_t *end, void *context)
{
	job_finish(context, end);
	return 0;
}

static int on_deadline(sd_event_source *source, uint64_t now, void *context)
{
	struct job *job = context;

	job->late = true;
	if (job->child)
		sd_event_source_send_child_signal(job->child, SIGKILL, NULL, 0);
	else
		job_finish(job, NULL);
	return 0;
}

/* Returns the pid. */
static int job_fork(struct job *job)
{
	_cleanup_close_ int input = memfd_create("input", MFD_CLOEXEC);
	pid_t pid;
	int r;

	job->output = memfd_create("output", MFD_CLOEXEC);
	if (input < 0 || job->output < 0)
		return -errno;
	r = io_write_fd(input, job->input.at, job->input.count);
	if (r < 0)
		return r;
	buf_clear(&job->input);

	pid = fork();
	if (pid == 0) {
		if (lseek(input, 0, SEEK_SET) == 0 && dup2(input, STDIN_FILENO) >= 0 &&
		    dup2(job->output, STDOUT_FILENO) >= 0)
			fexecve(job->daemon->worker, job->arguments.at, (char *[]){ NULL });
		_exit(127);
	}
	return pid < 0 ? -errno : pid;
}

void job_lend_token(struct job *job, __u64 token)
{
	_cleanup_close_ int pidfd = -1;
	pid_t pid;

	job->token = token;
	if (!token || !job->child || sd_event_source_get_child_pid(job->child, &pid) < 0)
		return;
	pidfd = pidfd_open(pid, 0);
	bpf_map_update_elem(job->daemon->maps.launchers, &pidfd, &token, BPF_ANY);
}

static int job_spawn(struct job *job)
{
	pid_t pid = job_fork(job);
	int r;

	if (pid < 0)
		return pid;
	r = sd_event_add_child(job->daemon->loop, &job->child, pid, WEXITED, on_exit_of_child, job);
	if (r < 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	job_lend_token(job, job->token);
	return r;
}

static void jobs_advance(struct daemon *daemon, uint64_t queue)
{
	size_t rank = 0;

	vec_foreach(entry, &daemon->jobs) {
		struct job *job = *entry;

		if (job->queue != queue || rank++ >= JOBS_PER_QUEUE || job->started)
			continue;
		job->started = true;
		job->error = job_spawn(job);
		/* A failure is delivered from the loop too, by a deadline that is due at once. */
		if (sd_event_add_time_relative(daemon->loop, &job->deadline, CLOCK_MONOTONIC,
					       job->error < 0 ? 0 : JOB_SECONDS * USEC_PER_SEC, 0,
					       on_deadline, job) < 0)
			abort();
	}
}

struct job *job_start(struct daemon *daemon, uint64_t queue, const char *const *arguments,
		      char *input, job_done_fn *done, void *context)
{
	return job_start_bytes(daemon, queue, arguments,
			       (struct buf){ input, strlen(input), strlen(input) + 1 }, done,
			       context);
}

struct job *job_start_bytes(struct daemon *daemon, uint64_t queue, const char *const *arguments,
			    struct buf input, job_done_fn *done, void *context)
{
	struct job *job = xcalloc(1, sizeof(*job));

	*job = (struct job){ daemon,	  queue, .input = input, .done = done, .context = context,
			     .output = -1 };
	strv_add(&job->arguments, "cordon-worker");
	for (; *arguments; arguments++)
		strv_add(&job->arguments, *arguments);
	vec_push(&job->arguments, NULL);
	vec_push(&daemon->jobs, job);
	jobs_advance(daemon, queue);
	return job;
}

int job_run(struct daemon *daemon, const char *command, struct buf *input, struct buf *output,
	    struct diag *diag)
{
	char *arguments[] = { "cordon-worker", (char *)command, NULL };
	struct job job = { daemon, .arguments.at = arguments, .input = *input, .output = -1 };
	pid_t pid = job_fork(&job);
	siginfo_t end;
	int r;

	*input = job.input;
	job.error = pid < 0 ? pid : waitid(P_PID, pid, &end, WEXITED) < 0 ? -errno : 0;
	r = job_collect(&job, job.error ? NULL : &end, output, diag);
	closep(&job.output);
	return r;
}

bool job_queue_is_busy(const struct daemon *daemon, uint64_t queue)
{
	size_t count = 0;

	vec_foreach(job, &daemon->jobs)
		count += (*job)->queue == queue;
	return count >= JOBS_PER_QUEUE;
}

void job_cancel(struct job *job)
{
	job->done = NULL;
	if (job->child)
		sd_event_source_send_child_signal(job->child, SIGKILL, NULL, 0);
	else if (!job->started)
		job_free(job);
}
