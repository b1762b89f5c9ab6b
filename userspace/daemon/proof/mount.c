#include "daemon/proof/mount.h"

#include <sys/mount.h>

#include "daemon/proof/trial.h"

int mount_detached(const char *type, const char *option, const char *value)
{
	_cleanup_close_ int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0 ||
	    (option && fsconfig(context, FSCONFIG_SET_STRING, option, value, 0) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

int mount_overlay(const char *layers)
{
	return need(mount_detached("overlay", "lowerdir", layers));
}
