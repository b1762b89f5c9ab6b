/* call32 PROGRAM [ARGUMENT...]: a 32-bit program that executes PROGRAM, or exits with the errno. */
#define SYS_EXIT 1
#define SYS_EXECVE 11

	.globl _start
_start:
	mov 8(%esp), %ebx
	lea 8(%esp), %ecx
	xor %edx, %edx
	mov $SYS_EXECVE, %eax
	int $0x80
	neg %eax
	mov %eax, %ebx
	mov $SYS_EXIT, %eax
	int $0x80
