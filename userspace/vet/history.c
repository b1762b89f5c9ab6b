#include "vet/history.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/json.h"
#include "base/path.h"
#include "base/program.h"
#include "config/workspace/git_settings.h"

/* A session can put a FIFO among the objects. */
#define ANSWER_SECONDS 30

bool history_find_git(const char *tree, char **git, char **common)
{
	_cleanup_free_ char *dot_git = path_extend(tree, "/.git");
	struct stat st;

	if (stat(dot_git, &st) < 0)
		return false;
	*git = S_ISDIR(st.st_mode) ? realpath(dot_git, NULL) :
				     git_settings_follow(tree, "/.git", "gitdir: ");
	if (*git)
		*common = git_settings_follow(*git, "/commondir", "") ?: xstrdup(*git);
	return *git;
}

static void reader_stop(struct history *history)
{
	if (!history->reader)
		return;
	closep(&history->socket);
	kill(history->reader, SIGKILL);
	waitpid(history->reader, NULL, 0);
	history->reader = 0;
}

static int reader_start(struct history *history)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_close_ int program = program_open("cordon-history", &ignored), theirs = -1;
	const struct timeval timeout = { .tv_sec = ANSWER_SECONDS };
	int ends[2];
	pid_t pid;

	if (program < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -ENOENT;
	theirs = ends[1];
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	pid = fork();
	if (pid == 0) {
		if (dup2(theirs, STDIN_FILENO) >= 0 && dup2(theirs, STDOUT_FILENO) >= 0)
			fexecve(program, (char *[]){ "cordon-history", NULL }, (char *[]){ NULL });
		_exit(127);
	}
	if (pid < 0) {
		close(ends[0]);
		return -ENOMEM;
	}
	history->reader = pid;
	history->socket = ends[0];
	return 0;
}

/* A submodule's file is also in the history of each repository around it, by way of its commit. */
static json_t *question_about(const struct history *history, const char *path)
{
	json_t *paths = json_array(), *objects = json_array(), *tips = json_array();
	_cleanup_free_ char *tree = xstrdup(path);
	const char *home = history->repositories.home;

	while (*tree) {
		_cleanup_free_ char *git = NULL, *common = NULL, *directory = NULL;

		*strrchr(tree, '/') = '\0';
		if (!history_find_git(*tree ? tree : "/", &git, &common))
			continue;
		directory = path_extend(common, "/objects");
		json_array_append_new(objects, json_bytes(directory));
		json_array_append_new(paths, json_bytes(path + strlen(tree) + 1));
	}
	vec_foreach(repository, &history->repositories.all) {
		const struct tip_log *log = &(*repository)->log;
		_cleanup_(buf_clear) struct buf text = { 0 };
		_cleanup_close_ int shut =
			(*repository)->noted.at ? tip_log_open_to_read(home, log->name) : -1;
		int fd = shut < 0 ? log->fd : shut;

		if (lseek(fd, 0, SEEK_SET) == 0 && io_read_fd(fd, TIP_LOG_MAX_BYTES, &text) == 0)
			json_array_append_new(tips, json_bytes(text.at));
	}
	return json_pack("{so so so}", "paths", paths, "objects", objects, "tips", tips);
}

static bool send_all(int socket, const char *bytes, size_t length)
{
	for (ssize_t sent; length; bytes += sent, length -= sent)
		if ((sent = send(socket, bytes, length, MSG_NOSIGNAL)) < 0)
			return false;
	return true;
}

bool history_has(struct history *history, const char *path, const struct contents *contents)
{
	json_auto_t *question = question_about(history, path);
	_cleanup_free_ char *line = NULL;
	char answer;

	if (!json_array_size(json_object_get(question, "paths")) ||
	    !json_array_size(json_object_get(question, "tips")) ||
	    (!history->reader && reader_start(history) < 0))
		return false;
	json_object_update_new(question, json_pack("{sb sI}", "link", S_ISLNK(contents->mode),
						   "size", (json_int_t)contents->bytes.count));
	line = json_line(question);
	if (send_all(history->socket, line, strlen(line)) &&
	    send_all(history->socket, contents->bytes.at, contents->bytes.count) &&
	    TEMP_FAILURE_RETRY(recv(history->socket, &answer, 1, 0)) == 1)
		return answer == '1';
	reader_stop(history);
	return false;
}

void history_close(struct history *history, bool is_idle)
{
	reader_stop(history);
	repositories_end(&history->repositories, is_idle);
}
