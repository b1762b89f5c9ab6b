/* An audit record as one line of text. */
#pragma once

#include "model/record.h"

/* Names the session, those that enclose it and what happened, but no time. It is safe to print. */
char *record_text(const struct record *record) _allocates_;
