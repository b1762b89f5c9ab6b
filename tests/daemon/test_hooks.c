/* Each case builds the BTF of a kernel: that of Linux 6.1, with one or two changes. */
#include "base/alloc.h"
#include "daemon/kernel/hooks.h"
#include "support/rows.h"

DEFINE_CLEANUP(struct btf *, btf__free)

#define HOOK "bpf_lsm_"

/* A function's name, then the types of its arguments. */
static const char *const linux_6_1[] = {
	"__bpf_prog_enter_recur",
	"perf_event_alloc",
	"key_task_permission",
	HOOK "file_open file*",
	HOOK "file_receive file*",
	HOOK "path_notify path* u64 u32",
	HOOK "d_instantiate dentry* inode*",
	HOOK "path_mknod path* dentry* u16 u32",
	HOOK "path_mkdir path* dentry* u16",
	HOOK "path_symlink path* dentry* u8*",
	HOOK "path_unlink path* dentry*",
	HOOK "path_rmdir path* dentry*",
	HOOK "path_link dentry* path* dentry*",
	HOOK "path_rename path* dentry* path* dentry* u32",
	HOOK "inode_follow_link dentry* inode* u8",
	HOOK "inode_create inode* dentry* u16",
	HOOK "inode_mkdir inode* dentry* u16",
	HOOK "inode_mknod inode* dentry* u16 u32",
	HOOK "inode_link dentry* inode* dentry*",
	HOOK "inode_unlink inode* dentry*",
	HOOK "inode_symlink inode* dentry* u8*",
	HOOK "inode_rmdir inode* dentry*",
	HOOK "inode_rename inode* dentry* inode* dentry*",
	HOOK "task_alloc task_struct* u64",
	HOOK "task_free task_struct*",
	HOOK "inode_setattr dentry* iattr*",
	HOOK "inode_setxattr user_namespace* dentry* u8* u8* u64 u32",
	HOOK "inode_removexattr user_namespace* dentry* u8*",
	HOOK "file_ioctl file* u32 u64",
	HOOK "bprm_check_security linux_binprm*",
	HOOK "bprm_committed_creds linux_binprm*",
	HOOK "mmap_file file* u64 u64 u64",
	HOOK "file_mprotect vm_area_struct* u64 u64",
	HOOK "sb_mount u8* path* u8* u64 u8*",
	HOOK "fs_context_parse_param fs_context* fs_parameter*",
	HOOK "sb_kern_mount super_block*",
	HOOK "sb_delete super_block*",
	HOOK "socket_create u32 u32 u32 u32",
	HOOK "socket_setsockopt socket* u32 u32",
	HOOK "socket_connect socket* sockaddr* u32",
	HOOK "socket_listen socket* u32",
	HOOK "sk_free_security sock*",
	HOOK "socket_sendmsg socket* msghdr* u32",
	HOOK "unix_stream_connect sock* sock* sock*",
	HOOK "unix_may_send socket* socket*",
	HOOK "ptrace_access_check task_struct* u32",
	HOOK "ptrace_traceme task_struct*",
	HOOK "task_kill task_struct* kernel_siginfo* u32 cred*",
	HOOK "task_setrlimit task_struct* u32 rlimit*",
	HOOK "task_setnice task_struct* u32",
	HOOK "task_setscheduler task_struct*",
	HOOK "task_setioprio task_struct* u32",
	HOOK "file_set_fowner file*",
	HOOK "file_send_sigiotask task_struct* fown_struct* u32",
	HOOK "bpf u32 bpf_attr* u32",
	HOOK "perf_event_open perf_event_attr* u32",
	HOOK "key_permission key* cred* u32",
	HOOK "key_alloc key* cred* u64",
	HOOK "shm_alloc_security kern_ipc_perm*",
	HOOK "sem_alloc_security kern_ipc_perm*",
	HOOK "msg_queue_alloc_security kern_ipc_perm*",
	HOOK "ipc_permission kern_ipc_perm* u16",
	HOOK "shm_shmctl kern_ipc_perm* u32",
	HOOK "sem_semctl kern_ipc_perm* u32",
	HOOK "msg_queue_msgctl kern_ipc_perm* u32",
};

static const struct kernel_case {
	const char *name;
	const char *added[2]; /* each replaces a function of that name */
	const char *removed;
	const char *refusal; /* part of the message, or NULL */
	const char *loaded, *left_out;
} kernels[] = {
	{ "Linux 6.1", .loaded = "cordon_inode_setattr", .left_out = "cordon_inode_setattr_idmap" },
	{ "a hook's later form",
	  { HOOK "inode_setattr mnt_idmap* dentry* iattr*" },
	  .loaded = "cordon_inode_setattr_idmap",
	  .left_out = "cordon_inode_setattr" },
	{ "a second program on a hook", .loaded = "cordon_file_receive_socket" },
	{ "a program that the table lacks", .loaded = "cordon_unlisted" },
	{ "a further argument", { HOOK "file_open file* u32" }, .loaded = "cordon_file_open" },
	{ "a change in what is not read",
	  { HOOK "perf_event_open u32" },
	  .loaded = "cordon_perf_event_open" },
	{ "a shifted argument",
	  { HOOK "file_open mnt_idmap* file*" },
	  .refusal = "file_open takes ( mnt_idmap* file* )" },
	{ "a wider integer", { HOOK "file_ioctl file* u64 u64" }, .refusal = "file_ioctl takes" },
	{ "a longer name of a type", { HOOK "file_open file_ref*" }, .refusal = "file_open takes" },
	{ "a pointer to a pointer", { HOOK "file_open file**" }, .refusal = "file_open takes" },
	{ "too few arguments", { HOOK "path_link dentry* path*" }, .refusal = "path_link takes" },
	{ "neither form of a hook",
	  { HOOK "inode_setattr path* iattr*" },
	  .refusal = "inode_setattr takes" },
	{ "a missing hook", .removed = HOOK "path_rename",
	  .refusal = "lacks the LSM hook path_rename" },
	{ "no hook and no use for it", .left_out = "cordon_inode_set_acl" },
	{ "a hook with its feature",
	  { "vfs_set_acl", HOOK "inode_set_acl mnt_idmap* dentry* u8* posix_acl*" },
	  .loaded = "cordon_inode_set_acl" },
	{ "a feature without its hook",
	  { SYSCALL_PREFIX "file_setattr" },
	  .refusal = "lacks the LSM hook inode_file_setattr" },
	{ "an optional hook that has changed",
	  { HOOK "inode_set_acl dentry* u8*" },
	  .refusal = "inode_set_acl takes" },
	{ "the old trampoline", .removed = "__bpf_prog_enter_recur",
	  .refusal = "skips an LSM program" },
};

/* Integers come behind a typedef and structures behind const, as they often do in a kernel. */
static int add_type(struct btf *btf, const char *word)
{
	_cleanup_free_ char *name = xstrndup(word, strcspn(word, "*"));
	long bits = *name == 'u' ? strtol(name + 1, NULL, 10) : 0;
	int id = bits ? btf__add_typedef(btf, name, btf__add_int(btf, "integer", bits / 8, 0)) :
			btf__add_const(btf, btf__add_struct(btf, name, 8));

	for (word += strlen(name); *word; word++)
		id = btf__add_ptr(btf, id);
	assert_true(id > 0);
	return id;
}

static void add_function(struct btf *btf, const char *declaration)
{
	_cleanup_free_ char *copy = xstrdup(declaration);
	char *rest = copy, *name = strsep(&rest, " ");
	int types[8], count = 0, prototype;

	while (rest)
		types[count++] = add_type(btf, strsep(&rest, " "));
	prototype = btf__add_func_proto(btf, 0);
	for (int i = 0; i < count; i++)
		assert_int_equal(btf__add_func_param(btf, "argument", types[i]), 0);
	assert_true(btf__add_func(btf, name, BTF_FUNC_GLOBAL, prototype) > 0);
}

static bool same_function(const char *one, const char *other)
{
	size_t length = strcspn(one, " ");

	return other && length == strcspn(other, " ") && !memcmp(one, other, length);
}

static void test_kernel(void **state)
{
	const struct kernel_case *row = *state;
	_cleanup_(btf__freep) struct btf *btf = btf__new_empty();
	_cleanup_(diag_clear) struct diag diag = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(linux_6_1); i++)
		if (!same_function(linux_6_1[i], row->removed) &&
		    !same_function(linux_6_1[i], row->added[0]))
			add_function(btf, linux_6_1[i]);
	for (size_t i = 0; i < ARRAY_SIZE(row->added) && row->added[i]; i++)
		add_function(btf, row->added[i]);

	assert_int_equal(hooks_check(btf, &diag), row->refusal ? -EOPNOTSUPP : 0);
	if (row->refusal) {
		assert_contains(diag.message, row->refusal);
		assert_non_null(diag.fix);
	}
	if (row->loaded)
		assert_true(hooks_want(btf, row->loaded));
	if (row->left_out)
		assert_false(hooks_want(btf, row->left_out));
}

int main(void)
{
	return rows_run(kernels, test_kernel);
}
