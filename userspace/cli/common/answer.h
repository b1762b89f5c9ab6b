/* Answering a request, for every front end. */
#pragma once

#include "base/diag.h"
#include "model/request.h"

/* Reads the id of a request. Returns false if the text is no number. */
bool answer_read_id(const char *text, uint64_t *ret);
/* Returns SCOPE_NONE for a word that names no scope. */
enum scope answer_read_scope(const char *word);

/*
 * Returns 0 once the answer is in force, and with SCOPE_ALWAYS once its grant is saved. It fails
 * with -EALREADY if the request had ended. ended takes the request if this answer ended it, which
 * is so even on a failure to save.
 */
int answer_give(const struct answer *answer, struct request *ended, struct diag *diag);
