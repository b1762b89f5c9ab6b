/* Git's configuration files, read byte for byte as git reads them. */
#pragma once

#include "base/strv.h"

struct git_setting {
	/* As 'git config --list' has it: the section and the name are in lower case. */
	char *key;
	char *value; /* NULL for a key that stands alone */
};

struct git_config VEC_OF(struct git_setting);

/* Appends the settings up to the first error, at which git would stop. Returns 0 or -EINVAL. */
int git_config_parse(const char *bytes, size_t length, struct git_config *out);
void git_config_clear(struct git_config *config);
