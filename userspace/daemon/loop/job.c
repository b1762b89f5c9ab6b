#include "daemon/loop/job.h"

#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "proto/reply.h"
#include "shared/table.h"

#define JOBS_PER_QUEUE 4
#define JOB_SECONDS 90
#define OUTPUT_MAX_BYTES ((TABLE_MAX_PAGES + 1) * sizeof(struct table_page))

struct job {
	struct workers *workers;
	struct job_order order;
	struct strv arguments;

	bool started;
	bool late;
	int error; /* why it could not start */
	int output;
	sd_event_source *child;
	sd_event_source *deadline;
};

static bool job_is_in(const struct job *job, struct job_queue queue)
{
	return job->order.queue.uid == queue.uid && job->order.queue.lane == queue.lane;
}

static void job_free(struct job *job)
{
	vec_forget(&job->workers->jobs, job);
	sd_event_source_disable_unref(job->child);
	sd_event_source_disable_unref(job->deadline);
	closep(&job->output);
	strv_clear(&job->arguments);
	buf_clear(&job->order.input);
	free(job);
}

/* The result may be kept, so it gets just the room that it needs. */
static int job_read_output(const struct job *job, struct buf *output)
{
	off_t size = lseek(job->output, 0, SEEK_END);

	if (size < 0 || lseek(job->output, 0, SEEK_SET) < 0)
		return -errno;
	vec_reserve(output, MIN((size_t)size, OUTPUT_MAX_BYTES) + 1);
	return io_read_fd(job->output, OUTPUT_MAX_BYTES, output);
}

static int job_collect(struct job *job, const siginfo_t *end, struct buf *output, struct diag *diag)
{
	json_auto_t *failure = NULL;
	int r;

	if (!end)
		return diag_set_errno(diag, job->error, "cannot start cordon-worker");
	if (job->late) {
		diag_set(diag, -ETIMEDOUT, "cordon-worker took more than %d s", JOB_SECONDS);
		return diag_fix(diag, -ETIMEDOUT, "use fewer or simpler rules");
	}
	r = job_read_output(job, output);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot read cordon-worker's result");
	if (end->si_code == CLD_EXITED && end->si_status == 0)
		return 0;

	if (end->si_code == CLD_EXITED)
		failure = json_loadb(output->at, output->count, 0, NULL);
	if (failure)
		return failure_from_json(failure, diag);
	return diag_fix(diag, diag_set(diag, -EIO, "cordon-worker crashed or ran out of memory"),
			"see cordond's messages, and use fewer or simpler rules");
}

static void jobs_advance(struct workers *workers, struct job_queue queue);

static void job_finish(struct job *job, const siginfo_t *end)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(buf_clear) struct buf output = { 0 };
	int r = job_collect(job, end, &output, &diag);
	struct workers *workers = job->workers;
	struct job_order order = job->order;

	job_free(job);
	jobs_advance(workers, order.queue);
	if (order.done)
		order.done(order.context, r, &output, &diag);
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

/* vfork() spares copying the daemon's page tables. */
static pid_t job_exec(const struct job *job, int input)
{
	/* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): only system calls follow.
	 */
	pid_t pid = vfork();

	if (pid == 0) {
		if ((!job->order.prepare || job->order.prepare(job->order.context) == 0) &&
		    (!job->order.lent || fcntl(*job->order.lent, F_SETFD, 0) == 0) &&
		    dup2(input, STDIN_FILENO) >= 0 && dup2(job->output, STDOUT_FILENO) >= 0)
			fexecve(job->workers->program, job->arguments.at, (char *[]){ NULL });
		_exit(127);
	}
	/* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
	return pid < 0 ? -errno : pid;
}

/* Returns the pid. */
static int job_fork(struct job *job)
{
	_cleanup_close_ int input = memfd_create("input", MFD_CLOEXEC);
	int r;

	job->output = memfd_create("output", MFD_CLOEXEC);
	if (input < 0 || job->output < 0)
		return -errno;
	r = io_write_fd(input, job->order.input.at, job->order.input.count);
	if (r < 0)
		return r;
	buf_clear(&job->order.input);
	return lseek(input, 0, SEEK_SET) < 0 ? -errno : job_exec(job, input);
}

static int job_spawn(struct job *job)
{
	pid_t pid = job_fork(job);
	int r;

	if (pid < 0)
		return pid;
	r = sd_event_add_child(loop_get(), &job->child, pid, WEXITED, on_exit_of_child, job);
	if (r < 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return r;
}

static void jobs_advance(struct workers *workers, struct job_queue queue)
{
	size_t rank = 0;

	vec_foreach(entry, &workers->jobs) {
		struct job *job = *entry;

		if (!job_is_in(job, queue) || rank++ >= JOBS_PER_QUEUE || job->started)
			continue;
		job->started = true;
		job->error = job_spawn(job);
		/* A failure is delivered from the loop too, by a deadline that is due at once. */
		if (sd_event_add_time_relative(loop_get(), &job->deadline, CLOCK_MONOTONIC,
					       job->error < 0 ? 0 : JOB_SECONDS * USEC_PER_SEC, 0,
					       on_deadline, job) < 0)
			abort();
	}
}

struct job *job_start(struct workers *workers, struct job_order order)
{
	struct job *job = xcalloc(1, sizeof(*job));

	*job = (struct job){ workers, order, .output = -1 };
	strv_add(&job->arguments, "cordon-worker");
	strv_add(&job->arguments, order.command);
	if (order.gid) {
		vec_push(&job->arguments, xasprintf("%u", order.queue.uid));
		vec_push(&job->arguments, xasprintf("%u", *order.gid));
	}
	vec_push(&job->arguments, NULL);
	vec_push(&workers->jobs, job);
	jobs_advance(workers, order.queue);
	return job;
}

int job_run(struct workers *workers, const char *command, struct buf *input, struct buf *output,
	    struct diag *diag)
{
	char *arguments[] = { "cordon-worker", (char *)command, NULL };
	struct job job = { workers, .arguments.at = arguments, .order.input = *input,
			   .output = -1 };
	pid_t pid = job_fork(&job);
	siginfo_t end;
	int r;

	*input = job.order.input;
	job.error = pid < 0 ? pid : waitid(P_PID, pid, &end, WEXITED) < 0 ? -errno : 0;
	r = job_collect(&job, job.error ? NULL : &end, output, diag);
	closep(&job.output);
	return r;
}

bool job_queue_is_busy(const struct workers *workers, struct job_queue queue)
{
	size_t count = 0;

	vec_foreach(job, &workers->jobs)
		count += job_is_in(*job, queue);
	return count >= JOBS_PER_QUEUE;
}

void job_cancel(struct job *job)
{
	job->order.done = NULL;
	if (job->child)
		sd_event_source_send_child_signal(job->child, SIGKILL, NULL, 0);
	else if (!job->started)
		job_free(job);
}
