/* The entries of /etc/hosts. */
#pragma once

#include <linux/types.h>

#include "base/vec.h"

#define HOSTS_FILE "/etc/hosts"

struct hosts_entry {
	__u8 address[16];
	char *name; /* canonical */
};

struct hosts_file {
	struct hosts_entry *at;
	size_t count;
	size_t capacity;
};

/* Passes over malformed lines as the C library does, and over the 0.0.0.0 of block lists. */
void hosts_file_parse(char *text, struct hosts_file *ret);
void hosts_file_clear(struct hosts_file *file);
