#include "daemon/kernel/load_log.h"

#include <bpf/libbpf.h>

#include "base/io.h"
#include "base/strv.h"
#include "host/machine.h"

#define LOG_BEGIN "': -- BEGIN PROG LOAD LOG --\n"
#define LOG_END "-- END PROG LOAD LOG --"
#define GIST_BYTES 200

/* libbpf's callback takes no context. */
static FILE *stream;
static char *text;
static size_t length;
static libbpf_print_fn_t previous;

static _printf_(2, 0) int collect(enum libbpf_print_level level, const char *format, va_list list)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stream, format, list);
}

void load_log_begin(void)
{
	stream = open_memstream(&text, &length);
	if (!stream)
		abort();
	previous = libbpf_set_print(collect);
}

static int line_length(const char *line)
{
	return (int)MIN(strcspn(line, "\n"), GIST_BYTES);
}

/* The verifier ends with its objection, and then with its statistics. */
static const char *objection(const char *begin, const char *end)
{
	while (end > begin) {
		const char *newline = memrchr(begin, '\n', end - 1 - begin);

		end = newline ? newline + 1 : begin;
		if (*end != '\n' && !startswith(end, "processed "))
			return end;
	}
	return NULL;
}

char *load_log_gist(const char *log, int error)
{
	const char *begin = strstr(log, LOG_BEGIN), *end = begin ? strstr(begin, LOG_END) : NULL;
	const char *why = end ? objection(begin + strlen(LOG_BEGIN), end) : NULL;
	const char *quote = why ? memrchr(log, '\'', begin - log) : NULL;

	if (quote)
		return xasprintf("the kernel refused the BPF program %.*s: %.*s",
				 (int)(begin - quote - 1), quote + 1, line_length(why), why);
	why = startswith(log, "libbpf: ") ?: strerror(-error);
	return xasprintf("the kernel refused the BPF programs: %.*s", line_length(why), why);
}

static int save(const char *log)
{
	if (mkdir(LOG_DIRECTORY, 0700) < 0 && errno != EEXIST)
		return -errno;
	return io_replace_file(VERIFIER_LOG, 0600, log, strlen(log));
}

int load_log_end(int result, struct diag *diag)
{
	_cleanup_free_ char *log = NULL, *gist = NULL;
	int r;

	libbpf_set_print(previous);
	fclose(stream);
	log = TAKE_PTR(text);
	if (result >= 0)
		return result;

	gist = load_log_gist(log, result);
	diag_set(diag, result, "%s", gist);
	r = save(log);
	if (r < 0)
		return diag_fix(diag, result, MACHINE_KERNEL_ADVICE "; cannot write %s: %s",
				VERIFIER_LOG, strerror(-r));
	return diag_fix(diag, result, MACHINE_KERNEL_ADVICE "; the verifier's log is in %s",
			VERIFIER_LOG);
}
