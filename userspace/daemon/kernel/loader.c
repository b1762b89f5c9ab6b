#include "daemon/kernel/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glob.h>
#include <libgen.h>
#include <linux/magic.h>
#include <sodium.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/intern.h"
#include "base/strv.h"
#include "base/tree.h"
#include "daemon/kernel/backlog.h"
#include "daemon/kernel/hooks.h"
#include "daemon/kernel/inherit.h"
#include "daemon/kernel/load_log.h"
#include "daemon/kernel/pin.h"
#include "daemon/kernel/signal_flag.h"
#include "proto/wire.h"
#include "shared/abi.h"

/* An analyser assumes that a function which only a system header declares frees nothing. */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s);

#include "cordon.skel.h"

#define BPF_FILESYSTEM "/sys/fs/bpf"
#define LINKS_PREFIX PIN_DIRECTORY "/links-"
#define MAPS_PREFIX PIN_DIRECTORY "/maps-"
#define MAPS_DRAFT PIN_DIRECTORY "/draft"
#define DETACH_POLLS 1500
#define DETACH_POLL_USEC 20000
#define STAMP_BYTES 16
#define WAIT_PROGRAM_PREFIX "cordon_wait_"

DEFINE_CLEANUP(struct cordon_bpf *, cordon_bpf__destroy)
DEFINE_CLEANUP(struct btf *, btf__free)
DEFINE_CLEANUP(struct bpf_link *, bpf_link__destroy)

static bool is_drafting;

static char *maps_directory(void)
{
	return is_drafting ? xstrdup(MAPS_DRAFT) : xasprintf(MAPS_PREFIX "%d", ABI_VERSION);
}

static char *map_path(const char *name)
{
	_cleanup_free_ char *directory = maps_directory();

	return pin_path(directory, name);
}

/* The programs' other global variables belong to one load, and so are not pinned. */
static bool map_is_pinned(const struct bpf_map *map)
{
	return !bpf_map__is_internal(map) || streq(bpf_map__name(map), MARK_SUMMARY_SECTION);
}

int loader_open_map(const char *name)
{
	_cleanup_free_ char *path = map_path(name);

	return bpf_obj_get(path);
}

static size_t count_matches(const char *pattern)
{
	_cleanup_(globfree) glob_t found = { 0 };

	return glob(pattern, GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : 0;
}

size_t loader_count_programs(void)
{
	return count_matches(LINKS_PREFIX "*/*");
}

char *loader_name_programs(void)
{
	_cleanup_(globfree) glob_t found = { 0 };

	return xstrdup(glob(LINKS_PREFIX "*", 0, NULL, &found) == 0 ? found.gl_pathv[0] : "");
}

static int pins_prepare(struct diag *diag)
{
	struct statfs filesystem;
	struct stat status;

	if ((statfs(BPF_FILESYSTEM, &filesystem) < 0 || filesystem.f_type != BPF_FS_MAGIC) &&
	    mount("bpf", BPF_FILESYSTEM, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700") < 0)
		return diag_set_errno(diag, -errno, "cannot mount " BPF_FILESYSTEM);
	if (mkdir(PIN_DIRECTORY, 0700) < 0 && errno != EEXIST)
		return diag_set_errno(diag, -errno, "cannot create " PIN_DIRECTORY);
	/* The filesystem's root may be open to all, like /tmp, so someone may have come first. */
	if (lstat(PIN_DIRECTORY, &status) < 0 || status.st_mode != (S_IFDIR | 0700) ||
	    status.st_uid) {
		diag_set(diag, -EPERM, PIN_DIRECTORY " is not a directory of root's alone");
		return diag_fix(diag, -EPERM, "remove it");
	}
	return 0;
}

static char *links_prefix(struct cordon_bpf *skeleton, uint64_t tree_id)
{
	unsigned char key[crypto_generichash_KEYBYTES_MIN] = { 0 }, hash[STAMP_BYTES];
	char text[2 * STAMP_BYTES + 1];

	memcpy(key, &tree_id, sizeof(tree_id));
	crypto_generichash(hash, sizeof(hash), skeleton->skeleton->data,
			   skeleton->skeleton->data_sz, key, sizeof(key));
	return xasprintf(LINKS_PREFIX "%s-",
			 sodium_bin2hex(text, sizeof(text), hash, sizeof(hash)));
}

/* The directory of this build's links, if it still holds as many as its name says. */
static char *links_find_complete(const char *prefix)
{
	_cleanup_free_ char *pattern = xasprintf("%s*/*", prefix);
	char *directory = xasprintf("%s%zu", prefix, count_matches(pattern));

	if (access(directory, F_OK) == 0)
		return directory;
	free(directory);
	return NULL;
}

static bool maps_are_pinned(struct cordon_bpf *skeleton)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, skeleton->obj) {
		_cleanup_free_ char *path = map_path(bpf_map__name(map));

		if (map_is_pinned(map) && access(path, F_OK) < 0)
			return false;
	}
	return true;
}

/* Keeps a set in force, under a name that no later start takes for its own. */
static int links_retire(const char *links, struct diag *diag)
{
	char retired[] = LINKS_PREFIX "retired-XXXXXX";

	if (!mkdtemp(retired) || rename(links, retired) < 0)
		return diag_set_errno(diag, -errno, "cannot rename %s", links);
	return 0;
}

static void pins_remove_others(const char *pattern, const char *keep)
{
	_cleanup_(globfree) glob_t found = { 0 };

	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!streq(found.gl_pathv[i], keep))
			tree_remove(found.gl_pathv[i]);
}

static void links_list_other_programs(const char *keep, struct words *ids)
{
	_cleanup_(globfree) glob_t found = { 0 };

	if (glob(LINKS_PREFIX "*/*", GLOB_NOSORT, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		_cleanup_close_ int link = bpf_obj_get(found.gl_pathv[i]);
		struct bpf_link_info info = { 0 };

		if (!streq(dirname(found.gl_pathv[i]), keep) &&
		    bpf_obj_get_info_by_fd(link, &info, &(__u32){ sizeof(info) }) == 0)
			vec_push(ids, info.prog_id);
	}
}

int loader_find_program_after(uint32_t id, uint32_t *ret)
{
	return bpf_prog_get_next_id(id, ret);
}

static bool program_exists(__u32 id)
{
	__u32 next;

	return loader_find_program_after(id - 1, &next) == 0 && next == id;
}

/* Another ABI's maps go with its programs. A return to that version would find them stale. */
static void links_remove_others(const char *keep)
{
	_cleanup_free_ char *maps = maps_directory();
	_cleanup_(words_clear) struct words old = { 0 };
	int polls = DETACH_POLLS;

	links_list_other_programs(keep, &old);
	pins_remove_others(LINKS_PREFIX "*", keep);
	pins_remove_others(MAPS_PREFIX "*", maps);
	tree_remove(MAPS_DRAFT);
	/* The kernel detaches old programs late. Those of another ABI refuse every new session. */
	vec_foreach(id, &old)
		while (program_exists(*id) && polls-- > 0)
			usleep(DETACH_POLL_USEC);
}

static int programs_load(struct cordon_bpf *skeleton, uint64_t tree_id, struct diag *diag)
{
	_cleanup_(btf__freep) struct btf *kernel = btf__load_vmlinux_btf();
	_cleanup_free_ char *holds = map_path(bpf_map__name(skeleton->maps.holds));
	struct bpf_program *program;
	struct bpf_map *map;
	int r;

	if (!kernel)
		return diag_set_errno(diag, -errno, "cannot read the kernel's BTF");
	r = hooks_check(kernel, diag);
	if (r < 0)
		return r;
	bpf_object__for_each_program(program, skeleton->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_LSM)
			bpf_program__set_autoload(program,
						  hooks_want(kernel, bpf_program__name(program)));

	bpf_object__for_each_map(map, skeleton->obj) {
		_cleanup_free_ char *path = map_path(bpf_map__name(map));

		if (map_is_pinned(map) && bpf_map__set_pin_path(map, path) < 0)
			return diag_set_errno(diag, -errno, "cannot pin %s", path);
	}

	skeleton->rodata->tree_id = tree_id;
	skeleton->rodata->holds_are_shared = access(holds, F_OK) == 0;
	randombytes_buf(&skeleton->rodata->hash_seed, sizeof(skeleton->rodata->hash_seed));

	load_log_begin();
	r = load_log_end(cordon_bpf__load(skeleton), diag);
	if (r < 0)
		return r;
	return signal_flag_measure(bpf_program__fd(skeleton->progs.cordon_measure_signal),
				   &skeleton->bss->signal_pending_flag, diag);
}

static int programs_attach(struct cordon_bpf *skeleton, int tree_fd, const char *directory,
			   bool waiting, size_t *count, struct diag *diag)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, skeleton->obj) {
		_cleanup_(bpf_link__destroyp) struct bpf_link *link = NULL;
		_cleanup_free_ char *path = NULL;

		if (!bpf_program__autoload(program) ||
		    bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL ||
		    !startswith(bpf_program__name(program), WAIT_PROGRAM_PREFIX) == waiting)
			continue;
		link = bpf_program__type(program) == BPF_PROG_TYPE_LSM ?
			       bpf_program__attach_lsm(program) :
			       bpf_program__attach_cgroup(program, tree_fd);
		path = xasprintf("%s/%s", directory, bpf_program__name(program));
		if (!link || bpf_link__pin(link, path) < 0)
			return diag_set_errno(diag, -errno, "cannot attach %s",
					      bpf_program__name(program));
		++*count;
	}
	return 0;
}

/* Until this, the next start would take the old maps for the valid ones, and begin anew. */
static int draft_finish(struct diag *diag)
{
	_cleanup_free_ char *final = NULL;

	if (!is_drafting)
		return 0;
	is_drafting = false;
	final = maps_directory();
	tree_remove(final);
	if (rename(MAPS_DRAFT, final) < 0)
		return diag_set_errno(diag, -errno, "cannot rename " MAPS_DRAFT);
	return 0;
}

/* A set gets its final name only when it is whole, so a crash here leaves the old one in force. */
static int links_install(struct cordon_bpf *skeleton, int tree_fd, const char *prefix,
			 struct diag *diag)
{
	char draft[] = LINKS_PREFIX "draft-XXXXXX";
	_cleanup_free_ char *final = NULL;
	size_t count = 0;
	int r;

	r = bpf_map_update_elem(bpf_map__fd(skeleton->maps.trees), &(__u32){ 0 }, &tree_fd,
				BPF_ANY);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot tell the kernel about the sessions' cgroup");
	if (!mkdtemp(draft))
		return diag_set_errno(diag, -errno, "cannot create %s", draft);
	/* On one hook, the program that was attached last runs first. */
	r = programs_attach(skeleton, tree_fd, draft, true, &count, diag) ?:
		    programs_attach(skeleton, tree_fd, draft, false, &count, diag);
	r = r ?: draft_finish(diag);
	if (r < 0) {
		tree_remove(draft);
		return r;
	}
	final = xasprintf("%s%zu", prefix, count);
	links_remove_others(draft);
	if (rename(draft, final) < 0)
		return diag_set_errno(diag, -errno, "cannot rename %s", draft);
	return 0;
}

/* The directory of another ABI's maps, unless this ABI has some too. */
static char *maps_find_old(void)
{
	_cleanup_(globfree) glob_t found = { 0 };
	_cleanup_free_ char *own = map_path("sessions");

	if (access(own, F_OK) == 0 || glob(MAPS_PREFIX "*/sessions", 0, NULL, &found) != 0)
		return NULL;
	return xstrdup(dirname(found.gl_pathv[0]));
}

/* If this fails, the old programs stay in force with their maps as they were. */
static int programs_load_for_upgrade(struct cordon_bpf *skeleton, uint64_t tree_id, const char *old,
				     const struct upgrade *upgrade, struct diag *diag)
{
	int r;

	is_drafting = true;
	tree_remove(MAPS_DRAFT);
	if (mkdir(MAPS_DRAFT, 0700) < 0)
		return diag_set_errno(diag, -errno, "cannot create " MAPS_DRAFT);
	r = inherit_maps(skeleton->obj, old, MAPS_DRAFT, diag);
	r = r ?: backlog_keep(old, MAPS_DRAFT, diag);
	r = r ?: programs_load(skeleton, tree_id, diag);
	r = r ?: inherit_entries(skeleton->obj, old, diag);
	r = r ?: upgrade->fill(upgrade->context, diag);
	if (r < 0)
		tree_remove(MAPS_DRAFT);
	return r;
}

int loader_ensure(int tree_fd, uint64_t tree_id, const struct upgrade *upgrade, struct diag *diag)
{
	_cleanup_(cordon_bpf__destroyp) struct cordon_bpf *skeleton = NULL;
	_cleanup_free_ char *prefix = NULL, *links = NULL, *old = NULL;
	int r;

	r = pins_prepare(diag);
	if (r < 0)
		return r;
	skeleton = cordon_bpf__open();
	if (!skeleton || sodium_init() < 0)
		return diag_set_errno(diag, -errno, "cannot open the BPF programs");

	prefix = links_prefix(skeleton, tree_id);
	links = links_find_complete(prefix);
	if (links && maps_are_pinned(skeleton)) {
		links_remove_others(links);
		return 0;
	}
	/* Loading pins a new map in place of a lost one, which the attached programs do not use. */
	r = links ? links_retire(links, diag) : 0;
	old = maps_find_old();
	if (r == 0 && old)
		r = programs_load_for_upgrade(skeleton, tree_id, old, upgrade, diag);
	else if (r == 0)
		r = programs_load(skeleton, tree_id, diag);
	return r ?: links_install(skeleton, tree_fd, prefix, diag);
}
