#include "rules/name.h"

#define LABEL_MAX_BYTES 63

bool name_is_canonical(const char *name)
{
	if (strlen(name) > NAME_MAX_BYTES)
		return false;
	for (;; name++) {
		size_t label = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		name += label;
		if (!label || label > LABEL_MAX_BYTES || *name != '.')
			return label && label <= LABEL_MAX_BYTES && !*name;
	}
}

bool name_canonicalise(char *name)
{
	size_t length = strlen(name);

	if (length && name[length - 1] == '.')
		name[length - 1] = '\0';
	for (char *at = name; *at; at++)
		if (*at >= 'A' && *at <= 'Z')
			*at += 'a' - 'A';
	return name_is_canonical(name);
}
