/*
 * The addresses that one session came to by name. They stay until the session ends, whatever their
 * time to live, because clients cache them. Past a bound, the one looked up longest ago goes.
 */
#pragma once

#include "daemon/daemon.h"
#include "table/query.h"

#define ADMITTED_PER_SESSION 2048
#define PLACEHOLDERS_PER_SESSION 256
#define ADMITTED_PER_USER 16384

struct hosted;

struct address_list {
	struct host_key *at; /* oldest first */
	size_t count;
	size_t capacity;
};

struct admissions {
	/* Kept apart, so that a flood of refused names evicts no real address. */
	struct address_list real;
	struct address_list placeholders;
};

/* Over all layers: a name is allowed if each allows it on some port. */
struct name_verdict admissions_standing(struct hosted *hosted, const char *name);
/* Returns 1 if the address is new to this name, 0 if not, or a negative errno. */
int admissions_add(struct hosted *hosted, const __u8 *address, const char *name);
/* Gives each adopted session its entries, and removes all others. */
void admissions_adopt(struct daemon *daemon);
void admissions_clear(struct hosted *hosted);
