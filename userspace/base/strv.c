#include "base/strv.h"

void strv_add(struct strv *strv, const char *text)
{
	vec_push(strv, xstrdup(text));
}

void strv_add_all(struct strv *strv, const struct strv *texts)
{
	vec_foreach(text, texts)
		strv_add(strv, *text);
}

void strv_take_unique(struct strv *strv, char *text)
{
	if (strv_contains(strv, text))
		free(text);
	else
		vec_push(strv, text);
}

bool strv_contains(const struct strv *strv, const char *text)
{
	vec_foreach(item, strv)
		if (streq(*item, text))
			return true;
	return false;
}

void strv_clear(struct strv *strv)
{
	vec_foreach(item, strv)
		free(*item);
	vec_clear(strv);
}

int name_find(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (names[i] && streq(names[i], name))
			return (int)i;
	return -1;
}
