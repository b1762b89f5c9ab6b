#include "host/lsm.h"

#include "base/io.h"

int lsm_read_active(char **ret)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, LSM_DIRECTORY "/lsm", 4096, &text);

	if (r == 0)
		*ret = xstrndup(text.at, strcspn(text.at, "\n"));
	return r;
}

bool lsm_list_has(const char *list, const char *name)
{
	_cleanup_free_ char *all = xasprintf(",%s,", list), *one = xasprintf(",%s,", name);

	return strstr(all, one);
}

/*
 * Linux 6.1 does not show integrity as active, and with an IMA policy it panics unless lsm= names
 * it. A kernel ignores the names that it does not know.
 */
char *lsm_list_to_keep(const char *active)
{
	return xasprintf("%s%s", active, lsm_list_has(active, "integrity") ? "" : ",integrity");
}
