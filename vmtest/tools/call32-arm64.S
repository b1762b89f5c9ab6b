/*
 * call32 [PROGRAM [ARGUMENT...]]: a 32-bit program, whose status is the errno of its call. It
 * executes PROGRAM, or without one sets the flag "no dump" on its standard input.
 */
#define SYS_EXIT 1
#define SYS_EXECVE 11
#define SYS_IOCTL 54
#define FS_IOC32_GETFLAGS 0x80046601
#define FS_IOC32_SETFLAGS 0x40046602
#define FS_NODUMP_FL 0x40

	.globl _start
_start:
	ldr r0, [sp, #8]
	cmp r0, #0
	beq set_flag
	add r1, sp, #8
	mov r2, #0
	mov r7, #SYS_EXECVE
	b last_call
set_flag:
	ldr r1, =FS_IOC32_GETFLAGS
	mov r2, sp
	mov r7, #SYS_IOCTL
	svc #0
	cmp r0, #0
	bne end
	ldr r1, [sp]
	orr r1, r1, #FS_NODUMP_FL
	str r1, [sp]
	ldr r1, =FS_IOC32_SETFLAGS
last_call:
	svc #0
end:
	rsb r0, r0, #0
	mov r7, #SYS_EXIT
	svc #0
