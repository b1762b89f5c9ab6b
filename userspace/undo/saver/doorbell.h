/* The reader's end of a channel's doorbell, which is a BPF ring buffer. */
#pragma once

struct doorbell {
	unsigned long *consumed;
	const unsigned long *produced;
};

int doorbell_open(int fd, struct doorbell *ret);
/* Afterwards the descriptor is readable only if the kernel rings again. */
void doorbell_silence(const struct doorbell *doorbell);
