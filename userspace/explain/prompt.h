/* A request as text for a person. Whatever a session put in it is escaped and of bounded size. */
#pragma once

#include "model/request.h"

#define PROMPT_CHOICES 5

struct choice {
	char key;
	const char *label;
	const char *button;
	enum scope scope; /* SCOPE_NONE denies. */
};

extern const struct choice prompt_choices[PROMPT_CHOICES];

bool prompt_offers(const struct request *request, const struct choice *choice);
unsigned int prompt_seconds_left(const struct request *request);
/* Cuts the middle out of escaped text that would take more than about this many columns. */
char *prompt_shorten(const char *text, size_t columns) _allocates_;
/* Lines for a terminal of this size. The target and the keys come last, and so stay in sight. */
char *prompt_for_terminal(const struct request *request, size_t columns, size_t rows) _allocates_;
/* Plain lines for a notification, which may show only the first. So the target comes first. */
char *prompt_for_notification(const struct request *request) _allocates_;
