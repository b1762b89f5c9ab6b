/* A .env file, as agents read it. */
#pragma once

#include "base/strv.h"

/*
 * Appends NAME, VALUE, NAME, VALUE..., and skips each line that assigns nothing. By default it
 * reads as Node's dotenv does. Like a shell, it also expands $NAME and ${NAME}, and takes escapes.
 */
void env_file_read(struct strv *variables, const char *text, bool like_shell);
