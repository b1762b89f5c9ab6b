/* The probe makes raw system calls and prints each one's result. This is its command line. */
#include "probe.h"

/* The distinct results that "repeat" can count for one operation. */
#define TALLIES_MAX 16

static const struct area {
	const char *title;
	const struct op *ops;
} areas[] = {
	{ "Files", file_ops },	       { "Metadata", attr_ops },       { "Execution", exec_ops },
	{ "Network", net_ops },	       { "io_uring", uring_ops },      { "Processes", process_ops },
	{ "Keys and IPC", ipc_ops },   { "Mounts", mount_ops },	       { "DNS", dns_ops },
	{ "Exchanges", exchange_ops }, { "Recent calls", recent_ops },
};

struct step {
	const struct op *op;
	char *arg[OP_ARGS_MAX];
	struct tally {
		int result;
		long count;
	} tallies[TALLIES_MAX];
};

static void print_help(void)
{
	puts("Usage: probe [OP ARG...]... [repeat N OP ARG... [OP ARG...]...]\n"
	     "       probe --stdin\n"
	     "       probe serve tcp|udp ADDR PORT LOGFILE\n"
	     "       probe serve unix-stream|unix-dgram SOCKET LOGFILE\n"
	     "\n"
	     "Makes each call, and prints OK or the errno's name. Exits 0 whatever the results,\n"
	     "and 2 on bad usage. An optional argument cannot be the name of an operation.\n"
	     "\n"
	     "repeat   runs all that follows N times, then prints a line of counts for each\n"
	     "         operation, such as \"OK=7 EACCES=3\".\n"
	     "--stdin  takes each line of input as a command line, with tabs between the words.\n"
	     "serve    is a mock server. It creates LOGFILE when ready, appends a line for each\n"
	     "         connection or datagram, and answers with HTTP 200.\n"
	     "\n"
	     "MODE is r, w, rw or path. A SOCKET that starts with @ is abstract.\n"
	     "\n"
	     "In a DNS NAME, a label + becomes a new number each time. A query gives ENOENT for\n"
	     "no such name, ENODATA for no records, EMSGSIZE if truncated, ENOKEY if refused, EIO\n"
	     "for other codes, and EREMCHG if the peer does not seem to be SERVER.");

	for (size_t i = 0; i < ARRAY_SIZE(areas); i++) {
		printf("\n%s:\n", areas[i].title);
		for (const struct op *op = areas[i].ops; op->name; op++)
			printf("  %s %-*s %s\n", op->name, 34 - (int)strlen(op->name), op->args,
			       op->help);
	}
}

static const struct op *op_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(areas); i++)
		for (const struct op *op = areas[i].ops; op->name; op++)
			if (!strcmp(op->name, name))
				return op;
	return NULL;
}

static void print_result(int result)
{
	const char *name = strerrorname_np(-result);

	if (result == 0)
		fputs("OK", stdout);
	else if (result == RESULT_CTRUNC)
		fputs("CTRUNC", stdout);
	else if (result > RESULT_SIGNAL)
		printf("SIG%s", sigabbrev_np(result - RESULT_SIGNAL) ?: "RT");
	else if (name)
		fputs(name, stdout);
	else
		printf("E%d", -result);
}

/* Reads one operation from a NULL-terminated list of words. Returns the words that are left. */
static char **step_parse(struct step *step, char **word)
{
	const struct op *op = op_find(*word);
	size_t n = 0;

	if (!op)
		die("unknown operation '%s': see --help", *word);
	step->op = op;
	word++;

	for (const char *spec = op->args; *spec; spec += strspn(spec, " ")) {
		if (*spec == '[' && (!*word || op_find(*word) || !strcmp(*word, "repeat")))
			break;
		if (!*word)
			die("usage: %s %s", op->name, op->args);
		step->arg[n++] = *word++;
		spec += strcspn(spec, " ");
	}
	return word;
}

static int step_run(struct step *step)
{
	int result = step->op->run(step->arg, step->op->variant);

	net_drain_listeners();
	return result;
}

static void step_count(struct step *step, int result)
{
	for (struct tally *tally = step->tallies; tally < step->tallies + TALLIES_MAX; tally++) {
		if (!tally->count || tally->result == result) {
			tally->result = result;
			tally->count++;
			return;
		}
	}
	die("%s gave too many different results", step->op->name);
}

/* OK first, then by errno, so that the line does not depend on which result came first. */
static int tally_compare(const void *a, const void *b)
{
	return abs(((const struct tally *)a)->result) - abs(((const struct tally *)b)->result);
}

static void step_print_counts(struct step *step)
{
	size_t n = 0;

	while (n < TALLIES_MAX && step->tallies[n].count)
		n++;
	qsort(step->tallies, n, sizeof(step->tallies[0]), tally_compare);

	for (size_t i = 0; i < n; i++) {
		print_result(step->tallies[i].result);
		printf("=%ld%c", step->tallies[i].count, i + 1 < n ? ' ' : '\n');
	}
}

/* Parses every operation before it runs the first. */
static void run_words(char **word, size_t n_words)
{
	struct step *steps = calloc(n_words, sizeof(*steps));
	size_t n_steps = 0, n_once = 0;
	long rounds = 0;

	if (!steps)
		die("out of memory");

	while (*word) {
		if (!strcmp(*word, "repeat")) {
			if (rounds || !word[1] || !word[2])
				die("usage: repeat N OP..., at most once");
			rounds = parse_number(word[1]);
			if (rounds < 1)
				die("repeat needs a positive count");
			word += 2;
		}
		word = step_parse(&steps[n_steps++], word);
		if (!rounds)
			n_once = n_steps;
	}

	for (size_t i = 0; i < n_once; i++) {
		print_result(step_run(&steps[i]));
		putchar('\n');
	}
	while (rounds-- > 0)
		for (size_t i = n_once; i < n_steps; i++)
			step_count(&steps[i], step_run(&steps[i]));
	for (size_t i = n_once; i < n_steps; i++)
		step_print_counts(&steps[i]);

	free(steps);
}

static void run_line(char *line)
{
	char **words = calloc(strlen(line) + 2, sizeof(*words));
	size_t n = 0;

	if (!words)
		die("out of memory");
	while (line)
		words[n++] = strsep(&line, "\t");
	run_words(words, n);
	free(words);
}

static void run_stdin(void)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (*line)
			run_line(line);
	}
	free(line);
}

int main(int argc, char **argv)
{
	/* Another process may be waiting for one result while the next call blocks. */
	setvbuf(stdout, NULL, _IOLBF, 0);

	if (argc < 2)
		die("no operation: see --help");

	if (!strcmp(argv[1], "serve"))
		return serve_main(argc - 2, argv + 2);

	if (!strcmp(argv[1], "--help"))
		print_help();
	else if (argc == 2 && !strcmp(argv[1], "--stdin"))
		run_stdin();
	else
		run_words(argv + 1, argc - 1);
	return 0;
}
