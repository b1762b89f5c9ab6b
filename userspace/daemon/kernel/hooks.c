#include "daemon/kernel/hooks.h"

#include "base/buf.h"
#include "base/strv.h"

#define PROGRAM_PREFIX "cordon_"

struct hook {
	const char *name;
	/* These are the leading arguments as the program reads them. It does not read a "_". */
	const char *arguments;
	/* A kernel may lack the hook if it lacks this function too. */
	const char *needed_with;
	/* This names the program, if it is not named after the hook. */
	const char *program;
};

static const struct hook hooks[] = {
	{ .name = "file_open", .arguments = "file*" },
	{ .name = "file_receive", .arguments = "file*" },
	{ "file_receive", "file*", NULL, "file_receive_socket" },
	{ .name = "path_notify", .arguments = "path*" },
	{ .name = "inode_follow_link", .arguments = "dentry*" },
	{ .name = "d_instantiate", .arguments = "_ inode*" },
	{ .name = "path_mknod", .arguments = "_ dentry* int16" },
	{ .name = "path_mkdir", .arguments = "_ dentry*" },
	{ .name = "path_symlink", .arguments = "_ dentry*" },
	{ .name = "path_unlink", .arguments = "_ dentry*" },
	{ .name = "path_rmdir", .arguments = "_ dentry*" },
	{ .name = "path_link", .arguments = "dentry* path* dentry*" },
	{ .name = "path_rename", .arguments = "path* dentry* path* dentry* int32" },
	{ .name = "inode_create", .arguments = "_ dentry*" },
	{ .name = "inode_mkdir", .arguments = "_ dentry*" },
	{ .name = "inode_mknod", .arguments = "_ dentry* int16" },
	{ .name = "inode_link", .arguments = "dentry* _ dentry*" },
	{ .name = "inode_unlink", .arguments = "_ dentry*" },
	{ .name = "inode_setattr", .arguments = "dentry* iattr*" },
	{ "inode_setattr", "_ dentry* iattr*", NULL, "inode_setattr_idmap" },
	{ .name = "inode_setxattr", .arguments = "_ dentry* int8*" },
	{ .name = "inode_removexattr", .arguments = "_ dentry* int8*" },
	{ "inode_set_acl", "_ dentry*", "vfs_set_acl", NULL },
	{ "inode_remove_acl", "_ dentry*", "vfs_remove_acl", NULL },
	{ "inode_file_setattr", "dentry*", SYSCALL_PREFIX "file_setattr", NULL },
	{ .name = "file_ioctl", .arguments = "file* int32" },
	{ "file_ioctl_compat", "file* int32", "security_file_ioctl_compat", NULL },
	{ .name = "bprm_check_security", .arguments = "linux_binprm*" },
	{ "bprm_check_security", "linux_binprm*", NULL, "command_check" },
	{ "bprm_check_security", "linux_binprm*", NULL, "require" },
	{ .name = "bprm_committed_creds", .arguments = "linux_binprm*" },
	{ "bprm_committed_creds", "linux_binprm*", NULL, "role_exec" },
	{ .name = "task_alloc", .arguments = "task_struct* int64" },
	{ .name = "mmap_file", .arguments = "file* int64 int64" },
	{ .name = "file_mprotect", .arguments = "vm_area_struct* int64 int64" },
	{ .name = "sb_mount", .arguments = "_ _ int8* int64" },
	{ .name = "fs_context_parse_param", .arguments = "fs_context*" },
	{ .name = "sb_kern_mount", .arguments = "super_block*" },
	{ .name = "sb_delete", .arguments = "super_block*" },
	{ .name = "socket_create", .arguments = "int32 int32 int32 int32" },
	{ .name = "socket_setsockopt", .arguments = "_ int32 int32" },
	{ .name = "socket_connect", .arguments = "socket* sockaddr*" },
	{ .name = "socket_listen", .arguments = "socket*" },
	{ .name = "sk_free_security", .arguments = "sock*" },
	{ .name = "socket_sendmsg", .arguments = "socket* msghdr*" },
	{ .name = "unix_stream_connect", .arguments = "sock* sock* sock*" },
	{ .name = "unix_may_send", .arguments = "socket* socket*" },
	{ .name = "ptrace_access_check", .arguments = "task_struct* int32" },
	{ .name = "ptrace_traceme", .arguments = "task_struct*" },
	{ .name = "task_kill", .arguments = "task_struct* _ int32 cred*" },
	{ .name = "task_setrlimit", .arguments = "task_struct*" },
	{ .name = "task_setnice", .arguments = "task_struct*" },
	{ .name = "task_setscheduler", .arguments = "task_struct*" },
	{ .name = "task_setioprio", .arguments = "task_struct*" },
	{ .name = "file_set_fowner", .arguments = "file*" },
	{ .name = "file_send_sigiotask", .arguments = "task_struct* fown_struct* int32" },
	{ .name = "bpf", .arguments = "" },
	{ "perf_event_open", "", "perf_event_alloc", NULL },
	{ "key_permission", "", "key_task_permission", NULL },
	{ "key_alloc", "", "key_task_permission", NULL },
	{ .name = "shm_alloc_security", .arguments = "kern_ipc_perm*" },
	{ .name = "sem_alloc_security", .arguments = "kern_ipc_perm*" },
	{ .name = "msg_queue_alloc_security", .arguments = "kern_ipc_perm*" },
	{ .name = "ipc_permission", .arguments = "kern_ipc_perm*" },
	{ .name = "shm_shmctl", .arguments = "kern_ipc_perm*" },
	{ .name = "sem_semctl", .arguments = "kern_ipc_perm*" },
	{ .name = "msg_queue_msgctl", .arguments = "kern_ipc_perm*" },
	{ .name = "task_free", .arguments = "task_struct*" },
	{ "file_open", "file*", NULL, "wait_open" },
	{ "file_receive", "file*", NULL, "wait_receive" },
	{ "inode_create", "_ dentry*", NULL, "wait_create" },
	{ "inode_symlink", "_ dentry*", NULL, "wait_symlink" },
	{ "inode_unlink", "_ dentry*", NULL, "wait_unlink" },
	{ "inode_rmdir", "_ dentry*", NULL, "wait_rmdir" },
	{ "inode_rename", "_ dentry* _ dentry*", NULL, "wait_rename" },
	{ "inode_setattr", "dentry* iattr*", NULL, "wait_setattr" },
	{ "inode_setattr", "_ dentry* iattr*", NULL, "wait_setattr_idmap" },
	{ "inode_setxattr", "_ dentry*", NULL, "wait_setxattr" },
	{ "bprm_check_security", "", NULL, "wait_exec" },
	{ "socket_connect", "", NULL, "wait_connect" },
};

static const struct btf_type *type_resolve(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static void type_describe(const struct btf *btf, __u32 id, struct buf *out)
{
	const struct btf_type *type = type_resolve(btf, id);

	if (btf_is_ptr(type)) {
		type_describe(btf, type->type, out);
		buf_add_char(out, '*');
	} else if (btf_is_int(type) || btf_is_enum(type)) {
		buf_addf(out, "int%u", type->size * 8);
	} else {
		buf_add_str(out,
			    type->name_off ? btf__name_by_offset(btf, type->name_off) : "void");
	}
}

/* The hook's arguments, each followed by a space, or NULL if the kernel lacks it. */
static char *hook_describe(const struct btf *btf, const struct hook *hook)
{
	_cleanup_free_ char *name = xasprintf("bpf_lsm_%s", hook->name);
	int id = btf__find_by_name_kind(btf, name, BTF_KIND_FUNC);
	const struct btf_type *prototype;
	struct buf out = { 0 };

	if (id <= 0)
		return NULL;
	prototype = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);
	for (int i = 0; i < btf_vlen(prototype); i++) {
		type_describe(btf, btf_params(prototype)[i].type, &out);
		buf_add_char(&out, ' ');
	}
	return buf_take(&out);
}

static bool arguments_fit(const char *wanted, const char *found)
{
	while (found && *wanted) {
		size_t length = strcspn(wanted, " "), found_length = strcspn(found, " ");

		if (!found_length || (*wanted != '_' && (length != found_length ||
							 memcmp(wanted, found, length) != 0)))
			return false;
		wanted += length + (wanted[length] == ' ');
		found += found_length + 1;
	}
	return found;
}

/* A program that reads no argument fits any form, and so cannot stand in for one that does. */
static bool hook_has_fitting_form(const struct hook *hook, const char *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		if (streq(hooks[i].name, hook->name) &&
		    (*hooks[i].arguments || &hooks[i] == hook) &&
		    arguments_fit(hooks[i].arguments, found))
			return true;
	return false;
}

static bool kernel_has(const struct btf *kernel, const char *function)
{
	return btf__find_by_name_kind(kernel, function, BTF_KIND_FUNC) > 0;
}

int hooks_check(const struct btf *kernel, struct diag *diag)
{
	if (!kernel_has(kernel, "__bpf_prog_enter_recur")) {
		diag_set(diag, -EOPNOTSUPP,
			 "this kernel skips an LSM program while another call of it "
			 "is active on the same CPU, which allows the access");
		return diag_fix(diag, -EOPNOTSUPP, "upgrade to Linux 6.1.54 or later");
	}

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		const struct hook *hook = &hooks[i];
		_cleanup_free_ char *found = hook_describe(kernel, hook);

		if (hook_has_fitting_form(hook, found) ||
		    (!found && hook->needed_with && !kernel_has(kernel, hook->needed_with)))
			continue;
		if (found)
			diag_set(diag, -EOPNOTSUPP,
				 "the LSM hook %s takes ( %s), which Cordon would misread",
				 hook->name, found);
		else
			diag_set(diag, -EOPNOTSUPP, "this kernel lacks the LSM hook %s",
				 hook->name);
		return diag_fix(
			diag, -EOPNOTSUPP,
			"use a release of Cordon that knows this kernel, or a kernel built "
			"with CONFIG_SECURITY_PATH and CONFIG_SECURITY_NETWORK from 6.1.54 on");
	}
	return 0;
}

bool hooks_want(const struct btf *kernel, const char *program)
{
	const char *name = startswith(program, PROGRAM_PREFIX);

	for (size_t i = 0; name && i < ARRAY_SIZE(hooks); i++) {
		if (streq(hooks[i].program ?: hooks[i].name, name)) {
			_cleanup_free_ char *found = hook_describe(kernel, &hooks[i]);

			return arguments_fit(hooks[i].arguments, found);
		}
	}
	/* A program that is not in the table is an oversight, and must not be left out for it. */
	return true;
}
