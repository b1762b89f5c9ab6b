/* The files that processes hold open for writing, which no later verdict takes from them. */
#pragma once

#include "cli/common/processes.h"
#include "explain/judge.h"

#define WRITER_MAPPING (-1)

struct writer {
	pid_t pid;
	char *program;
	int fd; /* or WRITER_MAPPING */
	char *path;
};

struct writers {
	VEC(struct writer) list;
	/* Those that hide their descriptors, as ssh-agent does. */
	struct processes hidden;
};

/*
 * Appends one process's descriptors and shared mappings. It leaves out terminals, pipes, sockets,
 * files with no name, and what the judge, which may be NULL, allows to be written.
 */
void writers_add(struct writers *writers, pid_t pid, const struct judge *judge);
void writers_clear(struct writers *writers);
