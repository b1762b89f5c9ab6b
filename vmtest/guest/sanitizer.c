/* The options of cordon and cordond under "vmtest/run --sanitized". guest/main collects the
 * reports. */
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
int __lsan_is_turned_off(void);

const char *__asan_default_options(void)
{
	return "log_path=/var/tmp/sanitizer:symbolize=0:quarantine_size_mb=16";
}

/* The search for leaks needs ptrace, which a session refuses. This picks cordond alone for it. */
int __lsan_is_turned_off(void)
{
	return geteuid() != 0 || getpid() != getsid(0);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
